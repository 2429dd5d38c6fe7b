// A reaction network in the form that the launchers take.
#pragma once

#include <array>
#include <vector>

#include "kernels/program/program.hpp"
#include "kernels/reactions/step/parameters.hpp"

namespace tallywalk::kernels {

/// Owns the tables that a `NetworkView` and a `ReactionPlan` point to.
struct CompiledNetwork {
  /// These two hold the numbers only. `view` and `plan_for` add the tables.
  NetworkView shape = {};
  ReactionPlan settings = {};
  /// Whether the network needs variables, and how many it has.
  bool general = false;
  int variables = 0;

  std::vector<RateFactors> rate_factors;
  std::vector<float> rate_constants;
  std::vector<double> initial;
  /// The fixed jumps in both layouts. Lists are padded with changes of 0.
  std::vector<SpeciesChange> changes;
  std::vector<i32> change_table;
  std::vector<i32> thinned_reactions;
  std::vector<i32> rate_species;
  std::vector<VariableCoefficient> coefficients;
  std::vector<Family> parameter_families;
  std::vector<i32> start_targets;
  std::vector<i32> watch_targets;
  std::vector<i32> assign_targets;
  std::array<Program, stage_count> programs;

  std::vector<TimeBoundary> boundaries;
  std::vector<double> boundary_values;
  std::vector<float> rate_table;
  std::vector<double> parameter_table;

  /// The number of values in an observation.
  int observed() const { return shape.species + shape.defined; }
  /// The number of values that a trajectory gives: its observations in order, then its outcomes.
  std::size_t cells() const {
    return std::size_t(settings.observations) * observed() + shape.outcomes;
  }

  NetworkView view(bool bisects, bool sparse) const {
    const auto targets = [](const std::vector<i32>& slots) {
      return Targets{slots.data(), static_cast<i32>(slots.size())};
    };
    NetworkView net = shape;
    net.rate_factors = rate_factors.data();
    net.bisects = bisects;
    net.sparse = sparse;
    net.change_stride = static_cast<i32>(sparse ? changes.size() / shape.reactions
                                                : change_table.size() / shape.species);
    net.thinned_reactions = thinned_reactions.data();
    net.rate_species = rate_species.data();
    net.coefficients = coefficients.data();
    net.parameter_families = parameter_families.data();
    net.start = targets(start_targets);
    net.watch = targets(watch_targets);
    net.assign = targets(assign_targets);
    return net;
  }

  /// The plan for the batch that begins with trajectory `first`.
  ReactionPlan plan_for(u64 first) const {
    ReactionPlan plan = settings;
    plan.number_high = static_cast<u32>(first >> 32);
    plan.tables = {rate_constants.data(), initial.data(), changes.data(), change_table.data()};
    plan.boundaries = boundaries.data();
    plan.boundary_values = boundary_values.data();
    plan.rate_table = rate_table.data();
    plan.parameter_table = parameter_table.data();
    return plan;
  }
};

}  // namespace tallywalk::kernels
