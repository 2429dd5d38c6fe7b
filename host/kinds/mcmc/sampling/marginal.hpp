// One variable's bins: where they lie, and the quantiles and histogram that their counts give.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/mcmc/step/parameters.hpp"
#include "tallywalk/samplers_result.hpp"

namespace tallywalk {

/// A frame whose bins are narrow where the pilot's draws are. Those are in order.
kernels::Standardisation choose_standardisation(std::span<const double> sorted, bool is_discrete);

class Marginal {
 public:
  /// Takes the counts as the kernels leave them.
  Marginal(std::span<const std::uint64_t> counts, kernels::Standardisation standardisation,
           bool is_discrete);

  double quantile(double level) const;
  /// With neighbouring bins joined until a few hundred are left.
  RealHistogram histogram() const;

 private:
  /// Bins are in order here.
  double edge(std::size_t bin) const;

  std::vector<std::uint64_t> counts_;
  kernels::Standardisation standardisation_;
  bool is_discrete_;
};

}  // namespace tallywalk
