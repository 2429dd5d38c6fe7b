#include "host/kinds/finite_chain/reference/power_iteration.hpp"

#include <algorithm>
#include <cmath>

namespace tallywalk {
namespace {

/// The chain is made lazy, so that it has no period: it takes a step with only this chance.
constexpr double step_chance = 0.875;

/// If a positive matrix multiplies each entry of a vector by a factor from `least` to `most`, it
/// does so at all later steps too (the Collatz-Wielandt bounds).
struct GrowthBounds {
  GrowthBounds(const std::vector<double>& before, const std::vector<double>& after) {
    constexpr double negligible = 1e-295;
    for (std::size_t i = 0; i < before.size(); ++i) {
      if (after[i] > negligible) {
        least = std::min(least, after[i] / before[i]);
        most = std::max(most, after[i] / before[i]);
      }
    }
    least = std::min(least, most);
  }

  double least = 1;
  double most = 0;
};

}  // namespace

PowerIteration::PowerIteration(const Subchain& chain) : chain_(chain) {
  for (std::size_t i = 0; i < chain.exits.size(); ++i) {
    double departure = chain.exits[i];
    for (const std::uint32_t k : chain.moves.row(i)) {
      departure += chain.moves.value[k];
    }
    diagonal_.push_back(1 - step_chance * departure);
  }
}

PowerIteration::Vector PowerIteration::multiply(const SparseRows& moves, const Vector& x) {
  budget_.spend(static_cast<double>(moves.entries() + 4 * x.size()));
  Vector product(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    double sum = 0;
    for (const std::uint32_t k : moves.row(i)) {
      sum += moves.value[k] * x[moves.column[k]];
    }
    product[i] = diagonal_[i] * x[i] + step_chance * sum;
  }
  return product;
}

// Once the terms shrink by one factor in all states, the rest of the series is geometric. So the
// work follows the mixing time, and not the much longer time until the chain leaves. The factor is
// known only to a rounding, which costs more digits the nearer it is to 1.
PowerIteration::Vector PowerIteration::neumann_series(const SparseRows& moves, Vector term) {
  Vector sum(term.size());
  while (true) {
    Vector next = multiply(moves, term);
    const GrowthBounds growth(term, next);
    const double least_rest = 1 / (1 - growth.least);
    const double most_rest = 1 / (1 - growth.most);
    const double tolerance = 1e-13 + 4e-15 * most_rest;
    bool is_known = growth.most < 1 && tolerance < 1e-7;
    for (std::size_t i = 0; i < sum.size(); ++i) {
      sum[i] += term[i];
      is_known &= next[i] * (most_rest - least_rest) <= tolerance * (sum[i] + next[i] * least_rest);
    }
    if (is_known) {
      for (std::size_t i = 0; i < sum.size(); ++i) {
        sum[i] = step_chance * (sum[i] + next[i] * (least_rest + most_rest) / 2);
      }
      return sum;
    }
    term = std::move(next);
  }
}

// Two starts must meet in every state, or nearly separate parts would pass for converged.
std::vector<double> PowerIteration::stationary() {
  const SparseRows inward = chain_.moves.transposed();
  Vector from_all(diagonal_.size(), 1.0 / static_cast<double>(diagonal_.size()));
  Vector from_first(diagonal_.size());
  from_first[0] = 1;
  const auto met = [](double a, double b) { return std::abs(a - b) <= 1e-13 * a + 1e-300; };
  while (!std::ranges::equal(from_all, from_first, met)) {
    from_all = multiply(inward, from_all);
    from_first = multiply(inward, from_first);
  }
  return shares_of({from_all.begin(), from_all.end()});
}

std::vector<ExtendedDouble> PowerIteration::visits(std::vector<double> start) {
  const Vector total = neumann_series(chain_.moves.transposed(), std::move(start));
  return {total.begin(), total.end()};
}

void PowerIteration::accumulate(std::vector<double>& rewards) {
  rewards = neumann_series(chain_.moves, std::move(rewards));
}

}  // namespace tallywalk
