// The words that results use for statuses.
#pragma once

#include <array>

#include "tallywalk/outcome.hpp"

namespace tallywalk {

constexpr const char* name_of(Verdict::Status status) {
  return std::array{"agrees", "disagrees", "unchecked"}[static_cast<int>(status)];
}

constexpr const char* name_of(Convergence::Status status) {
  return std::array{"proved", "plausible", "failed"}[static_cast<int>(status)];
}

}  // namespace tallywalk
