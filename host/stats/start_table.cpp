#include "host/stats/start_table.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tallywalk {
namespace {

/// States in increasing order, with their weights.
using Weights = std::vector<std::pair<std::int64_t, double>>;

Weights weights_of(std::int64_t state) {
  return {{state, 1}};
}

Weights weights_of(const WeightedStart& start) {
  Weights weights;
  for (std::size_t k = 0; k < start.states.size(); ++k) {
    weights.emplace_back(start.states[k], start.weights[k]);
  }
  std::ranges::sort(weights);
  return weights;
}

/// Outwards from the mode by p_j = p_(j-1) mean/j, far past what a 32-bit word can draw.
Weights weights_of(const PoissonStart& start) {
  constexpr double negligible = 1e-16;
  const auto mode = static_cast<std::int64_t>(start.mean);
  Weights weights = {{mode, 1}};
  for (std::int64_t j = mode; j > 0 && weights.back().second > negligible; --j) {
    weights.emplace_back(j - 1, weights.back().second * static_cast<double>(j) / start.mean);
  }
  std::ranges::reverse(weights);
  for (std::int64_t j = mode + 1; weights.back().second > negligible; ++j) {
    weights.emplace_back(j, weights.back().second * start.mean / static_cast<double>(j));
  }
  return weights;
}

}  // namespace

StartTable::StartTable(const Start& start) {
  const Weights weights = std::visit([](const auto& law) { return weights_of(law); }, start);
  mode = std::ranges::max_element(weights, {}, &Weights::value_type::second)->first;
  double total = 0;
  for (const auto& [state, weight] : weights) {
    total += weight;
  }
  double below = 0;
  std::int64_t last_cut = 0;
  for (const auto& [state, weight] : weights) {
    below += weight;
    if (const std::int64_t cut = std::llround(below / total * 0x1p32); cut > last_cut) {
      states.push_back(state);
      cuts.push_back(static_cast<std::uint32_t>(cut));
      last_cut = cut;
    }
  }
  cuts.pop_back();  // It is 2^32, above every word.
}

}  // namespace tallywalk
