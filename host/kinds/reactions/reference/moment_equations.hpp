// The means m and covariances C of a network with affine rates, which obey closed equations:
//   m' = sum_r a_r(m) E[v_r],   C' = A C + C A^T + sum_r a_r(m) E[v_r v_r^T],
// where a_r is a rate, v_r is its reaction's jump, and A is the Jacobian of m'.
#pragma once

#include <vector>

#include "host/formula/formula.hpp"
#include "host/numerics/budget.hpp"

namespace tallywalk {

/// Some entries of a vector.
using SparseVector = std::vector<std::pair<int, double>>;

struct AffineReaction {
  double intercept = 0;
  SparseVector slopes;
  SparseVector mean_jump;
  SparseVector jump_variance;
  /// If the intercept and the slopes change with time, this is the rate that they are read from.
  /// Its last slot, after the species', is the time.
  const Formula* smooth_rate = nullptr;
  bool needs_reactant = false;
};

/// The equations between two jumps of the rates. Their unknowns are one list: the means, and then
/// the covariances by rows.
class MomentEquations {
 public:
  using Moments = std::vector<double>;

  MomentEquations(std::vector<AffineReaction> reactions, std::size_t species);

  /// Moves the moments on, and returns the relative error that this adds. That is a bound for
  /// constant rates, and otherwise an estimate.
  double advance(Moments& moments, double from, double to, Budget& budget);

 private:
  void derivative(const Moments& moments, bool with_intercepts, Moments& slope) const;
  double sum_taylor_series(Moments& moments, double duration, Budget& budget) const;
  void set_time(double time);
  Moments runge_kutta_step(const Moments& moments, double from, double to);
  double integrate(Moments& moments, double from, double to, Budget& budget);

  std::vector<AffineReaction> reactions_;
  std::size_t species_;
  /// The operations in one derivative.
  double cost_ = 0;
};

}  // namespace tallywalk
