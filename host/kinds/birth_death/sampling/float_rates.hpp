// A process's rates as the event step reads them: in float, and in the study's own unit of time.
#pragma once

#include "host/kinds/birth_death/model/process.hpp"
#include "kernels/birth_death/step/parameters.hpp"

namespace tallywalk {

/// Each state's rates depend on the study alone. So a trajectory is the same whether they come from
/// registers or from a table, and whichever states that table covers.
class FloatRates {
 public:
  struct State {
    /// Both 0 in a state that is not valid.
    kernels::FloatPair rates = {0, 0};
    bool valid = false;
    /// Whether `polynomial()` gives these very rates.
    bool on_polynomial = false;
  };

  /// Rates are multiplied by `time_unit`.
  FloatRates(const Process& process, double time_unit);

  State at(std::int64_t n) const;
  /// The quadratics through the rates at n = 0, 1 and 2. A state takes their values only if they
  /// are within a relative 2^-21 of its own, and so are 0 exactly where its own are.
  const kernels::QuadraticRates& polynomial() const { return polynomial_; }

 private:
  const Process& process_;
  double time_unit_;
  kernels::QuadraticRates polynomial_;
};

}  // namespace tallywalk
