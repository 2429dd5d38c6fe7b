// What all pages share: the verdict and the study first, then plots, then details.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/io/json_fwd.hpp"
#include "tallywalk/outcome.hpp"

namespace tallywalk {

struct PageContent {
  /// SVG elements.
  std::string plots = {};
  std::optional<Convergence> convergence = {};
  /// Plain text, shown with the notes.
  std::vector<std::string> remarks = {};
  /// Plain text, shown as it is laid out.
  std::string details = {};
};

std::string framed(const PageContent& content, const Outcome& outcome, const Json& study);

}  // namespace tallywalk
