#include "host/kinds/reactions/reference/projection.hpp"

#include <cmath>

#include "host/kinds/reactions/reference/draw_laws.hpp"

namespace tallywalk {
namespace {

/// The probability that may leave the states over the whole run.
constexpr double total_leak = 1e-11;
/// A state with less probability than this is dropped from a step.
constexpr double negligible = 1e-24;
constexpr std::size_t most_stored_numbers = 1 << 26;

struct Jump {
  std::vector<double> sizes;
  double probability;
};

/// Every combination of sizes of a reaction's variable terms, less a tail of 1e-15 in each.
std::vector<Jump> possible_jumps(const ModelReaction& reaction, const NetworkState& state,
                                 Budget& budget) {
  std::vector<Jump> jumps = {{{}, 1}};
  for (const VariableTerm& term : reaction.terms) {
    const Arguments<double> arguments = term.law.values(state);
    const bool is_fixed = term.law.distribution == Distribution::flat;
    const double first = is_fixed ? std::round(arguments[0]) : 0;
    std::vector<Jump> longer;
    for (double size = first, below = 0; below < 1 - 1e-15; ++size) {
      budget.spend(300.0 * static_cast<double>(jumps.size()));
      const double up_to =
          is_fixed ? 1 : distribution_function(term.law.distribution, size, arguments);
      if (!(up_to >= 0) || up_to > 1 || !(size >= 0) ||
          (is_fixed && std::abs(size - arguments[0]) > 1e-3)) {
        throw RunError("the reaction " + reaction.label + " has an invalid coefficient");
      }
      for (std::size_t k = 0; k < jumps.size() && up_to > below; ++k) {
        Jump& jump = longer.emplace_back(jumps[k]);
        jump.sizes.push_back(size);
        jump.probability *= up_to - below;
      }
      below = std::max(below, up_to);
    }
    jumps = std::move(longer);
  }
  return jumps;
}

}  // namespace

std::uint32_t StateProjection::index_of(const NetworkState& state) {
  budget_->spend(100 + 5.0 * static_cast<double>(state.size()));
  const auto [entry, is_new] = indices_.try_emplace(state, states_.size());
  if (is_new) {
    states_.push_back(&entry->first);
    rows_.emplace_back();
    p_.push_back(0);
  }
  if (states_.size() * (state.size() + 16) + 2 * rates_.size() > most_stored_numbers) {
    budget_->require(HUGE_VAL);
  }
  return entry->second;
}

void StateProjection::add(const NetworkState& state, double probability) {
  const std::uint32_t index = index_of(state);
  p_[index] += probability;
}

void StateProjection::add_transitions(int reaction, double rate, const NetworkState& from) {
  NetworkState to;
  for (const Jump& jump : possible_jumps(dynamics_->model().reactions[reaction], from, *budget_)) {
    to = from;
    dynamics_->fire(reaction, jump.sizes, to);
    dynamics_->settle(to);
    targets_.push_back(index_of(to));
    rates_.push_back(rate * jump.probability);
  }
}

/// A state whose rates or jumps are invalid stays on the border.
void StateProjection::expand(std::uint32_t index) {
  const NetworkState& from = *states_[index];
  const int reactions = static_cast<int>(dynamics_->model().reactions.size());
  budget_->spend(20.0 * reactions);
  std::vector<double> rates(reactions);
  double exit_rate = 0;
  for (int reaction = 0; reaction < reactions; ++reaction) {
    exit_rate += rates[reaction] = dynamics_->rate(reaction, from);
  }
  if (!std::isfinite(exit_rate)) {
    return;
  }
  const auto begin = static_cast<std::uint32_t>(rates_.size());
  for (int reaction = 0; reaction < reactions; ++reaction) {
    if (rates[reaction] > 0) {
      add_transitions(reaction, rates[reaction], from);
    }
  }
  rows_[index] = {begin, static_cast<std::uint32_t>(rates_.size()), exit_rate, false};
  fastest_ = std::max(fastest_, exit_rate);
}

/// Expands the border where probability has `arrived`, and goes on along the jumps that are likely
/// to follow. Returns whether any state was expanded.
bool StateProjection::widen(const std::vector<double>& arrived, double tolerance,
                            double remaining) {
  const auto border = static_cast<double>(std::ranges::count(rows_, true, &Row::on_border));
  const double threshold = tolerance / (4 * border);
  std::vector<std::pair<std::uint32_t, double>> layer;
  layer.reserve(arrived.size());
  for (std::uint32_t index = 0; index < arrived.size(); ++index) {
    layer.emplace_back(index, arrived[index]);
  }
  bool widened = false;
  for (int depth = 0; depth < 48; ++depth) {
    for (const auto& [index, weight] : std::exchange(layer, {})) {
      if (!rows_[index].on_border || weight < threshold) {
        continue;
      }
      expand(index);
      const Row row = rows_[index];
      widened |= !row.on_border;
      for (std::uint32_t k = row.begin; k < row.end; ++k) {
        layer.emplace_back(targets_[k], weight * rates_[k] / row.exit_rate);
      }
      budget_->require(static_cast<double>(rates_.size() + size()) * fastest_ * remaining);
    }
  }
  return widened;
}

/// The law after `duration`, as the Poisson mixture of the powers of the uniformised chain.
std::vector<double> StateProjection::uniformised(double duration) {
  const double mean = fastest_ * duration;
  std::vector<double> now = p_;
  std::vector<double> next(size());
  std::vector<double> mixture(size());
  double weight = std::exp(-mean);
  for (double step = 1;; ++step) {
    for (std::size_t index = 0; index < size(); ++index) {
      mixture[index] += weight * now[index];
    }
    weight *= mean / step;
    if (step > mean && weight < 1e-18) {
      return mixture;
    }
    budget_->spend(static_cast<double>(rates_.size() + size()));
    ++steps_;
    for (std::size_t index = 0; index < size(); ++index) {
      if (const double p = std::exchange(now[index], 0); p > negligible) {
        const Row& row = rows_[index];
        const double flow = p / fastest_;
        next[index] += flow * (fastest_ - row.exit_rate);
        for (std::uint32_t k = row.begin; k < row.end; ++k) {
          next[targets_[k]] += flow * rates_[k];
        }
      }
    }
    now.swap(next);
  }
}

void StateProjection::advance(double duration, double remaining) {
  widen(p_, total_leak * 1e-3, remaining);
  while (duration > 0) {
    const double segment = std::min(duration, segment_steps_ / fastest_);
    const double tolerance = total_leak * std::max(segment / dynamics_->model().duration(), 1e-4);
    std::vector<double> after = uniformised(segment);
    double leaked = 0;
    for (std::size_t index = 0; index < size(); ++index) {
      leaked += rows_[index].on_border ? after[index] : 0;
    }
    if (leaked > tolerance) {
      if (!widen(after, tolerance, remaining)) {
        throw RunError("a rate is negative or undefined in a state that the network can reach",
                       "reactions", "write max(0, ...) if the reaction stops there");
      }
      segment_steps_ = std::max(16.0, segment_steps_ / 2);
      continue;
    }
    for (std::size_t index = 0; index < size(); ++index) {
      p_[index] = rows_[index].on_border ? 0 : after[index];
    }
    duration -= segment;
    remaining -= segment;
    segment_steps_ = std::min(600.0, 2 * segment_steps_);
  }
}

}  // namespace tallywalk
