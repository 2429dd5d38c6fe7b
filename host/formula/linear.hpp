// Recognises formulas that are linear by their form.
#pragma once

#include "host/formula/formula.hpp"

namespace tallywalk {

struct Line {
  double slope = 0;
  double intercept = 0;
};

/// The formula as slope*x + intercept for all x >= 0, where x is `variable` and no other enters.
std::optional<Line> as_line(const Formula& formula, int variable);

}  // namespace tallywalk
