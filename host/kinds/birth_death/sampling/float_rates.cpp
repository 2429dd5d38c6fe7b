#include "host/kinds/birth_death/sampling/float_rates.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/birth_death/step/one_lane.hpp"

namespace tallywalk {
namespace {

// The whole study lasts one unit of time. A slower rate than `slowest` never fires in it, and a
// faster one than `fastest` fires at once. Between them the step's arithmetic stays in range.
constexpr double slowest = 1e-30;
constexpr double fastest = 1e30;

/// The quadratic through y(0), y(1) and y(2), by its roots. Complex ones give the rate 0.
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

FloatRates::FloatRates(const Process& process, double time_unit)
    : process_(process), time_unit_(time_unit) {
  std::array<double, 3> births{};
  std::array<double, 3> deaths{};
  for (int n = 0; n < 3; ++n) {
    births[n] = process.birth()(n, 0) * time_unit;
    deaths[n] = process.death()(n, 0) * time_unit;
  }
  polynomial_ = {through(births), through(deaths)};
}

FloatRates::State FloatRates::at(std::int64_t n) const {
  const Rates exact = n < 0 ? Rates{-1, -1} : process_.rates(n);
  if (!exact.valid()) {
    return {};
  }
  // Slowing both rates alike keeps the chance of a birth.
  const double larger = std::max(exact.birth, exact.death);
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

}  // namespace tallywalk
