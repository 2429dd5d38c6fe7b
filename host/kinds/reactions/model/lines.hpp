// Helpers for the text of a reaction study. tallywalk/reactions.hpp declares the parsers of lines.
#pragma once

#include <optional>
#include <string_view>

#include "tallywalk/reactions.hpp"

namespace tallywalk {

std::string_view without_blanks(std::string_view text);

struct OutcomeCall {
  std::string_view function;
  std::string_view argument;
};

/// The two parts of a text such as "highest(I)", or nothing if it is not one whole call.
std::optional<OutcomeCall> split_outcome(std::string_view text);

}  // namespace tallywalk
