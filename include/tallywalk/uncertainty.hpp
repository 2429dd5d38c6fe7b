// Parameters that each trajectory draws for itself.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tallywalk/inputs.hpp"

namespace tallywalk {

/// A parameter that is named here takes its value from here, whatever other value it has.
struct Uncertainty {
  /// Statements such as "beta ~ gamma(30, 100)". Each may use the parameters drawn before it.
  std::vector<std::string> statements = {};
  /// A table with a column for each parameter. Each trajectory takes one of its rows at random.
  std::shared_ptr<const DataTable> draws = {};
};

}  // namespace tallywalk
