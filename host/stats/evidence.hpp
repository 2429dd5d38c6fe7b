// Combines many tests into one verdict.
#pragma once

#include <cstddef>
#include <string>

#include "tallywalk/outcome.hpp"

namespace tallywalk {

/// `Evidence` applies Bonferroni's correction, which holds however the tests depend on each other.
class Evidence {
 public:
  /// `what` names the quantity tested, as in "the mean at t = 2".
  void add(double p_value, const std::string& what);
  /// The verdict is `unchecked`, with the reason `if_none`, when no test was added.
  Verdict verdict(const std::string& if_none = "there was nothing to test") const;

 private:
  std::size_t tests_ = 0;
  double least_ = 1;
  std::string worst_;
};

}  // namespace tallywalk
