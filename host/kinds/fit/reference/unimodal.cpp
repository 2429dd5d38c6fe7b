#include "host/kinds/fit/reference/unimodal.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/kinds/birth_death/model/process.hpp"

namespace tallywalk {

std::int64_t find_mode(const LogDensity& log_density, std::int64_t guess) {
  constexpr double nothing = -std::numeric_limits<double>::infinity();
  std::int64_t best = guess;
  double highest = log_density(best);
  const auto try_at = [&](std::int64_t n) {
    const double value = n >= 0 && n <= max_population ? log_density(n) : nothing;
    const bool is_higher = value > highest;
    best = is_higher ? n : best;
    highest = std::max(highest, value);
    return is_higher;
  };
  for (std::int64_t step = 1; highest == nothing; step *= 2) {
    if (step > max_population) {
      return -1;
    }
    try_at(guess + step);
    try_at(guess / (2 * step));
  }
  const auto finest = 1 + static_cast<std::int64_t>(std::sqrt(best) / 4);
  for (std::int64_t step = finest; step >= finest;) {
    step = try_at(best + step) || try_at(best - step) ? 2 * step : step / 4;
  }
  return best;
}

std::int64_t find_tail(const LogDensity& log_density, std::int64_t mode, int direction,
                       double depth) {
  const double floor = log_density(mode) - depth;
  for (std::int64_t step = 1;; step += 1 + step / 2) {
    const std::int64_t n = std::max<std::int64_t>(mode + direction * step, 0);
    if (n == 0 || n > max_population || log_density(n) < floor) {
      return n;
    }
  }
}

}  // namespace tallywalk
