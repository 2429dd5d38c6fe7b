// One column's bins: where they lie, and the quantiles and histogram that their counts give.
#pragma once

#include <cstdint>
#include <span>

#include "host/kinds/mcmc/sampling/pilot_report.hpp"
#include "tallywalk/samplers.hpp"

namespace tallywalk {

/// Chooses a centre and a unit from the pilot's draws, which are finite and in order.
kernels::Standardisation choose_standardisation(std::span<const double> sorted);

/// Chooses bins that are narrow where the pilot's draws are.
kernels::Binning choose_binning(std::span<const double> sorted, Bounds support, bool is_discrete,
                                kernels::TallyColumns shape);

class Marginal {
 public:
  /// Takes the counts as the kernels leave them.
  Marginal(std::span<const std::uint64_t> counts, const PilotReport::Column& column,
           Bounds support);

  /// Interpolates within a bin. The result is NaN in a bin that has no end.
  double quantile(double level) const;
  /// Joins neighbouring bins until at most `most_bins` are left.
  RealHistogram histogram(std::size_t most_bins) const;

 private:
  /// The bins are in order here, and bin k lies between edges k and k + 1.
  std::vector<std::uint64_t> counts_;
  std::vector<double> edges_;
  bool is_discrete_;
};

}  // namespace tallywalk
