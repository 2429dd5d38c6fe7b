// The spectral gap and autocorrelation time of a reversible, irreducible chain.
#pragma once

#include <optional>
#include <span>

#include "host/kinds/finite_chain/reference/transitions.hpp"

namespace tallywalk {

/// The spectrum ignores states of at most this probability, which sums weighted by pi cannot see.
inline constexpr double least_probability_in_spectrum = 1e-200;

struct Spectrum {
  /// The gap is 1 less the second largest eigenvalue.
  double gap = 0;
  /// This is the integrated autocorrelation time of theta, if the states are numbers.
  std::optional<double> autocorrelation_time;
};

/// `matrix` is the chain's own, or its reversible part, or null if it was never formed. Throws a
/// `RunError` if the answer is undefined or costs too much.
Spectrum find_spectrum(const Transitions& chain, const SparseRows* matrix,
                       std::span<const double> stationary);

}  // namespace tallywalk
