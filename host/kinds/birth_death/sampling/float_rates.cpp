#include "host/kinds/birth_death/sampling/float_rates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/birth_death/step/one_lane.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

// Between these rates, in events a unit of time, the step's arithmetic stays in range.
constexpr double slowest = 1e-36;
constexpr double fastest = 1e36;
/// The last time is at most this many units, so a rate under `slowest` has a chance under 1e-20 of
/// firing. If the shortest interval is at least the inverse, a state whose rate is over `fastest`
/// lasts under 1e-20 of it, and may be slowed to that rate.
constexpr double longest_study = 1e16;
/// With a shorter interval no state is slowed, and a rate times the last time has this limit.
constexpr double most_events_if_uneven = 1e30;

/// Returns the quadratic through y(0), y(1) and y(2), in factors. Complex roots give the rate 0.
kernels::Quadratic through(const std::array<double, 3>& y) {
  if (!std::ranges::all_of(y, [](double rate) { return std::abs(rate) < fastest; })) {
    return {};
  }
  const double a = (y[2] - 2 * y[1] + y[0]) / 2;
  const double b = y[1] - y[0] - a;
  const double c = y[0];
  if (std::abs(a) <= 1e-14 * (y[0] + y[1] + y[2])) {
    return {static_cast<float>(y[1] - y[0]), std::abs(static_cast<float>(c))};
  }
  const double q = -(b + std::copysign(std::sqrt(b * b - 4 * a * c), b)) / 2;
  if (!std::isfinite(q)) {
    return {};
  }
  // The roots are c/q and q/a. The larger has a factor of its own, so that it is exact.
  const double smaller = q == 0 ? 0 : c / q;
  return {static_cast<float>(a), static_cast<float>(-a * smaller), 1, static_cast<float>(-q / a)};
}

bool matches(float approximate, double exact) {
  return std::abs(approximate - exact) <= 0x1p-21 * exact;
}

}  // namespace

FloatRates::FloatRates(const Process& process, const std::vector<double>& times)
    : process_(process) {
  if (const double last = times.back(); last > 0) {
    double shortest = last;
    double before = 0;
    for (const double time : times) {
      shortest = time > before ? std::min(shortest, time - before) : shortest;
      before = time;
    }
    time_unit_ = last * std::sqrt(shortest / last);
    if (time_unit_ < last / longest_study) {
      time_unit_ = last / longest_study;
      highest_rate_ = most_events_if_uneven / last;
    }
  }
  std::array<double, 3> births{};
  std::array<double, 3> deaths{};
  for (int n = 0; n < 3; ++n) {
    births[n] = process.birth()(n, 0) * time_unit_;
    deaths[n] = process.death()(n, 0) * time_unit_;
  }
  polynomial_ = {through(births), through(deaths)};
}

FloatRates::State FloatRates::at(std::int64_t n) const {
  const Rates exact = n < 0 ? Rates{-1, -1} : process_.rates(n);
  const double larger = std::max(exact.birth, exact.death);
  if (!exact.valid() || larger > highest_rate_) {
    return {};
  }
  // Slowing both rates by one factor keeps the chance of a birth.
  const double scale = larger * time_unit_ > fastest ? fastest / larger : time_unit_;
  const auto scaled = [scale](double rate) { return rate * scale < slowest ? 0 : rate * scale; };
  const double birth = scaled(exact.birth);
  const double death = scaled(exact.death);

  const kernels::Lane<float> x = static_cast<float>(n);
  const kernels::FloatPair fitted = {kernels::one_lane::rate_at(polynomial_.birth, x).value,
                                     kernels::one_lane::rate_at(polynomial_.death, x).value};
  if (matches(fitted.first, birth) && matches(fitted.second, death)) {
    return {fitted, true, true};
  }
  return {{static_cast<float>(birth), static_cast<float>(death)}, true, false};
}

void FloatRates::refuse(std::int64_t n) const {
  const Rates rates = process_.rates(n);
  if (!rates.valid()) {
    process_.refuse(n);
  }
  throw RunError(
      fmt::format("a rate is {:g} at n = {}, and the limit is {:g} because the last time "
                  "is over {:g} times the shortest interval",
                  std::max(rates.birth, rates.death), n, highest_rate_,
                  longest_study * longest_study),
      "times", "run one study for the early times, and another for the late ones");
}

}  // namespace tallywalk
