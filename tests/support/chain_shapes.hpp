// Finite chains of any size, for tests and benchmarks.
#pragma once

#include <string>

#include "host/kinds/finite_chain/model/chain_states.hpp"
#include "tallywalk/finite_chain.hpp"

namespace tallywalk {

inline MarkovChain by_rows(const std::vector<std::vector<double>>& rows) {
  return {TransitionMatrix::dense(rows, CurrentState::rows)};
}

inline MarkovChain lazy_walk() {
  return by_rows({{0.5, 0.5, 0, 0}, {0.25, 0.5, 0.25, 0}, {0, 0.25, 0.5, 0.25}, {0, 0, 0.5, 0.5}});
}

/// Returns a fair game that ends at 0 or at `goal`. The labels are 1 more than the coins.
inline MarkovChain gamblers_ruin(std::uint32_t goal) {
  TransitionMatrix matrix{.size = goal + 1,
                          .entries = {{0, 0, 1}, {goal, goal, 1}},
                          .current_state = CurrentState::rows};
  for (std::uint32_t i = 1; i < goal; ++i) {
    matrix.entries.push_back({i, i - 1, 0.5});
    matrix.entries.push_back({i, i + 1, 0.5});
  }
  return {matrix};
}

/// Row i has `moves(i)` entries with uneven weights, the k-th of them at `to(i, k)`.
template <class Moves, class To>
MarkovChain patterned_chain(std::uint32_t size, Moves moves, To to) {
  TransitionMatrix matrix{.size = size, .current_state = CurrentState::rows};
  for (std::uint32_t i = 0; i < size; ++i) {
    const auto weight = [i](std::uint32_t k) { return 1.0 + (i * 31 + k * 17 + i * k) % 23; };
    double total = 0;
    for (std::uint32_t k = 0; k < moves(i); ++k) {
      total += weight(k);
    }
    for (std::uint32_t k = 0; k < moves(i); ++k) {
      matrix.entries.push_back({i, to(i, k) % size, weight(k) / total});
    }
  }
  return {matrix};
}

inline MarkovChain dense_chain(std::uint32_t size) {
  return patterned_chain(size, [=](auto) { return size; }, [](auto, auto k) { return k; });
}

/// Each state leads to the next and to a few far ones, and the first state to `hub` others.
inline MarkovChain scattered_chain(std::uint32_t size, std::uint32_t hub = 1) {
  return patterned_chain(
      size, [=](std::uint32_t i) { return i == 0 ? hub : 1 + i % 5; },
      [](std::uint32_t i, std::uint32_t k) { return i + 1 + k * (i * 7919 + 13); });
}

inline DiscreteMetropolis on_integers(std::size_t count, const std::string& log_likelihood,
                                      DiscreteProposal proposal) {
  return {.states = integer_states(1, count),
          .log_likelihood = log_likelihood,
          .proposal = std::move(proposal)};
}

}  // namespace tallywalk
