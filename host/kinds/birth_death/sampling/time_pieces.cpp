#include "host/kinds/birth_death/sampling/time_pieces.hpp"

#include "host/base/cancellation.hpp"

namespace tallywalk {
namespace {

/// An attempt may make this many pieces, and spend this many interval operations.
constexpr double most_pieces = 1 << 15;
constexpr double most_work = 4e7;
/// Both limits grow with the size of the formulas, because each row of a timetable needs pieces of
/// its own. These are the additions for each interval operation of one evaluation.
constexpr double pieces_per_operation = 1;
constexpr double work_per_operation = 4000;

/// The settings of one attempt to divide time. Lengths are shares of the horizon.
struct Resolution {
  /// Bounds this close, as a share of the upper one, are close enough.
  double slack;
  /// A piece whose rates may or may not be valid is divided down to this length.
  double doubtful_length;
  /// No piece is divided below this length.
  double least_length;
};

/// Each is tried if the one before needs too many pieces or too much work.
constexpr Resolution attempts[] = {{0.02, 0x1p-44, 0},
                                   {0.08, 0x1p-10, 0},
                                   {0.5, 0x1p-6, 0},
                                   {0.5, 0x1p-6, 0x1p-14},
                                   {0.5, 0x1p-6, 0x1p-8}};

class Division {
 public:
  Division(StateRange states, const BoundsGoal& goal, const Resolution& resolution, double size)
      : states_(states),
        goal_(goal),
        resolution_(resolution),
        most_pieces_(most_pieces + pieces_per_operation * size),
        most_work_(most_work + work_per_operation * size) {}

  /// Appends the pieces of `period`: those of its halves, with the two in the middle joined if
  /// they can be. Returns false once it is over its limits.
  bool divide(const RateRanges& wider, TimeInterval period) {
    check_cancellation();
    work_ += wider.cost();
    const RateRanges rates = wider.narrowed(states_, period);
    const double middle = period.from + period.length() / 2;
    if (middle == period.from || middle == period.until || is_acceptable(rates, period)) {
      edges_.push_back(period.until);
      return static_cast<double>(edges_.size()) <= most_pieces_ && work_ <= most_work_;
    }
    if (!divide(rates, {period.from, middle})) {
      return false;
    }
    const std::size_t seam = edges_.size() - 1;
    if (!divide(rates, {middle, period.until})) {
      return false;
    }
    const TimeInterval joined = {edges_[seam - 1], edges_[seam + 1]};
    if (joined.length() < period.length() && is_acceptable(rates, joined)) {
      edges_.erase(edges_.begin() + static_cast<std::ptrdiff_t>(seam));
    }
    return true;
  }

  std::vector<double> edges() && { return std::move(edges_); }

 private:
  /// Tells whether the gap between the bounds costs less than crossing into one more piece would.
  bool is_acceptable(const RateRanges& rates, TimeInterval period) {
    const double share = period.length() / goal_.horizon;
    if (share < resolution_.least_length) {
      return true;
    }
    const std::int64_t probes[] = {
        states_.first, states_.first + (states_.last - states_.first) / 4, states_.last};
    double gap = 0;
    double height = 0;
    for (const std::int64_t n : probes) {
      work_ += rates.cost();
      for (const Interval& rate : rates.over({n, n}, period)) {
        if (rate.high < 0 || rate.low > goal_.highest_rate()) {
          continue;  // Invalid throughout, which any trajectory there will find.
        }
        const bool doubtful = rate.low < 0 || rate.maybe_undefined;
        if (rate.high > goal_.highest_rate() || (doubtful && share > resolution_.doubtful_length)) {
          return false;
        }
        gap += rate.high - std::max(rate.low, 0.0);
        height += rate.high;
      }
    }
    const double misses = gap / std::size(probes) * period.length();
    return misses * goal_.miss_cost <= 1 || gap <= resolution_.slack * height;
  }

  StateRange states_;
  const BoundsGoal& goal_;
  const Resolution& resolution_;
  double most_pieces_;
  double most_work_;
  std::vector<double> edges_ = {0};
  double work_ = 0;
};

}  // namespace

std::vector<double> divide_time(const RateRanges& rates, StateRange states,
                                const BoundsGoal& goal) {
  for (const Resolution& resolution : attempts) {
    if (Division division(states, goal, resolution, rates.cost());
        division.divide(rates, {0, goal.horizon})) {
      return std::move(division).edges();
    }
  }
  return {0, goal.horizon};
}

}  // namespace tallywalk
