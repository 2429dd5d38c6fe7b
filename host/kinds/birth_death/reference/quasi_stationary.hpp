// The limit of the law given that the process has not been absorbed.
#pragma once

#include "host/kinds/birth_death/reference/reachable_set.hpp"

namespace tallywalk {

struct QuasiStationary {
  Piece law;
  /// How much the law last changed as more states were taken in.
  double change = 0;
};

/// A `change` under this counts as none.
inline constexpr double settled_change = 1e-8;

/// The process must be sure to be absorbed, but not at once.
QuasiStationary quasi_stationary_law(const Process& process, const ReachableSet& reach,
                                     const Pieces& start);

}  // namespace tallywalk
