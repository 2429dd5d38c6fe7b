#include "host/kinds/birth_death/sampling/start_weights.hpp"

#include <algorithm>

namespace tallywalk {
namespace {

StateWeights weights_of(std::int64_t state) {
  return {{state, 1}};
}

StateWeights weights_of(const WeightedStart& start) {
  StateWeights weights;
  for (std::size_t k = 0; k < start.states.size(); ++k) {
    weights.emplace_back(start.states[k], start.weights[k]);
  }
  return weights;
}

/// Works outwards from the mode, by p_j = p_(j-1) mean/j.
StateWeights weights_of(const PoissonStart& start) {
  constexpr double negligible = 0x1p-65;
  const auto mode = static_cast<std::int64_t>(start.mean);
  StateWeights weights = {{mode, 1}};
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

StateWeights start_weights(const Start& start) {
  return std::visit([](const auto& law) { return weights_of(law); }, start);
}

}  // namespace tallywalk
