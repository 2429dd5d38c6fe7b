// A process's rates as the event step reads them: in float, and in a unit of time that suits the
// observation times.
#pragma once

#include <limits>
#include <vector>

#include "host/kinds/birth_death/model/process.hpp"
#include "kernels/birth_death/step/parameters.hpp"

namespace tallywalk {

/// Gives each state's rates, which depend on the study alone. So a trajectory is the same whether
/// they come from registers or from a table, and whichever states that table covers.
class FloatRates {
 public:
  struct State {
    /// Both rates are 0 in a state that is not valid.
    kernels::FloatPair rates = {0, 0};
    bool valid = false;
    /// Whether `polynomial()` gives these very rates.
    bool on_polynomial = false;
  };

  FloatRates(const Process& process, const std::vector<double>& times);

  /// The unit that the rates are multiplied by. It is the geometric mean of the last time and the
  /// shortest interval, so that a float's range covers the rates that matter to either.
  double time_unit() const { return time_unit_; }
  State at(std::int64_t n) const;
  /// Throws the error for reaching a state that is not valid.
  [[noreturn]] void refuse(std::int64_t n) const;
  /// The quadratics through the rates at n = 0, 1 and 2. A state takes their values only if they
  /// are within a relative 2^-21 of its own, and so are 0 exactly where its own are.
  const kernels::QuadraticRates& polynomial() const { return polynomial_; }

 private:
  const Process& process_;
  double time_unit_ = 1;
  /// Rates above this make a state invalid. It is finite only if the times are very uneven.
  double highest_rate_ = std::numeric_limits<double>::infinity();
  kernels::QuadraticRates polynomial_;
};

}  // namespace tallywalk
