#include "host/kinds/mcmc/model/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/numerics/transform.hpp"
#include "kernels/mcmc/step/tally_layout.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// By default, about this many draws are kept of one variable, and this many of all.
constexpr std::uint64_t usual_kept_draws = std::uint64_t{1} << 19;
constexpr std::uint64_t usual_kept_values = std::uint64_t{1} << 22;
/// A variable with no start is drawn between the images of this coordinate and of its negative.
constexpr double default_start_radius = 2;

void check_count(const char* key, std::uint64_t count, std::uint64_t low, std::uint64_t high) {
  if (count != Sampling::automatic && (count < low || count > high)) {
    throw InputError(fmt::format("{} is {}", key, count), key,
                     fmt::format("give a number from {} to {}", low, high));
  }
}

Formula constant(double value) {
  Formula formula;
  formula.push_constant(value);
  return formula;
}

DrawLaw fixed_at(const Formula& value) {
  return {Distribution::normal, {value, constant(0)}};
}

DrawLaw start_within(Bounds bounds) {
  const ConstrainingTransform transform(bounds);
  const auto [low, high] =
      std::minmax({transform.value(-default_start_radius), transform.value(default_start_radius)});
  return {Distribution::uniform, {constant(low), constant(high)}};
}

DrawLaw start_of(const StartingPoint::value_type& entry, const Scope& scope) {
  const auto* text = std::get_if<std::string>(&entry.second);
  if (text == nullptr) {
    return fixed_at(constant(std::get<double>(entry.second)));
  }
  const Scope numbers = {{}, scope.parameters, scope.data};
  const std::string key = "initial." + entry.first;
  return names_distribution(*text) ? parse_law(*text, numbers, key)
                                   : fixed_at(parse_formula(*text, numbers, key));
}

}  // namespace

Schedule::Schedule(const Sampling& sampling, const SamplerModel& model)
    : chains(sampling.chains == Sampling::automatic ? default_sampler_chains : sampling.chains),
      warmup(sampling.warmup),
      steps(sampling.steps),
      keep(std::min(sampling.keep, chains)),
      at_equilibrium(std::holds_alternative<AtEquilibrium>(sampling.initial)),
      asked_keep_(sampling.keep),
      asked_thin_(sampling.thin),
      columns_(model.reported_size()) {
  check_count("chains", chains, 1, max_sampler_chains);
  check_count("warmup", warmup, 0, max_sampler_steps);
  check_count("steps", steps, 1, max_sampler_steps);
  check_count("thin", std::min(asked_thin_.value_or(1), Sampling::automatic - 1), 1,
              max_sampler_steps);
  if (steps != Sampling::automatic) {
    choose_thinning();
  }
  if (!at_equilibrium) {
    read_start(model.with_elements(std::get<StartingPoint>(sampling.initial)), model);
    return;
  }
  if (model.mean.empty()) {
    throw InputError("initial is \"stationary\", which needs a normal target", "initial",
                     "give a start for each variable, as in initial = { x = 0 }");
  }
  warmup = warmup == Sampling::automatic ? 0 : warmup;
  for (const double mean : model.mean) {
    start.push_back(fixed_at(constant(mean)));
  }
}

void Schedule::read_start(const StartingPoint& given, const SamplerModel& model) {
  for (const auto& [name, value] : given) {
    slot_of(name, model.scope.variables, "initial." + name);
  }
  for (int k = 0; k < model.size(); ++k) {
    const std::string& name = model.scope.variables[k];
    if (const auto entry = given.find(name); entry != given.end()) {
      start.push_back(start_of(*entry, model.scope));
    } else if (!model.has_density()) {
      throw InputError(fmt::format("initial gives no start for {}", name), "initial",
                       fmt::format("add {0} = 1, or {0} = \"uniform(0, 2)\" to draw one", name));
    } else {
      const auto suggested = model.default_start.find(name);
      start.push_back(suggested != model.default_start.end() ? start_of(*suggested, model.scope)
                                                             : start_within(model.bounds[k]));
      has_default_start = true;
    }
    has_random_start |=
        start[k].distribution != Distribution::normal || start[k].arguments[1].constant() != 0;
  }
}

// The default does not depend on the number of chains, so that more chains can be added to a run.
void Schedule::choose_thinning() {
  const bool is_large = kernels::TallyColumns{static_cast<int>(columns_), 0}.is_large();
  const std::uint64_t draws =
      std::min(usual_kept_draws, usual_kept_values / columns_ / (is_large ? 4 : 1));
  const std::uint64_t length = std::max<std::uint64_t>(
      draws / std::max<std::uint64_t>(asked_keep_, 1), is_large ? 125 : 1000);
  thin = asked_thin_.value_or((steps + length - 1) / length);
  if (keep > max_kept_values / (kept_length() * columns_)) {
    throw InputError(fmt::format("keep is {}, and that many chains of {} draws would pass the "
                                 "limit of {} kept values",
                                 keep, kept_length(), max_kept_values),
                     "keep", "keep fewer chains, or raise thin");
  }
}

Schedule Schedule::with_lengths(std::uint64_t warmup_steps, std::uint64_t counted_steps) const {
  Schedule run = *this;
  run.warmup = warmup_steps;
  run.steps = counted_steps;
  run.choose_thinning();
  return run;
}

std::uint64_t Schedule::detailed_chains() const {
  return std::min(chains, std::max<std::uint64_t>(keep, kernels::least_detailed_chains));
}

std::uint64_t round_up_length(double steps) {
  if (!(steps < static_cast<double>(max_sampler_steps) / 2)) {
    return max_sampler_steps;
  }
  double unit = 1;
  while (steps > 100 * unit) {
    unit *= 10;
  }
  return static_cast<std::uint64_t>(std::ceil(steps / unit) * unit);
}

}  // namespace tallywalk
