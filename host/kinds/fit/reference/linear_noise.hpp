// The linear noise approximation, in which a large population has a normal law. It guides searches,
// and no reported number rests on it.
#pragma once

#include <optional>

#include "host/kinds/birth_death/model/process.hpp"
#include "host/kinds/fit/reference/unimodal.hpp"

namespace tallywalk {

struct NormalLaw {
  double mean = 0;
  double variance = 0;

  /// The log probability of a state. The law is taken to be at least a state wide.
  double log_p(std::int64_t n) const;
};

struct Diffused {
  NormalLaw law;
  /// The expected number of births and deaths on the way.
  double events = 0;
};

/// Carries a law on from the time `start`. Returns nothing if it comes within four sds of 0, or
/// reaches rates that are not valid.
std::optional<Diffused> diffuse(const Process& process, NormalLaw law, double start,
                                double duration);

struct WeightedLaw {
  NormalLaw law;
  double log_weight = 0;
};

/// Returns the sum and the moments of smooth weights on the states from `low` to `high`, from a few
/// dozen of them.
WeightedLaw summarise(const LogDensity& log_weight, std::int64_t low, std::int64_t high);

}  // namespace tallywalk
