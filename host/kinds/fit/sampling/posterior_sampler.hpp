// The target and the proposal that a fit gives to the real-valued chains.
#pragma once

#include <optional>
#include <vector>

#include "host/kinds/fit/sampling/tempering.hpp"
#include "host/schedule/shared_work.hpp"
#include "tallywalk/samplers.hpp"

namespace tallywalk {

/// It knows the likelihood only through two functions, and is thread-safe. The model must outlive
/// it, and it must outlive the chains.
class PosteriorSampler {
 public:
  PosteriorSampler(const FitModel& model, LogLikelihood estimate, LogLikelihood exact,
                   kernels::StreamKey key);

  /// Returns the pilot's result. All threads that ask before it is ready work on it together.
  const TemperedSample& pilot() const;
  /// Returns the posterior as a model for the chains, which runs the pilot on first use.
  Metropolis chains() const;

 private:
  double log_posterior(std::span<const double> values) const;
  double log_screen(std::span<const double> values) const;
  void propose(const Points& from, const Points& noise, const PointBlock<double>& to,
               std::span<double> log_ratio) const;

  const FitModel& model_;
  LogLikelihood estimate_;
  LogLikelihood exact_;
  kernels::StreamKey key_;
  Coordinates coordinates_;
  mutable SharedWork shared_;
  mutable std::optional<TemperedSample> sample_;
};

}  // namespace tallywalk
