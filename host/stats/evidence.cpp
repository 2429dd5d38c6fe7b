#include "host/stats/evidence.hpp"

#include <algorithm>
#include <cmath>

namespace tallywalk {

void Evidence::add(double p_value, const std::string& what) {
  ++tests_;
  // A test that broke down must not pass.
  if (std::isnan(p_value) || p_value < least_) {
    least_ = std::isnan(p_value) ? 0 : p_value;
    worst_ = what;
  }
}

Verdict Evidence::verdict(const std::string& if_none) const {
  if (tests_ == 0) {
    return {.reason = if_none};
  }
  const double p_value = std::min(1.0, least_ * static_cast<double>(tests_));
  if (p_value > Verdict::level) {
    return {Verdict::Status::agrees, p_value};
  }
  return {Verdict::Status::disagrees, p_value, "the largest difference is in " + worst_};
}

}  // namespace tallywalk
