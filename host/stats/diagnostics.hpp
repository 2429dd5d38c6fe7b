// The statistics of Vehtari, Gelman, Simpson, Carpenter and Buerkner (2021), for one variable.
#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "tallywalk/diagnostics.hpp"

namespace tallywalk {

inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

struct VariableDiagnostics {
  /// R-hat is also defined for one chain, whose halves it compares.
  double rhat = undefined;
  double ess_bulk = undefined;
  double ess_tail = undefined;
  double mcse_mean = undefined;
  /// This is the larger autocorrelation time of the ranks and of the folded ranks, about each half
  /// chain's own mean. Unlike the ESS, it takes no account of whether the chains agree.
  double time_within = undefined;
  /// This says why the statistics are undefined, or is null.
  const char* defect = nullptr;
};

/// Diagnoses each variable. It leaves `time_within` undefined unless it is asked for.
std::vector<VariableDiagnostics> diagnose_variables(const Draws& draws, bool with_time_within);

/// Returns the same statistics as lists, with notes, and with no nested R-hat.
Diagnostics listed(const std::vector<VariableDiagnostics>& variables, const Draws& draws);

/// Returns the nested R-hat of Margossian and others (2024), from three variances: of the groups'
/// means, of the means of a group's chains, and of a chain's draws.
double nested_rhat(double between_groups, double between_chains, double within_chains);

}  // namespace tallywalk
