// The posterior of a discrete Metropolis study, state by state.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tallywalk/finite_chain.hpp"

namespace tallywalk {

/// An estimate of what the states past the last one of an infinite set would add.
struct TailEstimate {
  /// This is their share of the mass.
  double mass = 0;
  /// These are set if they could move the mean by 1e-6 of its size, or the fourth central moment by
  /// 1e-3 of its size. A random walk's autocorrelation time depends on the fourth moment.
  bool moves_mean = false;
  bool moves_spectrum = false;
};

struct DiscreteTarget {
  States states;
  /// The largest log weight is 0, and a state of probability 0 has -inf.
  std::vector<double> log_weights;
  TailEstimate tail;
};

/// Returns the target on a finite set.
DiscreteTarget finite_target(const DiscreteMetropolis& model, States states);

/// Returns the target on as many integers as hold all but a negligible part of it, and reach past
/// `start`.
DiscreteTarget truncated_target(const DiscreteMetropolis& model, IntegersFrom integers,
                                std::optional<double> start);

}  // namespace tallywalk
