#include "host/kinds/birth_death/reference/reachable_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "host/formula/interval.hpp"
#include "host/numerics/extended_double.hpp"

namespace tallywalk {
namespace {

/// A tail that falls like a power is followed this far, and its rest added in closed form.
constexpr std::int64_t power_tail_states = 1 << 20;

ReachableSet blocked(std::string obstacle) {
  return {.obstacle = std::move(obstacle)};
}

ReachableSet too_wide() {
  return blocked(fmt::format("it depends on more than {} states", ReachableSet::max_states));
}

ReachableSet invalid_at(std::int64_t state) {
  return blocked(fmt::format("the process can reach n = {}, whose rates are not valid", state));
}

/// The sign of birth minus death for large n, and a state from which it holds.
struct Drift {
  int sign = 0;
  std::int64_t from = 0;
};

/// Returns a state after `low` and before `high` whose drift is against `sign`, if the bounds of
/// the rates' formulas lead to one.
std::optional<std::int64_t> hidden_sign_change(const Process& process, std::int64_t low,
                                               std::int64_t high, int sign) {
  const Formula* with = (sign > 0 ? process.birth() : process.death()).formula();
  const Formula* against = (sign > 0 ? process.death() : process.birth()).formula();
  if (with == nullptr || against == nullptr || high - low < 2) {
    return std::nullopt;
  }
  const auto odds_against = [&](const Interval& states) {
    const double least = enclose(*with, {states, {}}).low;
    return least > 0 ? enclose(*against, {states, {}}).high / least : Interval::infinity;
  };
  const std::optional<double> found = highest_by_halving(
      {static_cast<double>(low + 1), static_cast<double>(high - 1)}, 1, odds_against);
  if (found && odds_against(Interval::point(*found)) > 1 + 1e-9) {
    return static_cast<std::int64_t>(*found);
  }
  return std::nullopt;
}

/// Samples the rates at states that grow by a quarter each, and where the drift changes sign
/// between those, so that a distant ceiling is noticed. A list is read whole.
Drift final_drift(const Process& process, std::int64_t start) {
  const bool formulas = process.birth().formula() && process.death().formula();
  const std::int64_t furthest = formulas ? max_population : start + ReachableSet::max_states;
  Drift drift{0, start};
  const bool listed = process.birth().list() || process.death().list();
  for (std::int64_t before = start, planned = start; planned <= furthest;) {
    // The search is made once a gap, or rates that keep turning would never let it end.
    const auto turn =
        hidden_sign_change(process, std::exchange(before, planned), planned, drift.sign);
    const std::int64_t n = turn.value_or(planned);
    planned += turn ? 0 : listed ? 1 : n / 4 + 1;
    const auto [birth, death] = process.rates(n);
    // Far out, rates overflow, and a small difference between them is lost to rounding.
    const bool level = std::abs(birth - death) <= 1e-14 * death;
    if (std::isinf(birth + death) || (level && n > 1e10)) {
      break;
    }
    const bool ends = !(birth > 0) || !(death >= 0);
    const int sign = ends ? -1 : level ? 0 : birth > death ? 1 : -1;
    drift = sign == drift.sign ? drift : Drift{sign, n};
    if (ends) {
      break;
    }
  }
  for (const std::int64_t stop : process.stop_at()) {
    drift.from = stop >= start ? std::max(drift.from, stop) : drift.from;
  }
  return drift;
}

/// Returns the power s for which the product of birth over death goes like n^s.
double power_of_odds(const Rates& rates, std::int64_t n) {
  return static_cast<double>(n) * std::log(rates.birth / rates.death);
}

/// Returns the reachable set, if birth over death goes like 1 + s/n beyond the table. By Gauss's
/// test the process can escape just if s > 1. Given a return, it behaves as one with min(s, 2 - s)
/// in place of s, and with rates like n^r the mean time adds up terms like n^(s - r).
std::optional<ReachableSet> with_power_tail(const Process& process, const RateTable& rates) {
  const std::int64_t n = rates.last() + 1;
  const std::int64_t far = 64 * n;
  const double s = power_of_odds(process.rates(far), far);
  if (!(std::abs(s - power_of_odds(process.rates(n), n)) < 1e-2)) {
    return std::nullopt;
  }
  constexpr double borderline = 1e-4;
  const double r = std::log2(process.rates(far).death / process.rates(far / 2).death);
  const double decay = r - std::min(s, 2 - s) - 1;
  const auto size = static_cast<double>(n);
  return ReachableSet{.rates = rates,
                      .escape = s > 1 + borderline ? (s - 1) / size : 0,
                      .return_time = decay > borderline ? size / (process.rates(n).death * decay)
                                                        : std::numeric_limits<double>::infinity()};
}

/// Searches upwards from the highest start, until births end or the states above no longer count.
class UpwardSearch {
 public:
  UpwardSearch(const Process& process, std::int64_t start)
      : drift_(final_drift(process, start)), state_(start) {}

  bool past_last_sign_change() const { return state_ > drift_.from; }

  /// Returns nothing if the search must go on past the table.
  std::optional<ReachableSet> walk(const RateTable& rates) {
    for (; state_ <= rates.last(); ++state_) {
      const Rates here = rates.at(state_);
      if (here.birth == 0) {
        return at_ceiling(rates);
      }
      const ExtendedDouble against = drift_.sign > 0 ? ExtendedDouble(here.death) / here.birth
                                                     : ExtendedDouble(here.birth) / here.death;
      weight_ = std::min(weight_ * against, ExtendedDouble(1));
      if (past_last_sign_change() && weight_ < 1e-24 &&
          drift_.sign * power_of_odds(here, state_) > 8) {
        return ReachableSet{rates.slice(rates.first, state_), drift_.sign > 0 ? 1.0 : 0.0};
      }
    }
    return std::nullopt;
  }

 private:
  ReachableSet at_ceiling(const RateTable& rates) const {
    if (!std::ranges::binary_search(rates.invalid, state_)) {
      return {rates.slice(rates.first, state_)};
    }
    if (drift_.sign >= 0 || !(weight_ < negligible_mass)) {
      return invalid_at(state_);
    }
    ReachableSet below{rates.slice(rates.first, state_ - 1)};
    below.rates.birth.back() = 0;
    return below;
  }

  Drift drift_;
  std::int64_t state_;
  /// The product of the odds against the final drift, since it was last at its largest.
  ExtendedDouble weight_ = 1;
};

/// Returns the highest state at or below `start` that has no deaths.
std::optional<std::int64_t> floor_below(const Process& process, std::int64_t start) {
  for (std::int64_t high = start, count = 64; start - high < ReachableSet::max_states; count *= 2) {
    const RateTable rates = tabulate(process, std::max<std::int64_t>(high - count, 0), high);
    for (; high >= rates.first; --high) {
      if (rates.at(high).death == 0) {
        return high;
      }
    }
  }
  return std::nullopt;
}

ReachableSet reach_upwards(const Process& process, std::int64_t floor, std::int64_t start) {
  UpwardSearch search(process, start);
  const std::int64_t highest = floor + ReachableSet::max_states - 1;
  for (std::int64_t top = start; top < highest;) {
    top = std::min(highest, top + (top - floor) + 64);
    const RateTable rates = tabulate(process, floor, top);
    std::optional<ReachableSet> found = search.walk(rates);
    if (!found && search.past_last_sign_change() && top >= std::max(power_tail_states, 4 * start)) {
      found = with_power_tail(process, rates);
    }
    if (found) {
      return std::move(*found);
    }
  }
  return too_wide();
}

}  // namespace

ReachableSet find_reachable_set(const Process& process, const Pieces& start) {
  if (process.depends_on_time()) {
    return blocked("the rates depend on t");
  }
  const auto floor = floor_below(process, start.front().first);
  if (!floor) {
    return too_wide();
  }
  ReachableSet reach = reach_upwards(process, *floor, start.back().last());
  const std::vector<std::int64_t>& invalid = reach.rates.invalid;
  return invalid.empty() ? std::move(reach) : invalid_at(invalid.front());
}

}  // namespace tallywalk
