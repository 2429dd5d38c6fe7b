#include "host/kinds/birth_death/sampling/rate_window.hpp"

#include <algorithm>
#include <cassert>

namespace tallywalk {
namespace {

/// Tells whether a trajectory can leave a state upwards (+1) or downwards (-1).
bool leads(const FloatRates::State& state, int direction) {
  return (direction > 0 ? state.rates.first : state.rates.second) > 0;
}

}  // namespace

RateWindow::RateWindow(const EventTables& tables, std::int32_t centre) : tables_(&tables) {
  reset(centre, first_half_width, first_half_width);
}

FloatRates::State RateWindow::at(std::int64_t state) const {
  return tables_->rates().at(tables_->origin() + state);
}

void RateWindow::reset(std::int32_t centre, std::int64_t below, std::int64_t above) {
  const FloatRates::State middle = at(centre);
  assert(middle.valid);
  centre_ = low_ = high_ = centre;
  table_.assign(2 * margin + 1, {});
  table_[margin] = middle.rates;
  on_polynomial_ = middle.on_polynomial && tables_->origin() == 0;
  extend(-1, 0, below);
  extend(+1, 0, above);
}

/// Adds up to `wanted` states on one side. Past the first `needed`, it stops where a trajectory
/// cannot go on.
void RateWindow::extend(int direction, std::int64_t needed, std::int64_t wanted) {
  std::int32_t& edge = direction > 0 ? high_ : low_;
  std::vector<kernels::FloatPair> added;
  FloatRates::State last = at(edge);
  while (std::ssize(added) < wanted && std::abs(edge + direction) < farthest_offset &&
         (std::ssize(added) < needed || leads(last, direction))) {
    const FloatRates::State next = at(edge + direction);
    if (!next.valid) {
      break;
    }
    added.push_back(next.rates);
    on_polynomial_ &= next.on_polynomial;
    edge += direction;
    last = next;
  }
  bool reachable = true;
  for (int step = 1; step <= margin; ++step) {
    reachable &= leads(last, direction);
    last = at(edge + step * direction);
    added.push_back(last.rates);
    on_polynomial_ &= last.on_polynomial || !reachable;
  }
  if (direction > 0) {
    table_.resize(table_.size() - margin);
    table_.insert(table_.end(), added.begin(), added.end());
  } else {
    table_.erase(table_.begin(), table_.begin() + margin);
    table_.insert(table_.begin(), added.rbegin(), added.rend());
  }
}

bool RateWindow::widen_to(std::int32_t state, std::int64_t extra) {
  const std::int64_t size = this->size();
  const std::int64_t gap = std::max(std::int64_t{state} - high_, std::int64_t{low_} - state);
  if (gap > 0 && size + gap <= most_states) {
    extend(state > high_ ? +1 : -1, gap, std::min(gap + size / 2 + extra, most_states - size));
  }
  return holds(state);
}

void RateWindow::grow() {
  const std::int64_t added = std::min<std::int64_t>(size(), (most_states - size()) / 2);
  extend(-1, 0, added);
  extend(+1, 0, added);
}

void RateWindow::move_to(std::int32_t state) {
  const std::int64_t size = this->size();
  const std::int64_t ahead = std::max(first_half_width, size / 8 * 7);
  const std::int64_t behind = std::max(first_half_width, size / 16);
  if (state > high_ && state <= high_ + size) {
    reset(state, behind, ahead);
  } else if (state < low_ && state >= low_ - size) {
    reset(state, ahead, behind);
  } else {
    reset(state, first_half_width, first_half_width);
  }
}

kernels::EventWindow RateWindow::view() const {
  kernels::EventPlan plan = tables_->plan();
  plan.low = low_;
  plan.high = high_;
  // A block of events can end outside the window, and be observed there.
  const kernels::ObservedStates observed = {
      plan.observations, std::int64_t{low_} - kernels::events_per_block,
      std::int64_t{high_} + kernels::events_per_block, centre_};
  return {plan, observed, cpu_rates(), table_, first()};
}

kernels::CpuRates RateWindow::cpu_rates() const {
  if (!on_polynomial_) {
    return kernels::TabledRates{table_.data(), first()};
  }
  const kernels::QuadraticRates& rates = tables_->rates().polynomial();
  if (rates.birth.second_slope == 0 && rates.death.second_slope == 0) {
    return kernels::LineRates{rates};
  }
  return rates;
}

}  // namespace tallywalk
