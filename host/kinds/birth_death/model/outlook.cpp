#include "host/kinds/birth_death/model/outlook.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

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

/// Tells whether births outweigh deaths just below `level`, and deaths outweigh births just above.
bool is_stable_level(const Process& process, double level) {
  const double margin = std::max({1.0, std::min(std::sqrt(level), 0.2 * level), 0.01 * level});
  const Rates below = process.rates(std::llround(std::max(level - margin, 0.0)));
  const Rates above = process.rates(std::llround(level + margin));
  return below.valid() && above.valid() && below.birth > below.death && above.birth < above.death;
}

}  // namespace

std::string outlook(const Process& process, const Ensemble& ensemble,
                    const Population& population) {
  const double first = mean_start(ensemble.initial);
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
  const std::string course = fmt::format(
      "goes from {:.6g} at t = {:g} to {:.6g} at t = {:g}, when {:.3g}% of trajectories are at 0.",
      first, ensemble.start, last, population.times.back(), 100 * extinct);
  if (cannot_return && extinct > 0.5) {
    return "The population mostly dies out: its mean " + course;
  }
  const double level = cannot_return ? last / (1 - extinct) : last;
  if (!process.depends_on_time() && level < max_population && is_stable_level(process, level)) {
    return fmt::format(
        "The population settles near {:.4g}, where births balance deaths: its mean {}", level,
        course);
  }
  return "The mean population " + course;
}

}  // namespace tallywalk
