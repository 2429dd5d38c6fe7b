#include "host/kinds/fit/model/prior.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "tallywalk/errors.hpp"

namespace tallywalk {

Prior::Prior(const std::string& statement, const Parameters& parameters)
    : name_(drawn_name(statement, "priors")), law_(statement.substr(statement.find('~') + 1)) {
  const DrawLaw law = parse_law(law_, {.parameters = parameters}, "priors");
  distribution_ = law.distribution;
  a_ = law.arguments[0]({});
  b_ = law.arguments[1]({});
  if (info(distribution_).is_discrete) {
    throw InputError(fmt::format("the prior of {} is on whole numbers", name_), "priors",
                     "a fit moves its unknowns continuously; use uniform, gamma or lognormal");
  }
  if (!std::isfinite(a_) || !std::isfinite(b_) || !set_range()) {
    throw InputError(fmt::format("the prior of {} is {}", name_, law.describe({})), "priors",
                     fmt::format("it needs {}, and some spread; fix a value under [parameters]",
                                 info(distribution_).requirement));
  }
}

/// Tells whether the arguments are valid.
bool Prior::set_range() {
  switch (distribution_) {
    case Distribution::normal:
      return b_ > 0;
    case Distribution::uniform:
      bounds_ = {a_, b_};
      return a_ < b_ && std::isfinite(b_ - a_);
    case Distribution::beta:
      bounds_ = {0, 1};
      return a_ > 0 && b_ > 0;
    case Distribution::lognormal:
      bounds_.low = 0;
      typical_ = std::exp(a_);
      return b_ > 0 && std::isnormal(typical_);
    default:
      bounds_.low = 0;
      typical_ = (distribution_ == Distribution::gamma ? a_ : 1) / b_;
      return a_ > 0 && b_ > 0;
  }
}

double Prior::log_density(double value) const {
  // The ends have no mass, and some densities are infinite there.
  if (value <= bounds_.low || value >= bounds_.high) {
    return -std::numeric_limits<double>::infinity();
  }
  switch (distribution_) {
    case Distribution::normal:
      return -std::pow((value - a_) / b_, 2) / 2;
    case Distribution::lognormal:
      return -std::pow((std::log(value) - a_) / b_, 2) / 2 - std::log(value);
    case Distribution::exponential:
      return -a_ * value;
    case Distribution::gamma:
      return (a_ - 1) * std::log(value) - b_ * value;
    case Distribution::beta:
      return (a_ - 1) * std::log(value) + (b_ - 1) * std::log1p(-value);
    default:
      return 0;
  }
}

double Prior::value_at(double position) const {
  if (distribution_ == Distribution::normal) {
    return a_ + b_ * position;
  }
  if (std::isinf(bounds_.high)) {
    return typical_ * std::exp(position);
  }
  const double from_end = (bounds_.high - bounds_.low) / (1 + std::exp(std::abs(position)));
  return position < 0 ? bounds_.low + from_end : bounds_.high - from_end;
}

double Prior::slope_at(double position) const {
  if (distribution_ == Distribution::normal) {
    return b_;
  }
  return std::isinf(bounds_.high) ? value_at(position)
                                  : (bounds_.high - bounds_.low) / (2 + 2 * std::cosh(position));
}

}  // namespace tallywalk
