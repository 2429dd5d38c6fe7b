// The law is the slowest mode of the forward equation on the states that do not absorb. Bisection
// finds its rate of decay, and inverse iteration from the start finds the mode.
#include "host/kinds/birth_death/reference/quasi_stationary.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/numerics/extended_double.hpp"

namespace tallywalk {
namespace {

/// An unbounded process is cut off at ever more states, up to this many.
constexpr std::int64_t max_surviving_states = 1 << 20;

bool absorbs(const RateTable& rates, std::int64_t j) {
  return rates.birth[j] == 0 && rates.death[j] == 0;
}

/// Reflects at the top, and closes the states out of reach, whose modes must not count.
RateTable within_reach(RateTable rates, const Pieces& start) {
  rates.birth.back() = 0;
  std::vector<bool> reached(rates.size());
  for (std::int64_t j = 0; j < rates.size(); ++j) {
    reached[j] =
        mass_at(start, rates.first + j) > 0 || (j > 0 && reached[j - 1] && rates.birth[j - 1] > 0);
  }
  for (std::int64_t j = rates.size() - 1; j >= 0; --j) {
    reached[j] = reached[j] || (j + 1 < rates.size() && reached[j + 1] && rates.death[j + 1] > 0);
    if (!reached[j]) {
      rates.close(rates.first + j);
    }
  }
  return rates;
}

/// Eliminates -Q - shift, as `Resolvent` does, and tells whether all pivots are positive, which is
/// so below the slowest rate of decay. A rate too small for a double leaves a pivot of 0.
bool eliminate(const RateTable& rates, double shift, std::vector<double>& pivots) {
  double lost = 1;
  for (std::int64_t j = 0; j < rates.size(); ++j) {
    if (absorbs(rates, j)) {
      lost = 1;
      continue;
    }
    const double sum = rates.death[j] * lost - shift;
    pivots[j] = sum + rates.birth[j];
    if (pivots[j] <= 0 && shift > 0) {
      return false;
    }
    lost = pivots[j] > 0 ? sum / pivots[j] : 0;
  }
  return true;
}

/// Returns the pivots for a shift just under the slowest rate of decay.
std::vector<double> shifted_pivots(const RateTable& rates) {
  std::vector<double> pivots(rates.size());
  // The bits of positive doubles are in order, and the last 22 of them are not needed.
  std::uint64_t bits = 0;
  for (int bit = 62; bit >= 22; --bit) {
    const std::uint64_t trial = bits | std::uint64_t{1} << bit;
    const auto shift = std::bit_cast<double>(trial);
    bits = std::isfinite(shift) && eliminate(rates, shift, pivots) ? trial : bits;
  }
  eliminate(rates, std::bit_cast<double>(bits) * (1 - 1e-10), pivots);
  return pivots;
}

/// Replaces `p` by the solution of (-Q - shift) x = p, scaled to a law.
void iterate(const RateTable& rates, const std::vector<double>& pivots,
             std::vector<ExtendedDouble>& p) {
  const auto over_pivot = [&](ExtendedDouble value, std::int64_t j) {
    const ExtendedDouble pivot =
        pivots[j] > 0 ? ExtendedDouble(pivots[j]) : ExtendedDouble(1e-300) * rates.death[j];
    return absorbs(rates, j) ? ExtendedDouble() : value / pivot;
  };
  for (std::int64_t j = 0; j < rates.size(); ++j) {
    p[j] = over_pivot(j > 0 ? p[j] + rates.birth[j - 1] * p[j - 1] : p[j], j);
  }
  for (std::int64_t j = rates.size() - 2; j >= 0; --j) {
    p[j] = p[j] + over_pivot(rates.death[j + 1] * p[j + 1], j);
  }
  const ExtendedDouble total = std::accumulate(p.begin(), p.end(), ExtendedDouble());
  for (ExtendedDouble& value : p) {
    value = value / total;
  }
}

/// Returns the distance between two laws. Both start at the same state, and `longer` ends no
/// earlier.
double difference(const Piece& shorter, const Piece& longer) {
  double sum = 0;
  for (std::size_t j = 0; j < longer.p.size(); ++j) {
    sum += std::abs(longer.p[j] - (j < shorter.p.size() ? shorter.p[j] : 0));
  }
  return sum;
}

Piece slowest_mode(const RateTable& all, const Pieces& start) {
  constexpr int max_iterations = 12;
  const RateTable rates = within_reach(all, start);
  const std::vector<double> pivots = shifted_pivots(rates);
  std::vector<ExtendedDouble> p(rates.size());
  for (std::int64_t j = 0; j < rates.size(); ++j) {
    p[j] = mass_at(start, rates.first + j);
  }
  Piece mode{rates.first};
  for (int iteration = 0; iteration < max_iterations; ++iteration) {
    iterate(rates, pivots, p);
    const Piece before =
        std::exchange(mode, {rates.first, std::vector<double>(p.begin(), p.end())});
    if (difference(before, mode) < 1e-13) {
      break;
    }
  }
  return mode;
}

}  // namespace

QuasiStationary quasi_stationary_law(const Process& process, const ReachableSet& reach,
                                     const Pieces& start) {
  QuasiStationary found{slowest_mode(reach.rates, start), reach.open() ? 1.0 : 0.0};
  // The law's tail is heavier than that of a stationary law, so it needs more states.
  const std::int64_t first = reach.rates.first;
  const std::int64_t most = std::max(max_surviving_states, 2 * reach.rates.size());
  for (std::int64_t states = 2 * reach.rates.size();
       states <= most && found.change > settled_change; states *= 2) {
    const RateTable rates = tabulate(process, first, first + states - 1);
    const Piece before = std::exchange(found.law, slowest_mode(rates, start));
    found.change = difference(before, found.law);
  }
  return found;
}

}  // namespace tallywalk
