#include "host/kinds/finite_chain/reference/first_passage.hpp"

#include <algorithm>
#include <cmath>

#include "host/kinds/finite_chain/reference/classes.hpp"
#include "host/kinds/finite_chain/reference/power_iteration.hpp"

namespace tallywalk {
namespace {

/// The solutions h and g of (I - Q) h = r and (I - Q) g = h, where r is the chance of arriving at
/// the next step. Then h is the chance of ever arriving, and g/h the mean steps given arrival.
struct PassageMoments {
  std::vector<double> probability;
  std::vector<double> weighted_steps;
};

/// `states` are those outside the set from which it can be reached. `may_miss` marks the states
/// from which a chain can get to where the set is out of reach.
PassageMoments solve_moments(const ChainModel& model, const std::vector<std::uint32_t>& states,
                             const std::vector<bool>& may_miss) {
  const SparseRows& matrix = model.matrix;
  std::vector<bool> stops(model.size());
  for (const std::uint32_t i : model.stop_states) {
    stops[i] = true;
  }
  std::vector<double> next_step(states.size());
  for (std::size_t row = 0; row < states.size(); ++row) {
    for (const std::uint32_t k : matrix.row(states[row])) {
      next_step[row] += stops[matrix.column[k]] ? matrix.value[k] : 0;
    }
  }
  Budget budget = reduction_budget();
  return solve_subchain({matrix, states}, budget, [&](auto&& solver) {
    std::vector<double> probability = next_step;
    if (std::ranges::any_of(states, [&](std::uint32_t i) { return may_miss[i]; })) {
      solver.accumulate(probability);
    }
    for (std::size_t row = 0; row < states.size(); ++row) {
      probability[row] = may_miss[states[row]] ? std::min(probability[row], 1.0) : 1;
    }
    PassageMoments moments{probability, probability};
    solver.accumulate(moments.weighted_steps);
    return moments;
  });
}

/// A mean is undefined if arrival is impossible, or so rare that its chance has lost digits.
double mean_given_arrival(double weighted_steps, double probability) {
  return probability > 1e-280 ? weighted_steps / probability : NAN;
}

}  // namespace

ChainPassage find_first_passage(const ChainModel& model) {
  const SparseRows reversed = model.matrix.transposed();
  const std::vector<bool> may_arrive = reachable(reversed, model.stop_states);
  std::vector<std::uint32_t> on_the_way;
  std::vector<std::uint32_t> cut_off;
  for (std::uint32_t i = 0; i < model.size(); ++i) {
    if (!std::ranges::binary_search(model.stop_states, i)) {
      (may_arrive[i] ? on_the_way : cut_off).push_back(i);
    }
  }
  ChainPassage passage{.probability_by_start = {may_arrive.begin(), may_arrive.end()}};
  std::vector<double> weighted_steps(model.size());
  if (!on_the_way.empty()) {
    const PassageMoments moments = solve_moments(model, on_the_way, reachable(reversed, cut_off));
    for (std::size_t row = 0; row < on_the_way.size(); ++row) {
      passage.probability_by_start[on_the_way[row]] = moments.probability[row];
      weighted_steps[on_the_way[row]] = moments.weighted_steps[row];
    }
  }
  double total_steps = 0;
  for (std::uint32_t i = 0; i < model.size(); ++i) {
    const double probability = passage.probability_by_start[i];
    passage.mean_by_start.push_back(mean_given_arrival(weighted_steps[i], probability));
    passage.probability += model.start[i] * probability;
    total_steps += model.start[i] > 0 ? model.start[i] * weighted_steps[i] : 0;
  }
  passage.mean = mean_given_arrival(total_steps, passage.probability);
  passage.probability = std::min(passage.probability, 1.0);
  return passage;
}

}  // namespace tallywalk
