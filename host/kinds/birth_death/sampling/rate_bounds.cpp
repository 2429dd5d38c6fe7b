#include "host/kinds/birth_death/sampling/rate_bounds.hpp"

#include <bit>

#include "kernels/birth_death/step/one_lane.hpp"

namespace tallywalk {
namespace {

using kernels::band_cells;
using kernels::candidates_per_round;
using kernels::FloatPair;
using RatePair = std::array<Interval, 2>;

constexpr double infinity = Interval::infinity;

int band_of(std::int64_t state) {
  const auto n = static_cast<std::uint64_t>(std::clamp<std::int64_t>(state, 0, max_population - 1));
  return static_cast<int>(std::bit_width(n / band_cells));
}

/// Returns the states of the cells of a band from `first` to `last`.
StateRange states_of(int band, int first = 0, int last = band_cells - 1) {
  const std::int64_t width = band == 0 ? 1 : std::int64_t{1} << (band - 1);
  const std::int64_t base = band == 0 ? 0 : band_cells * width;
  return {base + first * width, base + (last + 1) * width - 1};
}

StateRange common(StateRange a, StateRange b) {
  return {std::max(a.first, b.first), std::min(a.last, b.last)};
}

/// Fills the table for one band.
class BandFiller {
 public:
  BandFiller(int band, StateRange reach, const BoundsGoal& goal, std::vector<FloatPair>& bounds)
      : band_(band), reach_(reach), goal_(goal), bounds_(bounds) {}

  /// Appends the pieces between `edges`. It halves them to shed a timetable's rows early.
  void fill(const RateRanges& wider, std::span<const double> edges) {
    const TimeInterval period = {edges.front(), edges.back()};
    const RateRanges rates = wider.narrowed(states_of(band_), period);
    if (edges.size() > 2) {
      fill(rates, edges.first(edges.size() / 2 + 1));
      fill(rates, edges.subspan(edges.size() / 2));
      return;
    }
    for (int cell = 0; cell < band_cells; ++cell) {
      const StateRange states = common(states_of(band_, cell, cell), reach_);
      int splits = 64;
      append(states.first <= states.last ? bounded(rates, states, period, splits) : RatePair{});
    }
  }

 private:
  /// Bounds both rates, and halves the states where that gives no finite bound. A pole between two
  /// states, or at one that no trajectory may reach, must not cost the others their bound. A state
  /// whose rate is infinite throughout counts as undefined.
  RatePair bounded(const RateRanges& rates, StateRange states, TimeInterval period,
                   int& splits) const {
    RatePair pair = rates.over(states, period);
    for (Interval& rate : pair) {
      rate = rate.low == infinity ? Interval::undefined() : rate;
    }
    if (std::max(pair[0].high, pair[1].high) <= goal_.highest_rate() ||
        states.first == states.last || --splits < 0) {
      return pair;
    }
    const std::int64_t middle = states.first + (states.last - states.first) / 2;
    const RatePair below = bounded(rates, {states.first, middle}, period, splits);
    const RatePair above = bounded(rates, {middle + 1, states.last}, period, splits);
    return {hull(below[0], above[0]), hull(below[1], above[1])};
  }

  void append(const RatePair& pair) {
    const auto doubtful = [&](const Interval& rate) {
      return rate.maybe_undefined || rate.low < 0 || rate.high > goal_.highest_rate();
    };
    const bool suspect = std::ranges::any_of(pair, doubtful);
    for (const Interval& rate : pair) {
      bounds_.push_back({suspect ? -1 : scaled(rate.low, -1), scaled(rate.high, 1)});
    }
  }

  /// Converts a rate to events per horizon, and moves it to the given side by more than a float's
  /// rounding.
  float scaled(double rate, int side) const {
    if (rate > goal_.highest_rate()) {
      return std::numeric_limits<float>::infinity();
    }
    return static_cast<float>(std::max(rate, 0.0) * goal_.horizon * (1 + side * 0x1p-23));
  }

  int band_;
  StateRange reach_;
  const BoundsGoal& goal_;
  std::vector<FloatPair>& bounds_;
};

/// Sets how far below 0 a band's suspect rates may be and still count as 0. The size of the terms
/// that cancel is judged from the upper bounds of the cell and of the cell below, now and on
/// average over time. A cell spans at least 1/32 of its n, so 128 times those bounds is more than n
/// times the slope.
void allow_for_rounding(std::span<FloatPair> bounds, std::span<const double> edges) {
  const std::size_t pieces = edges.size() - 1;
  for (std::size_t cell = 0; cell < band_cells; ++cell) {
    const auto size_in = [&](std::size_t piece) {
      double size = 0;
      for (std::size_t k = cell == 0 ? 0 : 2 * cell - 2; k < 2 * cell + 2; ++k) {
        const float high = bounds[2 * band_cells * piece + k].second;
        size += std::isfinite(high) ? high : 0;
      }
      return size;
    };
    double usual = 0;
    for (std::size_t piece = 0; piece < pieces; ++piece) {
      usual += size_in(piece) * ((edges[piece + 1] - edges[piece]) / edges.back());
    }
    for (std::size_t piece = 0; piece < pieces; ++piece) {
      if (const auto pair = bounds.subspan(2 * (band_cells * piece + cell), 2); pair[0].first < 0) {
        const double lowest =
            kernels::one_lane::lowest_rounded_zero(128 * (usual + size_in(piece)));
        const auto least = static_cast<float>(lowest - std::numeric_limits<float>::min());
        pair[0].first = least;
        pair[1].first = least;
      }
    }
  }
}

/// Returns the states between the nearest states of `stop_at` that have all the starts between
/// them.
StateRange reach_of(const Process& process, StateRange starts) {
  StateRange reach = {0, max_population};
  for (const std::int64_t stop : process.stop_at()) {
    reach.first = stop <= starts.first ? std::max(reach.first, stop + 1) : reach.first;
    reach.last = stop >= starts.last ? std::min(reach.last, stop - 1) : reach.last;
  }
  return reach;
}

}  // namespace

void BoundsTable::add_band(int band, const RateRanges& rates, StateRange reach,
                           const BoundsGoal& goal) {
  const StateRange states = common(states_of(band), reach);
  const std::vector<double> edges =
      states.first <= states.last ? divide_time(rates, states, goal) : std::vector{0, goal.horizon};
  BandFiller(band, reach, goal, bounds_).fill(rates, edges);
  allow_for_rounding(std::span(bounds_).subspan(2 * band_cells * ends_.size()), edges);
  first_pieces_[band] = static_cast<int>(ends_.size());
  ends_.insert(ends_.end(), edges.begin() + 1, edges.end());
  ends_.back() = infinity;
  links_.resize(2 * ends_.size());
}

void BoundsTable::link(int from_band, int to_band) {
  int target = first_pieces_[to_band];
  double beginning = 0;
  int piece = first_pieces_[from_band];
  while (beginning < infinity) {
    while (ends_[target] <= beginning) {
      ++target;
    }
    links_[2 * piece + (to_band > from_band ? 1 : 0)] = target;
    beginning = ends_[piece++];
  }
}

void BoundsTable::cover(StateRange states, const RateRanges& rates, StateRange reach,
                        const BoundsGoal& goal) {
  const int lowest = band_of(states.first - candidates_per_round);
  const int highest = band_of(states.last + candidates_per_round);
  if (ends_.empty()) {
    lowest_band_ = lowest;
    highest_band_ = lowest;
    add_band(lowest, rates, reach, goal);
  }
  const auto extend = [&](int& outermost, int next) {
    add_band(next, rates, reach, goal);
    link(outermost, next);
    link(next, outermost);
    outermost = next;
  };
  while (lowest_band_ > lowest) {
    extend(lowest_band_, lowest_band_ - 1);
  }
  while (highest_band_ < highest) {
    extend(highest_band_, highest_band_ + 1);
  }
}

kernels::BoundsView BoundsTable::view() const {
  const std::int64_t low =
      lowest_band_ == 0 ? 0 : states_of(lowest_band_).first + candidates_per_round;
  return {.bounds = bounds_.data(),
          .ends = ends_.data(),
          .links = links_.data(),
          .first_pieces = first_pieces_.data(),
          .pieces = static_cast<int>(ends_.size()),
          .time_unit = time_unit_,
          .low = static_cast<double>(low),
          .high = static_cast<double>(states_of(highest_band_).last - candidates_per_round)};
}

RateBounds::RateBounds(const Process& process, StateRange starts, const BoundsGoal& goal)
    : rates_(process), reach_(reach_of(process, starts)), goal_(goal) {
  auto table = std::make_shared<BoundsTable>(goal.horizon);
  table->cover(starts, rates_, reach_, goal_);
  table_ = std::move(table);
}

std::shared_ptr<const BoundsTable> RateBounds::covering(std::int64_t state) const {
  const std::lock_guard lock(mutex_);
  const auto n = static_cast<double>(state);
  if (const kernels::BoundsView view = table_->view(); n < view.low || n > view.high) {
    auto wider = std::make_shared<BoundsTable>(*table_);
    wider->cover({state, state}, rates_, reach_, goal_);
    table_ = std::move(wider);
  }
  return table_;
}

}  // namespace tallywalk
