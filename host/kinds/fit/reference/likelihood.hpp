// The likelihood of a fit's counts.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "host/kinds/fit/model/fit_model.hpp"

namespace tallywalk {

/// How much work one likelihood may take. An operation moves one state through one jump of
/// uniformisation, and a core does about 1e10 a second.
struct Effort {
  static constexpr double max_operations = 1e10;

  double operations = max_operations;
  /// The work ends as soon as the log likelihood is sure to be at most this.
  double floor = -std::numeric_limits<double>::infinity();
  /// Whether terms that are costly or far in a tail may be estimated, as a search can allow.
  bool may_estimate = false;
};

struct Likelihood {
  static constexpr double impossible = -std::numeric_limits<double>::infinity();

  /// The log likelihood, or `impossible` if the work ended early for any reason.
  double log = 0;
  /// The number of terms that were found before the work ended.
  std::size_t explained = 0;
  /// The series and the count in it at which the work ended.
  std::size_t series = 0;
  std::size_t index = 0;
  /// The operations that were spent.
  double cost = 0;
  bool too_costly = false;
  /// The message of the error, if the process reached a rate that is not valid.
  std::string fault = {};
};

/// A change from one exact count to the next.
struct Change : Transition {
  double start = 0;
  /// The series, and the later count's index in it, where the change first occurs.
  std::size_t series = 0;
  std::size_t index = 0;
  double repeats = 1;
};

/// Computes the likelihood of a model, which must outlive it. It is thread-safe.
class LikelihoodFunction {
 public:
  explicit LikelihoodFunction(const FitModel& model);

  Likelihood operator()(std::span<const double> values, const Effort& effort = {}) const;
  const FitModel& model() const { return model_; }

 private:
  const FitModel& model_;
  /// Without `observe`, these are the distinct changes, and the sets of them that share work.
  std::vector<Change> changes_;
  std::vector<std::vector<std::size_t>> groups_;
};

}  // namespace tallywalk
