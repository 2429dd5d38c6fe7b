// A birth-death model with its formulas parsed: all that samplers and references share.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/formula/formula.hpp"
#include "host/formula/linear.hpp"
#include "tallywalk/birth_death.hpp"

namespace tallywalk {

/// The largest population, below which a double holds every integer.
inline constexpr std::int64_t max_population = std::int64_t{1} << 53;

/// The birth rate or the death rate, as a function of n and t.
class RateFunction {
 public:
  /// The slots of n and t in the formula.
  static constexpr int state_slot = 0;
  static constexpr int time_slot = 1;
  static constexpr int first_unknown_slot = 2;

  RateFunction(const Rate& rate, const BirthDeath& model, std::string key,
               const std::vector<std::string>& unknowns = {});

  /// Fixes the values of the unknowns.
  void give(std::span<const double> values);
  /// Makes t count from the time `start`.
  void shift(double start);

  /// Drops from `formula()` the rows of data that add nothing between these times, inclusive.
  void narrow(double from, double until);

  /// Returns the rate, which is NaN past the end of a list. A root that rounding made slightly
  /// negative gives 0.
  double operator()(std::int64_t n, double t) const;
  /// Returns null for a list or a function.
  const Formula* formula() const {
    return narrowed_ ? &*narrowed_ : formula_ ? &*formula_ : nullptr;
  }
  /// Returns null for a formula or a function.
  const std::vector<double>* list() const { return std::get_if<std::vector<double>>(&rate_); }
  /// Returns the rate as a line in n, if it is one. A rate that depends on t needs a `time`.
  std::optional<Line> line(std::optional<double> time = {}) const;
  bool depends_on_time() const { return formula_ && formula_->depends_on(time_slot); }
  /// Returns the hint for an error about this rate being infinite or too large at n and t.
  std::string too_large_hint(std::int64_t n, double t) const;
  /// Throws the error for reaching a state where this rate is not usable.
  [[noreturn]] void refuse(std::int64_t n, double t) const;

 private:
  double raw(std::int64_t n, double t) const;

  Rate rate_;
  std::optional<Formula> formula_;
  std::optional<Formula> narrowed_;
  std::string key_;
  /// The time at which t is 0, which messages add back.
  double start_ = 0;
};

struct Rates {
  double birth = 0;
  double death = 0;

  static bool usable(double rate) { return rate >= 0 && std::isfinite(rate); }
  /// Whether a trajectory may be in a state with these rates.
  bool valid() const { return usable(birth) && usable(death); }
};

/// The process as it is observed: no deaths at 0, and no events at the states of `stop_at`.
class Process {
 public:
  explicit Process(const BirthDeath& model, std::vector<std::int64_t> stop_at = {},
                   const std::vector<std::string>& unknowns = {});

  /// Returns the process with these values of its unknowns. Until then it has no rates.
  Process given(std::span<const double> values) const;
  /// Returns the process whose time 0 is this one's time `start`.
  Process starting_at(double start) const;

  /// Returns the process with formulas that hold only between these times, and cost less there.
  Process narrowed(double from, double until) const;

  /// Returns the rates unchecked, because only a state that is reached needs valid rates.
  Rates rates(std::int64_t n, double t = 0) const;
  /// Throws the error for reaching a state whose rates are not valid.
  [[noreturn]] void refuse(std::int64_t n, double t = 0) const;

  const RateFunction& birth() const { return birth_; }
  const RateFunction& death() const { return death_; }
  const std::vector<std::int64_t>& stop_at() const { return stop_at_; }
  bool depends_on_time() const { return birth_.depends_on_time() || death_.depends_on_time(); }
  /// Returns the coefficients, if the formulas are linear with immigration. Takes no account of
  /// `stop_at`. Rates that depend on t have coefficients only at a given `time`.
  std::optional<LinearRates> linear(std::optional<double> time = {}) const;

 private:
  RateFunction birth_;
  RateFunction death_;
  std::vector<std::int64_t> stop_at_;
};

}  // namespace tallywalk
