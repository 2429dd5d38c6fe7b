#include "host/kinds/finite_chain/sampling/chain_tables.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

using Moves = ChainModel::Moves;

/// Up to here, a table of a built-in proposal's p_ij is quick to build and stays in a cache.
constexpr std::uint64_t max_automatic_entries = 1 << 18;
constexpr int score_bits = 40;

StateWeights start_weights(const ChainModel& model) {
  StateWeights start;
  for (std::uint32_t i = 0; i < model.size(); ++i) {
    if (model.start[i] > 0) {
      start.emplace_back(i, model.start[i]);
    }
  }
  return start;
}

bool uses_table(const ChainModel& model, ChainMethod method) {
  if (model.moves == Moves::matrix || !model.stop_states.empty()) {
    if (method == ChainMethod::propose) {
      throw InputError("the method propose needs a built-in proposal, and no stop_at", "method",
                       "leave method out, and the chain is sampled from a table");
    }
    return true;
  }
  if (method == ChainMethod::table && model.most_entries() > max_matrix_entries) {
    throw InputError("the chain is too large for the method table", "method", "leave method out");
  }
  return method == ChainMethod::table ||
         (method == ChainMethod::automatic && model.most_entries() <= max_automatic_entries);
}

/// A `MetropolisTable` holds p_ij = min(h_ij, h_ji pi_j / pi_i), and p_ii takes the rest. No chain
/// enters a state of probability 0, so its row is left as a loop.
class MetropolisTable {
 public:
  explicit MetropolisTable(const ChainModel& model) : model_(model) {
    for (std::uint32_t i = 0; i < model.size(); ++i) {
      add_row(i);
    }
  }

  SparseRows rows;

 private:
  void add_row(std::uint32_t i) {
    stay_ = 0;
    diagonal_.reset();
    if (std::isinf(model_.log_target[i])) {
      stay_ = 1;
    } else if (model_.moves == Moves::matrix) {
      for (const std::uint32_t k : model_.matrix.row(i)) {
        const std::uint32_t j = model_.matrix.column[k];
        propose(i, j, model_.matrix.value[k], model_.matrix.at(j, i));
      }
    } else {
      add_built_in(i);
    }
    open_diagonal(i);
    rows.value[*diagonal_] = stay_;
    rows.end_row();
  }

  void add_built_in(std::uint32_t i) {
    const double chance = model_.proposal_chance();
    const bool is_local = model_.moves == Moves::neighbours;
    for (std::uint32_t j = model_.reach_begin(i); j < model_.reach_end(i); ++j) {
      propose(i, j, is_local && j == i ? 0 : chance, chance);
    }
    if (is_local) {
      stay_ += chance * (2 * model_.width + 1 - (model_.reach_end(i) - model_.reach_begin(i)));
    }
  }

  void propose(std::uint32_t i, std::uint32_t j, double forward, double back) {
    if (j >= i) {
      open_diagonal(i);
    }
    const double ratio = std::exp(model_.log_target[j] - model_.log_target[i]);
    const double move = j == i || back == 0 ? 0 : std::min(forward, back * ratio);
    stay_ += forward - move;
    if (move > 0) {
      rows.add(j, move);
    }
  }

  void open_diagonal(std::uint32_t i) {
    if (!diagonal_) {
      diagonal_ = rows.entries();
      rows.add(i, 0);
    }
  }

  const ChainModel& model_;
  double stay_ = 0;
  std::optional<std::size_t> diagonal_;
};

/// Returns log2 of the target. A fall by 2^64 is never accepted, so where the range would overflow
/// the kernels' exponents, all larger gaps between weights are closed to that.
std::vector<double> binary_logs(std::vector<double> logs) {
  std::vector<std::uint32_t> possible;
  double lowest = 0;
  for (std::uint32_t i = 0; i < logs.size(); ++i) {
    if (!std::isinf(logs[i])) {
      logs[i] = std::max(logs[i], -1e308) * std::numbers::log2e;
      lowest = std::min(lowest, logs[i]);
      possible.push_back(i);
    }
  }
  if (lowest < -0x1p30) {
    std::ranges::sort(possible, std::greater(), [&](std::uint32_t i) { return logs[i]; });
    double above = 0;
    double level = 0;
    for (const std::uint32_t i : possible) {
      level -= std::min(std::exchange(above, logs[i]) - logs[i], 64.0);
      logs[i] = level;
    }
  }
  return logs;
}

bool is_evenly_spaced(const std::vector<double>& values, double spacing) {
  return std::ranges::all_of(std::views::iota(0UL, values.size()), [&](std::size_t i) {
    return std::abs(values[0] + static_cast<double>(i) * spacing - values[i]) <=
           1e-6 * std::abs(spacing);
  });
}

}  // namespace

ChainTables::ChainTables(const ChainModel& model, const ChainEnsemble& ensemble,
                         kernels::StreamKey key)
    : plan_{.key = key,
            .states = model.size(),
            .warmup = ensemble.warmup,
            .steps = ensemble.steps,
            .counts_moves = model.is_metropolis()},
      times_(ensemble.times),
      start_(start_weights(model)),
      start_states_(start_.states.begin(), start_.states.end()) {
  start_states_.resize(start_states_.size() + kernels::short_table);
  plan_.times = times_.data();
  plan_.time_count = times_.size();
  plan_.start = start_.view();
  plan_.start_states = start_states_.data();
  if (!uses_table(model, ensemble.method)) {
    build_proposal(model);
  } else {
    const auto table_of = [&](const SparseRows& rows) {
      return model.stop_states.empty() ? AliasTable(rows)
                                       : AliasTable(with_absorbing_states(rows, model.stop_states));
    };
    table_ = model.is_metropolis() ? table_of(MetropolisTable(model).rows) : table_of(model.matrix);
    table_.describe(plan_);
  }
  build_scores(model.states);
}

void ChainTables::build_proposal(const ChainModel& model) {
  weights_.reserve(model.size() + 1);
  for (const double log_weight : binary_logs(model.log_target)) {
    const double exponent = std::isinf(log_weight) ? 0 : std::floor(log_weight);
    weights_.push_back({static_cast<float>(std::exp2(log_weight - exponent)),
                        std::bit_cast<float>(static_cast<std::int32_t>(exponent))});
  }
  weights_.push_back({0, 0});
  plan_.step = kernels::ChainStep::propose;
  plan_.proposal = model.moves == Moves::neighbours
                       ? kernels::ProposalRule{2 * model.width, ~0U, model.width, model.width}
                       : kernels::ProposalRule{model.size(), 0, 0, model.size()};
  plan_.proposal.weights = weights_.data();
}

/// Scores serve only the standard error, so theta is rounded to as many bits as their sums allow.
void ChainTables::build_scores(const States& states) {
  const std::vector<double>& values = states.values;
  const auto step_bits = static_cast<int>(std::bit_width(plan_.steps));
  auto bits = static_cast<int>(std::bit_width(states.size()));
  double unit =
      values.size() > 1 ? (values.back() - values[0]) / static_cast<double>(values.size() - 1) : 0;
  if (!is_evenly_spaced(values, unit)) {
    bits = std::min(score_bits, 63 - step_bits);
    const auto [low, high] = std::ranges::minmax(values);
    unit = std::ldexp(high - low, 1 - bits);
    for (const double value : values) {
      scores_.push_back(std::llround((value - low) / unit));
    }
    scores_.push_back(0);
    plan_.scores = scores_.data();
  }
  plan_.score_shift = std::max(0, bits + step_bits - score_bits);
  theta_per_score_ =
      std::ldexp(std::abs(unit), plan_.score_shift) / static_cast<double>(plan_.steps);
}

}  // namespace tallywalk
