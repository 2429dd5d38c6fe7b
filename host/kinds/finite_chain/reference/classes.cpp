#include "host/kinds/finite_chain/reference/classes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace tallywalk {
namespace {

constexpr std::uint32_t none = UINT32_MAX;

/// Returns a graph with the same classes as a built-in proposal's chain, and only a few edges a
/// state. They lead to the nearest possible state on each side and, from an impossible state, to
/// the nearest impossible one. Each class has a state that can stay, so every state gets a loop.
SparseRows reduced_move_graph(const ChainModel& model) {
  const std::uint32_t size = model.size();
  const auto impossible = [&](std::uint32_t i) { return std::isinf(model.log_target[i]); };
  // These hold the nearest possible and impossible states after each state, and before the current
  // one.
  std::vector<std::array<std::uint32_t, 2>> after(size, {none, none});
  for (std::uint32_t i = size - 1; i > 0; --i) {
    after[i - 1] = after[i];
    after[i - 1][impossible(i)] = i;
  }
  std::array<std::uint32_t, 2> before = {none, none};
  SparseRows graph;
  for (std::uint32_t i = 0; i < size; ++i) {
    for (const std::uint32_t j : {before[0], before[1], i, after[i][0], after[i][1]}) {
      if (j >= model.reach_begin(i) && j < model.reach_end(i) &&
          (impossible(i) || !impossible(j))) {
        graph.column.push_back(j);
      }
    }
    graph.end_row();
    before[impossible(i)] = i;
  }
  return graph;
}

/// Tarjan's search for strongly connected components uses a stack of its own, because a path can be
/// a million states long.
class TarjanSearch {
 public:
  explicit TarjanSearch(const SparseRows& graph)
      : root(graph.rows(), none), depth(graph.rows()), graph_(graph), low_(graph.rows(), none) {
    for (std::uint32_t i = 0; i < graph.rows(); ++i) {
      if (low_[i] == none) {
        enter(i);
      }
      while (!path_.empty()) {
        step();
      }
    }
  }

  /// For each state, these are the first state found of its class, and its depth in the search.
  std::vector<std::uint32_t> root;
  std::vector<std::uint32_t> depth;

 private:
  struct StackFrame {
    std::uint32_t state;
    std::uint32_t number;
    std::uint32_t next_edge;
  };

  void enter(std::uint32_t i) {
    low_[i] = entered_++;
    depth[i] = path_.size();
    path_.push_back({i, low_[i], graph_.bounds[i]});
    open_.push_back(i);
  }

  void step() {
    auto& [i, number, next_edge] = path_.back();
    for (; next_edge < graph_.bounds[i + 1]; ++next_edge) {
      const std::uint32_t j = graph_.column[next_edge];
      if (low_[j] == none) {
        enter(j);
        return;
      }
      low_[i] = root[j] == none ? std::min(low_[i], low_[j]) : low_[i];
    }
    while (low_[i] == number && root[i] == none) {
      root[open_.back()] = i;
      open_.pop_back();
    }
    path_.pop_back();
  }

  const SparseRows& graph_;
  std::vector<std::uint32_t> low_;
  std::vector<StackFrame> path_;
  std::vector<std::uint32_t> open_;
  std::uint32_t entered_ = 0;
};

/// A class's period is the greatest common divisor of depth(i) + 1 - depth(j) over its edges.
std::vector<CommunicatingClass> classes_of(const SparseRows& graph) {
  const TarjanSearch search(graph);
  std::vector<CommunicatingClass> classes;
  std::vector<std::uint32_t> class_of_root(graph.rows(), none);
  for (std::uint32_t i = 0; i < graph.rows(); ++i) {
    std::uint32_t& index = class_of_root[search.root[i]];
    if (index == none) {
      index = classes.size();
      classes.push_back({.recurrent = true});
    }
    CommunicatingClass& found = classes[index];
    found.states.push_back(i);
    for (const std::uint32_t k : graph.row(i)) {
      const std::uint32_t j = graph.column[k];
      if (search.root[j] != search.root[i]) {
        found.recurrent = false;
      } else if (found.period != 1) {
        found.period = std::gcd(found.period, search.depth[i] + 1L - search.depth[j]);
      }
    }
  }
  return classes;
}

}  // namespace

std::vector<bool> reachable(const SparseRows& matrix, std::vector<std::uint32_t> sources) {
  std::vector<bool> reached(matrix.rows());
  for (const std::uint32_t i : sources) {
    reached[i] = true;
  }
  for (std::size_t next = 0; next < sources.size(); ++next) {
    for (const std::uint32_t k : matrix.row(sources[next])) {
      if (!reached[matrix.column[k]]) {
        reached[matrix.column[k]] = true;
        sources.push_back(matrix.column[k]);
      }
    }
  }
  return reached;
}

std::vector<CommunicatingClass> find_classes(const Transitions& chain) {
  return chain.model().moves == ChainModel::Moves::matrix
             ? classes_of(*chain.matrix())
             : classes_of(reduced_move_graph(chain.model()));
}

}  // namespace tallywalk
