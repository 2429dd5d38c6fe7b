#include "host/kinds/fit/model/prior.hpp"

#include <fmt/format.h>

#include <cmath>

#include "tallywalk/errors.hpp"

namespace tallywalk {

Prior::Prior(const std::string& statement, const Parameters& parameters)
    : name_(drawn_name(statement, "priors")), law_(statement.substr(statement.find('~') + 1)) {
  const DrawLaw law = parse_law(law_, {.parameters = parameters}, "priors");
  distribution_ = law.distribution;
  arguments_ = law.values({});
  const DistributionInfo& family = info(distribution_);
  if (family.is_discrete) {
    throw InputError(fmt::format("the prior of {} is on whole numbers", name_), "priors",
                     "a fit moves its unknowns continuously; use uniform, gamma or lognormal");
  }
  transform_ = ConstrainingTransform(family.bounds(arguments_));
  const DistributionInfo::Location location = family.location(arguments_);
  centre_ = transform_.inverse(location.centre);
  scale_ = location.scale;
  if (!family.accepts(arguments_) || !std::isfinite(centre_)) {
    throw InputError(fmt::format("the prior of {} is {}", name_, law.describe({})), "priors",
                     fmt::format("it needs {}, and some spread; fix a value under [parameters]",
                                 family.requirement));
  }
}

double Prior::log_density(double value) const {
  // The ends have no mass, and some densities are infinite there.
  const bool is_outside = value <= bounds().low || value >= bounds().high;
  return is_outside ? -HUGE_VAL : log_density_at(distribution_, value, arguments_);
}

}  // namespace tallywalk
