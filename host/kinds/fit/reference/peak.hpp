// The highest peak of a fit's likelihood.
#pragma once

#include <span>
#include <vector>

#include "host/kinds/fit/reference/likelihood.hpp"
#include "host/numerics/nelder_mead.hpp"

namespace tallywalk {

/// It is thread-safe, and the likelihood must outlive it.
class LikelihoodPeak {
 public:
  /// Searches the range of the priors, and also starts from the `start`, if it is not empty. Throws
  /// an `InputError` that names a row if the model cannot produce the counts, and a `RunError` if
  /// the likelihood costs too much.
  explicit LikelihoodPeak(const LikelihoodFunction& likelihood,
                          const std::vector<double>& start = {});

  /// Returns the peak with its standard errors. If one of the `other_values` has a higher
  /// likelihood, the peak is climbed from there.
  MaximumLikelihood maximum(const std::vector<std::vector<double>>& other_values = {}) const;

  /// Returns the exact likelihood at values where a posterior may or may not reach. Values that are
  /// too costly count as below the floor if both the estimate and the way from the peak say so, and
  /// are a `RunError` otherwise.
  Likelihood likelihood_above(std::span<const double> values, double floor) const;
  /// The operations that the likelihood costs at the peak.
  double cost() const { return peak_cost_; }
  const LikelihoodFunction& likelihood() const { return likelihood_; }

 private:
  std::vector<Candidate> rough_peaks(const std::vector<double>& start) const;
  bool maximise_exactly(std::vector<Candidate> peaks);
  Surface surface() const;
  Candidate summit(const Candidate& start) const;
  bool fades_before(std::span<const double> values, double floor, double operations) const;

  const LikelihoodFunction& likelihood_;
  const FitModel& model_;
  /// The operations that one likelihood may cost in the search, and those that the peak's does.
  double allowance_;
  double peak_cost_ = 0;
  /// The highest peak and the others, as positions in the unconstrained coordinates.
  Candidate peak_;
  std::vector<Candidate> rivals_;
};

}  // namespace tallywalk
