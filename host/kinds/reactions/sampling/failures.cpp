// Explains why a trajectory could not go on.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/kinds/reactions/sampling/sampler.hpp"

namespace tallywalk {
namespace {

using kernels::ReactionError;
using Slots = std::span<const double>;

void refuse_rate(const ReactionModel& model, const ModelReaction& reaction, Slots slots) {
  const double rate = reaction.rate(slots);
  const auto refuse = [&](const std::string& value, const char* reason, const char* hint) {
    throw InputError(fmt::format("the rate of the reaction {} is {}{}{}", reaction.label, value,
                                 model.describe(reaction.rate, slots), reason),
                     "reactions", hint);
  };
  if (rate < model.least_rate()) {
    refuse(fmt::format("{:g}", rate), ", and a rate cannot be negative",
           "write max(0, ...) if the reaction stops there");
  }
  if (std::isnan(rate)) {
    refuse("undefined", "",
           "look for 0/0, or the log or root of a negative number; if(...) can guard it");
  }
  if (rate * model.duration() > 1e34) {
    refuse(std::isinf(rate) ? "infinite" : fmt::format("{:g}", rate),
           ", which is too fast to follow",
           "look for a division by 0; if a population explodes, set stop_when");
  }
}

[[noreturn]] void refuse_rates(const ReactionModel& model, Slots slots) {
  const auto lacks = [&](const SpeciesAmount& need) {
    return slots[need.species] < static_cast<double>(need.amount);
  };
  for (const ModelReaction& reaction : model.reactions) {
    if (std::ranges::none_of(reaction.needs, lacks)) {
      refuse_rate(model, reaction, slots);
    }
  }
  throw InputError(fmt::format("a rate has no finite bound between t = {:g} and t = {:g}",
                               slots[model.time_slot + kernels::piece_start],
                               slots[model.time_slot + kernels::piece_end]),
                   "reactions", "look for a division by 0, or cap the rate with min(...)");
}

[[noreturn]] void refuse_parameter(const ReactionModel& model, Slots slots) {
  std::size_t k = 0;
  const int first = model.species + model.uncertain.tabled;
  while (k + 1 < model.uncertain.laws.size() && std::isfinite(slots[first + k])) {
    ++k;
  }
  const DrawLaw& law = model.uncertain.laws[k];
  throw InputError(
      fmt::format("{} cannot be drawn from {}", model.names[first + k], law.describe(slots)),
      "uncertain", fmt::format("that law needs {}", info(law.distribution).requirement));
}

/// The first coefficient that is marked with -1 is the one that failed.
[[noreturn]] void refuse_coefficient(const ReactionModel& model, Slots slots, int slot) {
  for (const ModelReaction& reaction : model.reactions) {
    for (const auto& [species, sign, law] : reaction.terms) {
      if (slots[slot++] >= 0) {
        continue;
      }
      if (law.arguments[0](slots) >= 0x1p52) {
        throw RunError(fmt::format("a jump of {} reached the limit of 2^53", model.names[species]),
                       "times", "shorten times, or set stop_when");
      }
      const bool is_drawn = law.distribution != Distribution::flat;
      throw InputError(
          fmt::format("the coefficient of {} in the reaction {} is {}{}", model.names[species],
                      reaction.label,
                      is_drawn ? law.describe(slots) : fmt::format("{}", law.arguments[0](slots)),
                      model.describe(law.arguments[0], slots)),
          "reactions",
          is_drawn ? fmt::format("that law needs {}", info(law.distribution).requirement)
                   : "a coefficient is a whole number, and not negative");
    }
  }
  throw RunError("a coefficient is no whole number", "reactions");
}

[[noreturn]] void refuse_population(const ReactionModel& model, Slots slots) {
  int species = 0;
  while (species + 1 < model.species && kernels::is_whole_value(slots[species])) {
    ++species;
  }
  const std::string& name = model.names[species];
  if (slots[species] >= 0x1p53) {
    throw RunError(fmt::format("{} reached the limit of 2^53 for a population", name), "times",
                   "shorten times, or set stop_when");
  }
  const bool is_drawn = !model.initial[species].constant();
  throw InputError(fmt::format("{} is set to {}, which is no population", name, slots[species]),
                   is_drawn || model.triggers.empty() ? "initial" : "triggers",
                   "round it with floor(...), and keep it from going below 0 with max(0, ...)");
}

}  // namespace

void ReactionSampler::refuse(const kernels::ReactionFailure& failure) const {
  if (failure.error == ReactionError::too_many_events) {
    const std::uint64_t limit = network_.settings.max_events;
    throw RunError(fmt::format("a trajectory reached the limit of {} events", limit), "max_events",
                   limit < max_reaction_events
                       ? "if a population explodes, set stop_when; otherwise raise max_events"
                       : "shorten times, or set stop_when");
  }
  if (failure.error == ReactionError::too_many_candidates) {
    throw RunError("the rates change too abruptly in time for their bounds to be of use",
                   "reactions", "write each rate as a function of t times one of the species");
  }
  const Slots slots = failure.variables;
  if (slots.empty()) {
    try {
      kernels::replay_trajectories(network_, {failure.number, 1}, [](const auto&) {});
    } catch (const kernels::ReactionFailure& again) {
      refuse(again);
    }
    throw RunError(
        fmt::format("trajectory {} failed, but not when it was replayed", failure.number), "",
        "this is a fault in tallywalk or in the hardware");
  }
  switch (failure.error) {
    case ReactionError::invalid_parameter:
      refuse_parameter(model_, slots);
    case ReactionError::invalid_coefficient:
      refuse_coefficient(model_, slots, network_.shape.first_coefficient_slot);
    case ReactionError::invalid_population:
      refuse_population(model_, slots);
    case ReactionError::endless_triggers:
      throw InputError(
          fmt::format("the triggers still set each other off after {} rounds at t = {:g}",
                      kernels::max_trigger_rounds, slots[model_.time_slot]),
          "triggers", "look for two triggers that undo each other");
    default:
      refuse_rates(model_, slots);
  }
}

}  // namespace tallywalk
