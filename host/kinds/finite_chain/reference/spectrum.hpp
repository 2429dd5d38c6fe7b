// How fast a reversible, irreducible chain forgets.
#pragma once

#include <optional>
#include <span>

#include "host/kinds/finite_chain/reference/transitions.hpp"

namespace tallywalk {

struct Spectrum {
  /// 1 less the second largest eigenvalue.
  double gap = 0;
  /// Of theta, if the states are numbers.
  std::optional<double> autocorrelation_time;
};

/// `stationary` is by state. Throws a `RunError` if the answer is undefined or costs too much.
Spectrum find_spectrum(const Transitions& chain, std::span<const double> stationary);

}  // namespace tallywalk
