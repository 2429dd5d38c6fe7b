#include "host/kinds/fit/model/count_law.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "host/base/wording.hpp"
#include "host/io/labels.hpp"
#include "host/kinds/birth_death/model/process.hpp"
#include "kernels/random/one_lane.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

DrawLaw law_of_subject(const std::string& statement, const std::string& subject, const Scope& scope,
                       const std::string& key) {
  if (const std::string name = drawn_name(statement, key); lower_case(name) != subject) {
    throw InputError(fmt::format("{} gives the law of {}", key, shortened(name)), key,
                     fmt::format("begin it with {} ~", subject));
  }
  return parse_law(statement.substr(statement.find('~') + 1), scope, key);
}

}  // namespace

CountLaw::CountLaw(const std::string& statement, const std::string& subject, const Scope& scope,
                   const std::string& key)
    : law_(law_of_subject(statement, subject, scope, key)) {}

bool CountLaw::depends_on(int slot) const {
  return std::ranges::any_of(law_.arguments,
                             [&](const Formula& argument) { return argument.depends_on(slot); });
}

CountLaw CountLaw::given(std::span<const double> values) const {
  CountLaw fixed = *this;
  for (Formula& argument : fixed.law_.arguments) {
    argument = argument.given(RateFunction::first_unknown_slot, values);
  }
  return fixed;
}

std::array<double, 3> CountLaw::parameters(std::int64_t n, double t) const {
  std::array<double, 3> values = {};
  for (std::size_t k = 0; k < info(law_.distribution).arity(); ++k) {
    const auto constant = law_.arguments[k].constant();
    values[k] = constant ? *constant : law_.arguments[k]({static_cast<double>(n), t});
  }
  return values;
}

double CountLaw::log_density(double x, std::int64_t n, double t) const {
  const auto [a, b, c] = parameters(n, t);
  const double log =
      kernels::one_lane::log_density_of<kernels::Lane<double>>(law_.distribution, x, a, b, c).value;
  return std::isfinite(log) ? log : -std::numeric_limits<double>::infinity();
}

std::vector<double> CountLaw::log_densities(double x, std::int64_t first, std::size_t count,
                                            double t) const {
  std::vector<double> logs(count);
  for (double& log : logs) {
    log = log_density(x, first++, t);
  }
  return logs;
}

}  // namespace tallywalk
