#include "host/kinds/birth_death/reference/long_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "host/kinds/birth_death/reference/passage.hpp"
#include "host/kinds/birth_death/reference/quasi_stationary.hpp"

namespace tallywalk {
namespace {

/// Returns the closed classes. Each runs from a state without deaths to the next without births, or
/// on past the table.
std::vector<ClosedClass> closed_classes(const RateTable& rates) {
  std::vector<ClosedClass> classes;
  std::int64_t low = -1;
  for (std::int64_t state = rates.first; state <= rates.last(); ++state) {
    low = rates.at(state).death == 0 ? state : low;
    if (low >= 0 && (rates.at(state).birth == 0 || state == rates.last())) {
      classes.push_back({std::exchange(low, -1), state});
    }
  }
  return classes;
}

/// Returns the stationary law of a class by detailed balance, times its share of `whole`. The mass
/// above the table is the flow into it times the time spent there.
Piece class_law(const ReachableSet& reach, const ClosedClass& closed, ExtendedDouble whole) {
  const RateTable& rates = reach.rates;
  std::vector<ExtendedDouble> weights = {1};
  for (std::int64_t state = closed.low; state < closed.high; ++state) {
    weights.push_back(weights.back() * rates.at(state).birth / rates.at(state + 1).death);
  }
  const ExtendedDouble above = weights.back() * rates.at(closed.high).birth * reach.return_time;
  const ExtendedDouble factor =
      closed.chance / whole / std::accumulate(weights.begin(), weights.end(), above);
  Piece law{closed.low};
  for (const ExtendedDouble weight : weights) {
    law.p.push_back(static_cast<double>(weight * factor));
  }
  return law;
}

Law to_law(Pieces pieces) {
  for (Piece& piece : pieces) {
    piece.trim(1e-18);
  }
  return binned(pieces, max_law_entries(1));
}

/// Returns the law given that the process ends in one of these classes.
Law mixture(const ReachableSet& reach, const std::vector<ClosedClass>& classes) {
  ExtendedDouble whole = 0;
  for (const ClosedClass& closed : classes) {
    whole = whole + closed.chance;
  }
  Pieces pieces;
  for (const ClosedClass& closed : classes) {
    pieces.push_back(class_law(reach, closed, whole));
  }
  return to_law(std::move(pieces));
}

/// Returns the total variation distance, on the wider of the two laws' bins.
double total_variation(const Law& one, const Law& other) {
  if (one.values.empty()) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  if (one.width != other.width) {
    const std::int64_t width = std::max(one.width, other.width);
    return total_variation(coarsened(one, width), coarsened(other, width));
  }
  double excess = 0;
  for (std::int64_t state = one.first; state <= one.last(); state += one.width) {
    excess += std::max(0.0, one.at(state) - other.at(state));
  }
  return std::min(excess, 1.0);
}

/// Returns why the law has no limit, or nothing if it has one. `top` tells whether the process may
/// end in a class that goes on past the table.
std::string reason_for_no_limit(const ReachableSet& reach, bool top) {
  if (reach.open() && reach.escape > 0) {
    return "the population may grow without bound";
  }
  if (reach.open() && top && std::isinf(reach.return_time)) {
    return "the population always comes back, but spreads ever wider";
  }
  return {};
}

void add_stationary(const ReachableSet& reach, const std::vector<ClosedClass>& classes,
                    BirthDeathExact& exact) {
  const Law& law = exact.stationary.emplace(mixture(reach, classes));
  for (const Law& then : exact.distribution) {
    exact.distance.push_back(total_variation(then, law));
  }
  if (const double missing = 1 - std::reduce(law.values.begin(), law.values.end());
      missing > 1e-10) {
    exact.notes.push_back(
        fmt::format("The stationary law has a heavy tail: {:.2g} of it lies above "
                    "n = {}, and is not listed.",
                    missing, reach.rates.last()));
  }
}

/// Adds the quasi-stationary law, or returns the reason why there is none.
std::string add_quasi_stationary(const Process& process, const ReachableSet& reach,
                                 const Pieces& start, std::vector<ClosedClass> classes,
                                 BirthDeathExact& exact) {
  const auto absorbs = [](const ClosedClass& closed) { return closed.low == closed.high; };
  if (std::ranges::none_of(classes, absorbs)) {
    return "the process is never absorbed";
  }
  if (std::ranges::all_of(classes, [&](const ClosedClass& closed) {
        return absorbs(closed) && closed.time.is_zero();
      })) {
    return "the process is absorbed from the start";
  }
  std::erase_if(classes, absorbs);
  if (!classes.empty()) {
    exact.quasi_stationary = mixture(reach, classes);
    return {};
  }
  if (reach.open() && std::isinf(reach.return_time)) {
    return "the survivors spread ever wider";
  }
  auto [law, change] = quasi_stationary_law(process, reach, start);
  if (change > 1e-3) {
    return "the law of the survivors does not settle within a million states";
  }
  if (change > settled_change) {
    exact.notes.push_back(fmt::format(
        "The quasi-stationary law settles slowly, and its total error is about {:.1g}.", change));
  }
  exact.quasi_stationary = to_law({std::move(law)});
  return {};
}

}  // namespace

void add_long_run(const Process& process, const Pieces& start, BirthDeathExact& exact) {
  const ReachableSet reach = find_reachable_set(process, start);
  if (!reach.obstacle.empty()) {
    exact.notes.push_back(fmt::format(
        "The stationary and quasi-stationary laws are not computed: {}.", reach.obstacle));
    return;
  }
  std::vector<ClosedClass> classes = closed_classes(reach.rates);
  find_arrivals(reach, start, classes);
  std::erase_if(classes, [](const ClosedClass& closed) { return closed.chance.is_zero(); });
  const bool top = !classes.empty() && classes.back().high == reach.rates.last();
  if (const std::string reason = reason_for_no_limit(reach, top); !reason.empty()) {
    exact.notes.push_back(
        fmt::format("There is no stationary law and no quasi-stationary law: {}.", reason));
    return;
  }
  add_stationary(reach, classes, exact);
  const std::string reason = add_quasi_stationary(process, reach, start, classes, exact);
  if (!reason.empty()) {
    exact.notes.push_back(fmt::format("There is no quasi-stationary law: {}.", reason));
  }
}

}  // namespace tallywalk
