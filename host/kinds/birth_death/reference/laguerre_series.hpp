// One step of the forward equation with constant rates, and a proved bound on its error.
#pragma once

#include <hwy/aligned_allocator.h>

#include <span>
#include <vector>

#include "host/kinds/birth_death/reference/resolvent.hpp"

namespace tallywalk {

/// With R = (I - tau Q)^-1, D = I - R and the Laguerre polynomials L_k,
///   exp(x tau Q) p = sum of L_k(x) R D^k p over k >= 0.
/// The first m terms start D^m p away from p, and miss the equation by L_m'(x) D^m p. The flow
/// never enlarges an error in total variation, so theirs is at most (1 + variation of L_m) |D^m p|.
/// The number of terms depends on how fast the law moves, and not on the largest rate.
class LaguerreSeries {
 public:
  /// The x of a whole step. Longer steps would lose digits, since L_k grows like e^(x/2).
  static constexpr double length = 6;
  static constexpr int max_terms = 64;
  /// An upper bound on 1 plus the total variation of L_m over a step, for every m up to
  /// `max_terms`.
  static constexpr double amplification = 20;

  struct Sum {
    std::vector<double> p;
    int terms = 0;
    /// The norm |D^m p| after the last term.
    double remainder = 0;
  };

  LaguerreSeries(const RateTable& rates, double duration);
  /// Returns the law after a `fraction` of the duration. Stops once the remainder is under
  /// `tolerance`.
  Sum sum(std::span<const double> p, double fraction, double tolerance);

 private:
  hwy::AlignedFreeUniquePtr<double[]> table_;
};

}  // namespace tallywalk
