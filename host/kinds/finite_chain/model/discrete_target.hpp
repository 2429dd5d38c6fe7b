// The posterior of a discrete Metropolis study, state by state.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tallywalk/finite_chain.hpp"

namespace tallywalk {

struct DiscreteTarget {
  States states;
  /// The largest is 0, and a state of probability 0 has -inf.
  std::vector<double> log_weights;
  /// The estimated share of an infinite set's mass past the last state.
  double mass_left_out = 0;
};

/// The target on a finite set.
DiscreteTarget weigh_states(const DiscreteMetropolis& model, States states);

/// The target on as many integers as hold all but a negligible part of it, and reach past `start`.
DiscreteTarget weigh_integers(const DiscreteMetropolis& model, IntegersFrom integers,
                              std::optional<double> start);

}  // namespace tallywalk
