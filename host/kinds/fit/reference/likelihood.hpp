// The exact likelihood of a fit: the product of the transition probabilities between its counts.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <string>

#include "host/kinds/fit/model/fit_model.hpp"

namespace tallywalk {

struct Likelihood {
  static constexpr double impossible = -std::numeric_limits<double>::infinity();

  /// `impossible` unless all changes were explained.
  double log = 0;
  /// How many of the changes were explained.
  std::size_t explained = 0;
  /// The operations spent.
  double cost = 0;
  bool too_costly = false;
  /// The message, if the process reached a rate that is not valid.
  std::string fault = {};
};

/// Gives up once it has spent `operations`, or once the log is sure to end below `floor`.
Likelihood likelihood(const FitModel& model, std::span<const double> values, double operations,
                      double floor = Likelihood::impossible);

}  // namespace tallywalk
