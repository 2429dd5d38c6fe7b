// Variances within and between chains, and the autocorrelation time that they give.
#pragma once

#include <cstddef>
#include <vector>

namespace tallywalk {

/// A `ChainSpread` takes at least two chains of `length` values each, end to end.
class ChainSpread {
 public:
  ChainSpread(std::vector<double> values, std::size_t length);

  /// Returns R-hat, the potential scale reduction.
  double rhat() const;
  /// Returns the effective sample size by Geyer's initial monotone sequence, with chains that
  /// disagree counted as correlated.
  double effective_size();

 private:
  template <class Correlation>
  double integrated_time(Correlation correlation) const;
  /// Returns the mean autocovariance over chains, with the divisor `length`.
  double autocovariance(std::size_t lag);
  void add_lags_directly();
  void add_all_lags();

  /// These are the values, each less its chain's mean.
  std::vector<double> deviations_;
  std::size_t length_;
  std::size_t chains_;
  /// This is the variance of the chains' means.
  double between_ = 0;
  std::vector<double> autocovariances_;
};

}  // namespace tallywalk
