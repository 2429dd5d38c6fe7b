#include "host/kinds/reactions/model/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "host/formula/interval.hpp"
#include "host/numerics/budget.hpp"

namespace tallywalk {
namespace {

constexpr std::size_t most_smooth_pieces = 1 << 14;

bool makes_steps(Op op) {
  constexpr Op steps[] = {Op::less,  Op::less_equal, Op::greater, Op::greater_equal,
                          Op::equal, Op::not_equal,  Op::floor};
  return std::ranges::count(steps, op) > 0;
}

/// Bisects down to neighbouring doubles wherever interval arithmetic cannot rule out a jump.
void add_jumps(const Formula& step, Interval span, std::set<double>& jumps, std::size_t& searches) {
  for (std::vector<Interval> open = {span}; !open.empty() && searches > 0;) {
    if (--searches % 65'536 == 0) {
      check_cancellation();
    }
    const auto [low, high, undefined] = open.back();
    open.pop_back();
    const Interval values = enclose(step, {{low, high}});
    if (values.empty() || (values.low == values.high && !values.maybe_undefined)) {
      continue;
    }
    const double middle = low + (high - low) / 2;
    if (middle > low && middle < high) {
      open.push_back({middle, high});
      open.push_back({low, middle});
    } else if (step({low}) != step({high})) {
      jumps.insert(high);
    }
    if (jumps.size() > max_time_jumps) {
      searches = 0;
    }
  }
}

/// The middles of the pieces that add most to the gap between a factor's bounds, or nothing if
/// that gap is small enough.
std::vector<double> loosest_middles(const Formula& factor, const std::vector<double>& boundaries) {
  std::vector<double> gaps;
  double total_gap = 0;
  double total_size = 0;
  for (std::size_t k = 0; k + 1 < boundaries.size(); ++k) {
    const Interval values = enclose(factor, {{boundaries[k], just_before(boundaries[k + 1])}});
    const double length = boundaries[k + 1] - boundaries[k];
    const double gap = values.empty() ? 0 : (values.high - values.low) * length;
    gaps.push_back(std::isnan(gap) ? HUGE_VAL : gap);
    total_gap += gaps.back();
    total_size += values.empty() ? 0 : std::max(-values.low, values.high) * length;
  }
  std::vector<double> middles;
  if (total_gap <= total_size / 4 && std::isfinite(total_gap)) {
    return middles;
  }
  for (std::size_t k = 0; k < gaps.size(); ++k) {
    if (gaps[k] >= total_gap / static_cast<double>(gaps.size()) * 0.99) {
      middles.push_back(boundaries[k] + (boundaries[k + 1] - boundaries[k]) / 2);
    }
  }
  return middles;
}

}  // namespace

double just_before(double time) {
  return std::nextafter(time, -HUGE_VAL);
}

std::vector<double> sorted_union(std::vector<double> first, std::span<const double> second) {
  first.insert(first.end(), second.begin(), second.end());
  std::ranges::sort(first);
  first.erase(std::unique(first.begin(), first.end()), first.end());
  return first;
}

TimeAnalysis::TimeAnalysis(Graph& graph, std::span<const Expression> roots, int time_slot)
    : graph_(graph) {
  std::set<Expression> factors;
  const auto offer = [&](Expression vertex) {
    if (of(vertex).on_time && !of(vertex).on_others && !vertex->per_row) {
      factors.insert(vertex);
    }
  };
  for (const Expression vertex : graph.below(roots)) {
    const bool is_time = vertex->op == Op::variable && vertex->slot == time_slot;
    TimeDependence own = {is_time, vertex->op == Op::variable && !is_time, is_time};
    for (const Expression argument : vertex->arguments) {
      own.on_time |= of(argument).on_time;
      own.on_others |= of(argument).on_others;
      own.smooth |= of(argument).smooth;
    }
    if (own.smooth && !own.on_others && makes_steps(vertex->op)) {
      own.smooth = false;
      steps_.push_back(vertex);
    }
    dependence_[vertex] = own;
    if (own.on_others) {
      std::ranges::for_each(vertex->arguments, offer);
    }
  }
  std::ranges::for_each(roots, offer);
  factors_.assign(factors.begin(), factors.end());
}

Formula TimeAnalysis::in_time(Expression expression) const {
  return graph_.formula(graph_.rewrite(expression, [&](Expression vertex, const Expressions& now) {
    return vertex->op == Op::variable ? graph_.variable(0) : graph_.like(vertex, now);
  }));
}

/// A step inside a sum over the data counts once for each row.
std::vector<Expression> TimeAnalysis::steps_by_row() const {
  std::set<Expression> steps;
  for (const Expression step : steps_) {
    const std::size_t rows = step->per_row ? graph_.column(step->row_column).size() : 1;
    for (std::size_t row = 0; row < rows; ++row) {
      steps.insert(step->per_row ? graph_.in_row(step, row) : step);
    }
  }
  return {steps.begin(), steps.end()};
}

std::vector<double> TimeAnalysis::jumps(double start, double end, const std::string& key) const {
  std::set<double> jumps;
  std::size_t searches = 150 * max_time_jumps;
  for (const Expression step : steps_by_row()) {
    add_jumps(in_time(step), {start, end}, jumps, searches);
    if (searches == 0) {
      throw InputError(fmt::format("the formulas jump in time more often than the limit of {}, or "
                                   "at moments that cannot be found",
                                   max_time_jumps),
                       key, "shorten times, or write the comparisons with t more simply");
    }
  }
  return {jumps.begin(), jumps.end()};
}

std::vector<double> TimeAnalysis::refined(std::vector<double> boundaries) const {
  const std::size_t most = boundaries.size() + most_smooth_pieces;
  std::vector<Expression> smooth;
  std::ranges::copy_if(factors_, std::back_inserter(smooth),
                       [&](Expression factor) { return of(factor).smooth; });
  for (const Expression factor : smooth) {
    const Formula formula = in_time(factor);
    for (int round = 0; round < 200 && boundaries.size() < most; ++round) {
      const std::size_t before = boundaries.size();
      boundaries = sorted_union(boundaries, loosest_middles(formula, boundaries));
      if (boundaries.size() == before) {
        break;
      }
      check_cancellation();
    }
  }
  // Where the time is combined with other variables first, its own size says little.
  if (std::ranges::any_of(smooth, [](Expression factor) { return factor->op == Op::variable; })) {
    std::vector<double> even;
    for (int k = 1; k < 32; ++k) {
      even.push_back(std::lerp(boundaries.front(), boundaries.back(), k / 32.0));
    }
    boundaries = sorted_union(boundaries, even);
  }
  return boundaries;
}

}  // namespace tallywalk
