#include "host/lower/time_pieces.hpp"

#include "host/base/heartbeat.hpp"

namespace tallywalk {
namespace {

constexpr std::size_t most_pieces = 1 << 15;
/// In interval operations, for each attempt.
constexpr double most_work = 4e7;

/// How finely one attempt divides. Lengths are shares of the horizon.
struct Fineness {
  /// Bounds this close, as a share of the upper one, are close enough.
  double slack;
  /// A piece whose rates may or may not be valid is divided down to this length.
  double doubtful_length;
  /// No piece is divided below this length.
  double least_length;
};

/// Each is tried if the one before needs too many pieces or too much work.
constexpr Fineness attempts[] = {{0.02, 0x1p-44, 0},
                                 {0.08, 0x1p-10, 0},
                                 {0.5, 0x1p-6, 0},
                                 {0.5, 0x1p-6, 0x1p-14},
                                 {0.5, 0x1p-6, 0x1p-8}};

class Division {
 public:
  Division(StateRange states, const BoundsGoal& goal, const Fineness& fineness)
      : states_(states), goal_(goal), fineness_(fineness) {}

  /// Appends the pieces of `spell`: those of its halves, with the two in the middle joined if
  /// they can be. Returns false once it is over its limits.
  bool divide(const RateRanges& wider, Spell spell) {
    heartbeat();
    work_ += wider.cost();
    const RateRanges rates = wider.narrowed(states_, spell);
    const double middle = spell.from + spell.length() / 2;
    if (middle == spell.from || middle == spell.until || will_do(rates, spell)) {
      edges_.push_back(spell.until);
      return edges_.size() <= most_pieces && work_ <= most_work;
    }
    if (!divide(rates, {spell.from, middle})) {
      return false;
    }
    const std::size_t seam = edges_.size() - 1;
    if (!divide(rates, {middle, spell.until})) {
      return false;
    }
    const Spell joined = {edges_[seam - 1], edges_[seam + 1]};
    if (joined.length() < spell.length() && will_do(rates, joined)) {
      edges_.erase(edges_.begin() + static_cast<std::ptrdiff_t>(seam));
    }
    return true;
  }

  std::vector<double> edges() && { return std::move(edges_); }

 private:
  /// Whether the gap between the bounds costs less than crossing into one more piece would.
  bool will_do(const RateRanges& rates, Spell spell) {
    const double share = spell.length() / goal_.horizon;
    if (share < fineness_.least_length) {
      return true;
    }
    const std::int64_t probes[] = {
        states_.first, states_.first + (states_.last - states_.first) / 4, states_.last};
    double gap = 0;
    double height = 0;
    for (const std::int64_t n : probes) {
      work_ += rates.cost();
      for (const Interval& rate : rates.over({n, n}, spell)) {
        if (rate.high < 0 || rate.low > goal_.highest_rate()) {
          continue;  // Invalid throughout, which any trajectory there will find.
        }
        const bool doubtful = rate.low < 0 || rate.maybe_undefined;
        if (rate.high > goal_.highest_rate() || (doubtful && share > fineness_.doubtful_length)) {
          return false;
        }
        gap += rate.high - std::max(rate.low, 0.0);
        height += rate.high;
      }
    }
    const double questions = gap / std::size(probes) * spell.length();
    return questions * goal_.question_cost <= 1 || gap <= fineness_.slack * height;
  }

  StateRange states_;
  const BoundsGoal& goal_;
  const Fineness& fineness_;
  std::vector<double> edges_ = {0};
  double work_ = 0;
};

}  // namespace

std::vector<double> divide_time(const RateRanges& rates, StateRange states,
                                const BoundsGoal& goal) {
  for (const Fineness& fineness : attempts) {
    if (Division division(states, goal, fineness); division.divide(rates, {0, goal.horizon})) {
      return std::move(division).edges();
    }
  }
  return {0, goal.horizon};
}

}  // namespace tallywalk
