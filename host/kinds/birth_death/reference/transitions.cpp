#include "host/kinds/birth_death/reference/transitions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "host/kinds/birth_death/reference/finite_state_projection.hpp"
#include "host/kinds/birth_death/reference/linear_law.hpp"
#include "host/kinds/birth_death/reference/uniformised.hpp"
#include "host/numerics/extended_double.hpp"

namespace tallywalk {
namespace {

constexpr double never = -std::numeric_limits<double>::infinity();
/// Above this cost of uniformisation, the forward equation is tried first.
constexpr double costly = 3e7;

/// Returns the log of a bound on the chance of coming from the state `edge` to the target in time.
/// Each state m on the way must be left towards the target, and by reversibility the chance of
/// being in m is never more than pi(m)/pi(edge).
double log_return_chance(const RateTable& rates, std::int64_t edge, const Transition& transition) {
  const std::int64_t inwards = edge < transition.to ? 1 : -1;
  const std::vector<double>& towards = inwards > 0 ? rates.birth : rates.death;
  const std::vector<double>& away = inwards > 0 ? rates.death : rates.birth;
  ExtendedDouble crossings = ExtendedDouble(transition.time) * towards[edge - rates.first];
  ExtendedDouble least = std::min(crossings, ExtendedDouble(1));
  for (std::int64_t m = edge + inwards; m != transition.to && away[m - rates.first] > 0;
       m += inwards) {
    crossings = crossings * towards[m - rates.first] / away[m - rates.first];
    least = std::min(least, crossings);
  }
  return log(least);
}

}  // namespace

std::optional<LinearRates> closed_form_rates(const Process& process) {
  const auto linear = process.linear();
  const auto absorbs_anyway = [&](std::int64_t state) { return state == 0 && linear->a == 0; };
  return linear && std::ranges::all_of(process.stop_at(), absorbs_anyway) ? linear : std::nullopt;
}

TransitionSolver::TransitionSolver(const Process& process, double tolerance, double operations)
    : process_(process),
      linear_(closed_form_rates(process)),
      cache_(process),
      tolerance_(tolerance),
      budget_(
          operations,
          RunError(fmt::format("the transitions would cost more than {:g} operations", operations),
                   "transitions",
                   "the cost is the largest rate times the time times the states spanned")) {}

double TransitionSolver::log_p(const Transition& transition) {
  return log_p(transition, never, budget_);
}

double TransitionSolver::log_p(const Transition& transition, double floor, Budget& budget) {
  const auto [from, to, time] = transition;
  if (linear_) {
    budget.spend(200 * std::sqrt(std::min<double>(std::min(from, to), 2e5)));
    return LinearLaw(*linear_, time).log_transition(from, to);
  }
  if (time == 0) {
    return from == to ? 0 : never;
  }
  if (!process_.depends_on_time()) {
    return is_reachable(transition, budget) ? on_growing_window(transition, floor, budget) : never;
  }
  if (const auto found = by_forward_equation(transition, max_operations / 3, budget)) {
    return *found;
  }
  throw RunError(fmt::format("the transition from {} to {} is too rare, or too costly, to compute "
                             "to 8 digits for rates that depend on t",
                             from, to),
                 "transitions",
                 "read it from the law instead: give its start and time to the study");
}

bool TransitionSolver::is_reachable(const Transition& transition, const Budget& budget) {
  const auto [from, to, time] = transition;
  const auto distance = static_cast<double>(std::abs(to - from));
  budget.require(distance * distance);
  const RateTable rates = cache_.slice(std::min(from, to), std::max(from, to));
  for (std::int64_t state = from;; state += to > from ? 1 : -1) {
    if (std::ranges::binary_search(rates.invalid, state)) {
      process_.refuse(state);
    }
    if (state == to || (to > from ? rates.at(state).birth : rates.at(state).death) == 0) {
      return state == to;
    }
  }
}

/// Returns the rates of the transition's states, with margins that end early where the process
/// cannot go on.
RateTable TransitionSolver::window(const Transition& transition, std::int64_t below,
                                   std::int64_t above, const Budget& budget) {
  std::int64_t low = std::min(transition.from, transition.to);
  std::int64_t high = std::max(transition.from, transition.to);
  const std::int64_t lowest = std::max<std::int64_t>(low - below, 0);
  // A window is crossed at one state a jump, so its cost is at least of the order of its square.
  budget.require(std::pow(static_cast<double>(high + above - lowest), 2) / 256);
  const RateTable rates = cache_.slice(lowest, high + above);
  while (low > rates.first && rates.at(low).death > 0) {
    --low;
  }
  while (high < rates.last() && rates.at(high).birth > 0) {
    ++high;
  }
  return rates.slice(low, high);
}

// The ends of the window absorb. What that leaves out is the mass absorbed, times its chance of
// having come back to the target.
double TransitionSolver::on_growing_window(const Transition& transition, double floor,
                                           Budget& budget) {
  const std::int64_t larger = std::max(transition.from, transition.to);
  const Rates there = cache_.slice(larger, larger).at(larger);
  const double variance =
      std::min((there.birth + there.death) * transition.time, 8 * static_cast<double>(larger + 16));
  auto below = static_cast<std::int64_t>(8 + std::sqrt(-2 * std::log(tolerance_) * variance));
  std::int64_t above = below + below / 4;
  for (bool tried_forward = false;;) {
    const RateTable rates = window(transition, below, above, budget);
    RateTable closed = rates;
    const bool open_below = rates.death.front() > 0;
    const bool open_above = rates.birth.back() > 0;
    closed.close_open_ends();
    const double cost = uniformisation_cost(closed, transition.time);
    if (cost == 0) {
      return transition.from == transition.to ? 0 : never;
    }
    if (cost > costly && !std::exchange(tried_forward, true)) {
      if (const auto found = by_forward_equation(transition, cost / 4, budget)) {
        return *found;
      }
    }
    const LogProbabilities found = uniformise(closed, transition, floor, budget);
    const auto holds = [&](std::int64_t edge, bool open, double log_mass) {
      if (log_mass > std::log(negligible_mass) && std::ranges::binary_search(rates.invalid, edge)) {
        process_.refuse(edge);
      }
      return !open || log_mass + log_return_chance(rates, edge, transition) <
                          std::max(found.target + std::log(tolerance_), floor - 30);
    };
    const bool low_holds = holds(rates.first, open_below, found.lowest);
    const bool high_holds = holds(rates.last(), open_above, found.highest);
    if (low_holds && high_holds) {
      return std::min(found.target, 0.0);
    }
    below *= low_holds ? 1 : 2;
    above *= high_holds ? 1 : 2;
  }
}

/// Returns nothing if the forward equation costs more than `operations`, or is too inexact.
std::optional<double> TransitionSolver::by_forward_equation(const Transition& transition,
                                                            double operations, Budget& budget) {
  const double allowed = std::min(operations, budget.left() / 3);
  Budget part(allowed, RunError(""));
  std::vector<Piece> parts;
  double error = 1;
  try {
    error = FiniteStateProjection(process_, {transition.from, {1}}, transition.time, part)
                .law_at(transition.time, parts);
  } catch (const RunError&) {
    parts.clear();
  }
  budget.spend(2 * (allowed - part.left()));
  const double p = std::min(1.0, mass_at(joined(std::move(parts)), transition.to));
  return error <= 10 * tolerance_ * p ? std::optional(std::log(p)) : std::nullopt;
}

}  // namespace tallywalk
