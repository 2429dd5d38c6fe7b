#include "host/kinds/mcmc/model/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// By default, about this many draws are kept of one variable, and this many of all.
constexpr std::uint64_t usual_kept_draws = std::uint64_t{1} << 19;
constexpr std::uint64_t usual_kept_values = std::uint64_t{1} << 22;

void check_count(const char* key, std::uint64_t count, std::uint64_t low, std::uint64_t high) {
  if (count < low || count > high) {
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

DrawLaw start_of(const std::string& name, const StartingPoint& point, const Scope& scope) {
  const auto entry = point.find(name);
  if (entry == point.end()) {
    throw InputError(fmt::format("initial gives no start for {}", name), "initial",
                     fmt::format("add {0} = 1, or {0} = \"uniform(0, 2)\" to draw one", name));
  }
  const auto* text = std::get_if<std::string>(&entry->second);
  if (text == nullptr) {
    return fixed_at(constant(std::get<double>(entry->second)));
  }
  const Scope numbers = {{}, scope.parameters, scope.data};
  const std::string key = "initial." + name;
  return names_distribution(*text) ? parse_law(*text, numbers, key)
                                   : fixed_at(parse_formula(*text, numbers, key));
}

/// It does not depend on the number of chains, so that more chains can be added to a run.
std::uint64_t default_thin(const Sampling& sampling, std::uint64_t variables) {
  const std::uint64_t draws = std::min(usual_kept_draws, usual_kept_values / variables);
  const std::uint64_t length =
      std::max<std::uint64_t>(draws / std::max<std::uint64_t>(sampling.keep, 1), 1000);
  return (sampling.steps + length - 1) / length;
}

}  // namespace

Schedule::Schedule(const Sampling& sampling, const SamplerModel& model)
    : chains(sampling.chains),
      warmup(sampling.warmup),
      steps(sampling.steps),
      keep(std::min(sampling.keep, chains)),
      at_equilibrium(std::holds_alternative<AtEquilibrium>(sampling.initial)) {
  check_count("chains", chains, 1, max_sampler_chains);
  check_count("warmup", warmup, 0, max_sampler_steps);
  check_count("steps", steps, 1, max_sampler_steps);
  thin = sampling.thin.value_or(default_thin(sampling, model.size()));
  check_count("thin", thin, 1, max_sampler_steps);
  if (keep > max_kept_values / (kept_length() * model.size())) {
    throw InputError(fmt::format("keep is {}, and that many chains of {} draws would pass the "
                                 "limit of {} kept values",
                                 keep, kept_length(), max_kept_values),
                     "keep", "keep fewer chains, or raise thin");
  }
  if (at_equilibrium) {
    if (model.mean.empty()) {
      throw InputError("initial is \"stationary\", which needs a normal target", "initial",
                       "give a start for each variable, as in initial = { x = 0 }");
    }
    for (const double mean : model.mean) {
      start.push_back(fixed_at(constant(mean)));
    }
    return;
  }
  const auto& point = std::get<StartingPoint>(sampling.initial);
  for (const auto& [name, value] : point) {
    slot_of(name, model.scope.variables, "initial." + name);
  }
  for (const std::string& name : model.scope.variables) {
    const DrawLaw& law = start.emplace_back(start_of(name, point, model.scope));
    has_random_start |=
        law.distribution != Distribution::normal || law.arguments[1].constant() != 0;
  }
}

}  // namespace tallywalk
