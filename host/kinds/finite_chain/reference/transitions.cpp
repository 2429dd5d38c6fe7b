#include "host/kinds/finite_chain/reference/transitions.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tallywalk {
namespace {

using Moves = ChainModel::Moves;

constexpr std::uint64_t max_formed_entries = 1'100'000;
constexpr std::uint64_t max_acceptance_terms = 1'000'000'000;

double proposal(const ChainModel& model, std::uint32_t i, std::uint32_t j) {
  if (model.moves == Moves::matrix) {
    return model.matrix.at(i, j);
  }
  const bool in_reach = j >= model.reach_begin(i) && j < model.reach_end(i);
  return in_reach && (i != j || model.moves == Moves::any_state) ? model.proposal_chance() : 0;
}

double log_acceptance(const ChainModel& model, std::uint32_t i, std::uint32_t j, double forward) {
  if (forward == 0 || std::isinf(model.log_target[i])) {
    return 0;
  }
  const double back = model.moves == Moves::matrix ? model.matrix.at(j, i) : forward;
  const double log_hastings = back == forward ? 0 : std::log(back / forward);
  return std::min(0.0, model.log_target[j] - model.log_target[i] + log_hastings);
}

/// Calls `visit(j, h_ij)` in order, for each state that can be proposed from i.
template <class Visit>
void for_each_proposal(const ChainModel& model, std::uint32_t i, Visit visit) {
  if (model.moves == Moves::matrix) {
    for (const std::uint32_t k : model.matrix.row(i)) {
      visit(model.matrix.column[k], model.matrix.value[k]);
    }
    return;
  }
  const double chance = model.proposal_chance();
  for (std::uint32_t j = model.reach_begin(i); j < model.reach_end(i); ++j) {
    if (j != i || model.moves == Moves::any_state) {
      visit(j, chance);
    }
  }
}

double chance_past_an_end(const ChainModel& model, std::uint32_t i) {
  const std::uint32_t inside = model.reach_end(i) - model.reach_begin(i) - 1;
  return model.moves == Moves::neighbours ? (2.0 * model.width - inside) * model.proposal_chance()
                                          : 0;
}

/// Estimates the number of moves that a built-in proposal can make.
std::uint64_t proposal_count(const ChainModel& model) {
  const std::uint32_t middle = model.size() / 2;
  return model.moves == Moves::matrix
             ? 0
             : std::uint64_t{model.size()} * (model.reach_end(middle) - model.reach_begin(middle));
}

}  // namespace

double acceptance(const ChainModel& model, std::uint32_t i, std::uint32_t j) {
  return std::exp(log_acceptance(model, i, j, proposal(model, i, j)));
}

SparseRows metropolis_rows(const ChainModel& model, std::uint32_t begin, std::uint32_t end) {
  SparseRows rows;
  for (std::uint32_t i = begin; i < end; ++i) {
    double stay = chance_past_an_end(model, i);
    for_each_proposal(model, i, [&](std::uint32_t j, double forward) {
      const double log_chance = log_acceptance(model, i, j, forward);
      const double move = j == i ? 0 : log_chance == 0 ? forward : forward * std::exp(log_chance);
      stay += forward - move;
      if (j != i && !std::isinf(log_chance)) {
        rows.add(j, move);
      }
    });
    if (stay > 0) {
      const auto first = rows.column.begin() + rows.bounds.back();
      const auto index = std::lower_bound(first, rows.column.end(), i) - rows.column.begin();
      rows.column.insert(rows.column.begin() + index, i);
      rows.value.insert(rows.value.begin() + index, stay);
    }
    rows.end_row();
  }
  return rows;
}

std::vector<double> target_on(const ChainModel& model, std::span<const std::uint32_t> states) {
  const auto log_weight = [&](std::uint32_t i) { return model.log_target[i]; };
  const double top = log_weight(std::ranges::max(states, {}, log_weight));
  std::vector<double> law;
  law.reserve(states.size());
  for (const std::uint32_t i : states) {
    law.push_back(std::exp(log_weight(i) - top));
  }
  const auto total = static_cast<double>(std::accumulate(law.begin(), law.end(), 0.0L));
  for (double& p : law) {
    p /= total;
  }
  return law;
}

Transitions::Transitions(std::shared_ptr<const ChainModel> model) : model_(std::move(model)) {
  if (!model_->is_metropolis()) {
    return;
  }
  std::vector<std::uint32_t> states(size());
  std::iota(states.begin(), states.end(), 0);
  target_ = target_on(*model_, states);
  if (proposal_count(*model_) <= max_formed_entries) {
    metropolis_matrix_ = metropolis_rows(*model_, 0, size());
  }
  if (model_->moves == Moves::any_state) {
    ranking_ = std::move(states);
    std::ranges::stable_sort(ranking_, std::greater(),
                             [&](std::uint32_t i) { return model_->log_target[i]; });
  }
}

const SparseRows* Transitions::matrix() const {
  if (!model_->is_metropolis()) {
    return &model_->matrix;
  }
  return metropolis_matrix_ ? &*metropolis_matrix_ : nullptr;
}

std::optional<double> Transitions::acceptance_rate() const {
  double rate = 0;
  if (model_->moves == Moves::any_state) {
    // The state of rank k is the less probable one of 2k + 1 ordered pairs.
    for (std::uint32_t rank = 0; rank < size(); ++rank) {
      rate += (2.0 * rank + 1) * target_[ranking_[rank]];
    }
    return std::min(rate / size(), 1.0);
  }
  if (proposal_count(*model_) > max_acceptance_terms) {
    return std::nullopt;
  }
  for (std::uint32_t i = 0; i < size(); ++i) {
    for_each_proposal(*model_, i, [&](std::uint32_t j, double forward) {
      const double back = model_->moves == Moves::matrix ? model_->matrix.at(j, i) : forward;
      rate += std::min(target_[i] * forward, target_[j] * back);
    });
  }
  return std::min(rate, 1.0);
}

}  // namespace tallywalk
