#include "host/kinds/finite_chain/reference/state_reduction.hpp"

#include <algorithm>
#include <cassert>
#include <numeric>
#include <queue>
#include <utility>

namespace tallywalk {
namespace {

constexpr std::size_t max_fill = std::size_t{1} << 25;
/// This is the cost of updating an entry of a dense matrix, where that of a sparse one is 1.
constexpr double dense_cost = 0.01;

struct Span {
  std::size_t begin;
  std::size_t end;

  std::size_t size() const { return end - begin; }
  Span low() const { return {begin, begin + size() / 2}; }
  Span high() const { return {begin + size() / 2, end}; }
};

/// Reroutes the moves of `rows` into `pivots` on to `columns`.
void reroute(DenseMatrix& matrix, Span rows, Span pivots, Span columns) {
  check_cancellation();
  add_product(matrix.write(rows.begin, columns.begin), matrix.read(rows.begin, pivots.begin),
              matrix.read(pivots.begin, columns.begin),
              {rows.size(), pivots.size(), columns.size()});
}

/// Reroutes the moves of `rows` into each pivot on to the later pivots.
void reroute_within(DenseMatrix& matrix, Span rows, Span pivots) {
  if (pivots.size() > 16) {
    reroute_within(matrix, rows, pivots.low());
    reroute(matrix, rows, pivots.low(), pivots.high());
    reroute_within(matrix, rows, pivots.high());
    return;
  }
  for (std::size_t i = rows.begin; i < rows.end; ++i) {
    for (std::size_t k = pivots.begin; k < pivots.end; ++k) {
      const double into = matrix[i][k];
      for (std::size_t j = k + 1; j < pivots.end; ++j) {
        matrix[i][j] += into * matrix[k][j];
      }
    }
  }
}

/// Removes the states `rows` by halves, so that nearly all the work is in matrix products. The last
/// column holds the exits. Each diagonal entry ends as its state's chance of moving on.
void factor(DenseMatrix& matrix, Span rows) {
  if (rows.size() > 1) {
    factor(matrix, rows.low());
    reroute_within(matrix, rows.high(), rows.low());
    reroute(matrix, rows.high(), rows.low(), {rows.high().begin, matrix.columns()});
    factor(matrix, rows.high());
    return;
  }
  const std::span onward(matrix[rows.begin] + rows.end, matrix.columns() - rows.end);
  const double departure = std::reduce(onward.begin(), onward.end());
  matrix[rows.begin][rows.begin] = departure;
  for (double& chance : onward) {
    chance = departure > 0 ? chance / departure : 0;
  }
}

double dense_work(std::size_t states) {
  return dense_cost * std::pow(static_cast<double>(states), 3) / 3;
}

}  // namespace

Subchain::Subchain(const SparseRows& matrix, std::span<const std::uint32_t> states)
    : exits(states.size()) {
  assert(!states.empty() && std::ranges::is_sorted(states));
  const bool is_run = states.back() - states.front() + 1 == states.size();
  if (states.size() == matrix.rows()) {
    moves.column.reserve(matrix.entries());
    moves.value.reserve(matrix.entries());
  }
  for (std::size_t i = 0; i < states.size(); ++i) {
    for (const std::uint32_t k : matrix.row(states[i])) {
      const std::uint32_t to = matrix.column[k];
      const std::size_t j =
          is_run ? to - states.front() : std::ranges::lower_bound(states, to) - states.begin();
      if (j >= states.size() || states[j] != to) {
        exits[i] += matrix.value[k];
      } else if (j != i) {
        moves.add(j, matrix.value[k]);
      }
    }
    moves.end_row();
  }
}

Budget reduction_budget() {
  return {2e9, RunError("solving the chain's equations would take too much time or memory")};
}

/// The `Graph` holds the states that are left, with their moves in both directions.
class StateReduction::Graph {
 public:
  Graph(const Subchain& chain, StateReduction& factors, Budget& budget)
      : factors_(factors), budget_(budget), nodes_(chain.exits.size()), position_(nodes_.size()) {
    for (std::uint32_t i = 0; i < nodes_.size(); ++i) {
      nodes_[i].exit = chain.exits[i];
      nodes_[i].moves.reserve(chain.moves.row(i).size());
      for (const std::uint32_t k : chain.moves.row(i)) {
        link(i, chain.moves.column[k], chain.moves.value[k]);
      }
    }
    for (std::uint32_t i = 0; i < nodes_.size(); ++i) {
      queue_.emplace(cost(i), i);
    }
  }

  /// Removes states until a dense matrix is cheaper for the rest.
  void reduce() {
    for (std::size_t left = nodes_.size(); left > 0; --left) {
      const std::uint32_t state = cheapest();
      const auto work = static_cast<double>(cost(state));
      if (left <= max_dense_states && work * static_cast<double>(left) > dense_work(left) + 1e4) {
        finish_dense();
        return;
      }
      // Removals seldom get cheaper, so a hopeless chain is given up early.
      budget_.require(fill_ > max_fill ? INFINITY
                                       : work * (static_cast<double>(left) - max_dense_states));
      remove(state);
    }
  }

 private:
  struct Move {
    std::uint32_t to;
    double chance;
  };
  struct Node {
    std::vector<Move> moves;
    /// Removed states stay in this list, but not in the count.
    std::vector<std::uint32_t> sources;
    std::uint32_t source_count = 0;
    bool removed = false;
    double exit = 0;
  };
  using Candidate = std::pair<std::uint64_t, std::uint32_t>;

  std::uint64_t cost(std::uint32_t i) const {
    return nodes_[i].moves.size() * nodes_[i].source_count;
  }

  void link(std::uint32_t from, std::uint32_t to, double chance) {
    nodes_[from].moves.push_back({to, chance});
    nodes_[to].sources.push_back(from);
    ++nodes_[to].source_count;
    ++fill_;
  }

  /// A state whose cost has risen is queued again only when its old entry comes up.
  std::uint32_t cheapest() {
    while (true) {
      const auto [queued, state] = queue_.top();
      queue_.pop();
      if (nodes_[state].removed) {
        continue;
      }
      if (cost(state) <= queued) {
        return state;
      }
      queue_.emplace(cost(state), state);
    }
  }

  /// Replaces the move from i to the removed state k by moves to where k led.
  void bypass(std::uint32_t i, std::uint32_t k, const Node& removed) {
    std::vector<Move>& moves = nodes_[i].moves;
    budget_.spend(static_cast<double>(moves.size() + removed.moves.size()));
    const auto into = std::ranges::find(moves, k, &Move::to);
    const double chance = std::exchange(*into, moves.back()).chance;
    moves.pop_back();
    factors_.inward_.add(i, chance);
    for (std::uint32_t at = 0; at < moves.size(); ++at) {
      position_[moves[at].to] = at;
    }
    for (const auto [j, onward] : removed.moves) {
      if (position_[j] < moves.size() && moves[position_[j]].to == j) {
        moves[position_[j]].chance += chance * onward;
      } else if (j != i) {
        link(i, j, chance * onward);
      }
    }
    nodes_[i].exit += chance * removed.exit;
  }

  void remove(std::uint32_t k) {
    Node node = std::exchange(nodes_[k], {.removed = true});
    double departure = node.exit;
    for (const Move& move : node.moves) {
      departure += move.chance;
    }
    node.exit /= departure;
    std::vector<Candidate> before;
    for (Move& move : node.moves) {
      move.chance /= departure;
      factors_.onward_.add(move.to, move.chance);
      before.emplace_back(cost(move.to), move.to);
      --nodes_[move.to].source_count;
    }
    for (const std::uint32_t i : node.sources) {
      if (!nodes_[i].removed) {
        before.emplace_back(cost(i), i);
        bypass(i, k, node);
      }
    }
    factors_.end_removal(k, departure);
    for (const auto& [old_cost, i] : before) {
      if (cost(i) < old_cost) {
        queue_.emplace(cost(i), i);
      }
    }
  }

  void finish_dense() {
    std::vector<std::uint32_t> states;
    for (std::uint32_t i = 0; i < nodes_.size(); ++i) {
      if (!nodes_[i].removed) {
        position_[i] = states.size();
        states.push_back(i);
      }
    }
    budget_.spend(dense_work(states.size()));
    DenseMatrix matrix(states.size(), states.size() + 1);
    for (const std::uint32_t i : states) {
      for (const auto [j, chance] : nodes_[i].moves) {
        matrix[position_[i]][position_[j]] = chance;
      }
      matrix[position_[i]][states.size()] = nodes_[i].exit;
    }
    nodes_ = {};
    factors_.reduce_dense(std::move(matrix), states);
  }

  StateReduction& factors_;
  Budget& budget_;
  std::vector<Node> nodes_;
  /// This is each state's position among the moves being updated, if it is among them.
  std::vector<std::uint32_t> position_;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue_;
  std::size_t fill_ = 0;
};

StateReduction::StateReduction(const Subchain& chain, Budget& budget)
    : open_removals_(chain.exits.size() - (std::ranges::max(chain.exits) > 0 ? 0 : 1)) {
  const std::size_t size = chain.exits.size();
  if (size > max_dense_states || chain.moves.entries() < size * size / 8) {
    Graph(chain, *this, budget).reduce();
    return;
  }
  budget.spend(dense_work(size));
  DenseMatrix matrix(chain.moves, 1);
  std::vector<std::uint32_t> states(size);
  for (std::uint32_t i = 0; i < size; ++i) {
    states[i] = i;
    matrix[i][size] = chain.exits[i];
  }
  reduce_dense(std::move(matrix), states);
}

void StateReduction::reduce_dense(DenseMatrix matrix, std::span<const std::uint32_t> states) {
  const std::size_t size = states.size();
  factor(matrix, {0, size});
  for (SparseRows* part : {&onward_, &inward_}) {
    part->column.reserve(part->entries() + size * size / 2);
    part->value.reserve(part->entries() + size * size / 2);
  }
  for (std::size_t k = 0; k < size; ++k) {
    for (std::size_t j = k + 1; j < size; ++j) {
      onward_.add(states[j], matrix[k][j]);
      inward_.add(states[j], matrix[j][k]);
    }
    end_removal(states[k], matrix[k][k]);
  }
}

void StateReduction::end_removal(std::uint32_t state, double departure) {
  if (order_.size() < open_removals_ && !std::isnormal(departure)) {
    throw RunError("the chance of getting from some states to the others is under 1e-308");
  }
  order_.push_back(state);
  departure_.push_back(departure);
  onward_.end_row();
  inward_.end_row();
}

void StateReduction::substitute_back(std::vector<ExtendedDouble>& weights,
                                     std::size_t count) const {
  for (std::size_t k = count; k-- > 0;) {
    ExtendedDouble inflow = weights[order_[k]];
    for (const std::uint32_t at : inward_.row(k)) {
      inflow += weights[inward_.column[at]] * inward_.value[at];
    }
    weights[order_[k]] = inflow / departure_[k];
  }
}

std::vector<double> StateReduction::stationary() const {
  std::vector<ExtendedDouble> weights(order_.size());
  weights[order_.back()] = 1;
  substitute_back(weights, order_.size() - 1);
  return shares_of(weights);
}

std::vector<ExtendedDouble> StateReduction::visits(std::span<const double> start) const {
  std::vector<ExtendedDouble> weights(start.begin(), start.end());
  for (std::size_t k = 0; k < order_.size(); ++k) {
    for (const std::uint32_t at : onward_.row(k)) {
      weights[onward_.column[at]] += weights[order_[k]] * onward_.value[at];
    }
  }
  substitute_back(weights, order_.size());
  return weights;
}

void StateReduction::accumulate(std::vector<double>& rewards) const {
  for (std::size_t k = 0; k < order_.size(); ++k) {
    const double per_visit = rewards[order_[k]] /= departure_[k];
    for (const std::uint32_t at : inward_.row(k)) {
      rewards[inward_.column[at]] += inward_.value[at] * per_visit;
    }
  }
  for (std::size_t k = order_.size(); k-- > 0;) {
    double later = 0;
    for (const std::uint32_t at : onward_.row(k)) {
      later += onward_.value[at] * rewards[onward_.column[at]];
    }
    rewards[order_[k]] += later;
  }
}

}  // namespace tallywalk
