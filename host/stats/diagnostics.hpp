// The statistics of Vehtari, Gelman, Simpson, Carpenter and Buerkner (2021).
#pragma once

#include <limits>

#include "tallywalk/diagnostics.hpp"

namespace tallywalk {

inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

/// Returns the nested R-hat of Margossian and others (2024), from three variances: of the groups'
/// means, of the means of a group's chains, and of a chain's draws.
double nested_rhat(double between_groups, double between_chains, double within_chains);

}  // namespace tallywalk
