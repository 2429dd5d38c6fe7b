#include "host/kinds/birth_death/model/outlook.hpp"

#include <fmt/format.h>

#include "host/kinds/birth_death/model/ensemble.hpp"

namespace tallywalk {
namespace {

std::string long_run(const LinearRates& rates) {
  const double growth = rates.lambda - rates.mu;
  if (growth > 0) {
    return fmt::format("The population grows: its mean rises like exp({:.4g} t){}.", growth,
                       rates.mu > 0 && rates.a == 0 ? ", though some trajectories die out" : "");
  }
  if (rates.a > 0) {
    return growth == 0
               ? fmt::format("The population grows: its mean rises by {:.4g} a unit of time.",
                             rates.a)
               : fmt::format("The population settles, around a mean of {:.6g}.", rates.a / -growth);
  }
  if (growth < 0) {
    return fmt::format("The population dies out: its mean falls like exp({:.4g} t).", growth);
  }
  return rates.mu > 0 ? "The population dies out in the end, although its mean stays constant."
                      : "The population never changes.";
}

}  // namespace

std::string outlook(const Process& process, const Start& start, const Population& population) {
  const double first = mean_start(start);
  const auto linear = process.linear();
  if (linear && process.stop_at().empty() && (first > 0 || linear->a > 0)) {
    return long_run(*linear);
  }
  if (population.times.empty()) {
    return {};
  }
  const double last = population.mean.back();
  const double extinct = population.extinct.back();
  const bool cannot_return = !process.birth().depends_on_time() && process.rates(0).birth == 0;
  const char* course = cannot_return && extinct > 0.5 ? "mostly dies out"
                       : last > 1.01 * first          ? "grows"
                       : last < 0.99 * first          ? "shrinks"
                                                      : "holds steady";
  return fmt::format(
      "The population {}: by t = {:g} its mean goes from {:.6g} to {:.6g}, and {:.3g}% are at 0.",
      course, population.times.back(), first, last, 100 * extinct);
}

}  // namespace tallywalk
