#include "host/kinds/birth_death/reference/rate_table.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <span>

#include "host/formula/evaluate.hpp"

namespace tallywalk {
namespace {

/// Evaluates a formula for many states at once. What does not depend on n is computed once.
struct Columns {
  struct Value {
    double same = 0;
    /// The value in each state. It is empty if every state has the `same` value.
    std::vector<double> each = {};

    double operator[](std::size_t k) const { return each.empty() ? same : each[k]; }
  };
  std::int64_t first;
  std::size_t count;
  double time;

  static Value constant(double value) { return {value}; }

  Value variable(int slot) const {
    if (slot == RateFunction::time_slot) {
      return {time};
    }
    Value states{0, std::vector<double>(count)};
    std::ranges::generate(states.each, [n = first]() mutable { return static_cast<double>(n++); });
    return states;
  }

  template <class Function>
  Value for_each(Function function) const {
    Value result{0, std::vector<double>(count)};
    for (std::size_t k = 0; k < count; ++k) {
      result.each[k] = function(k);
    }
    return result;
  }

  Value apply(Op op, const Value& a, const Value& b, const Value& c) const {
    const auto scalar = operation(op).apply;
    if (a.each.empty() && b.each.empty() && c.each.empty()) {
      return {scalar(a.same, b.same, c.same)};
    }
    // The commonest operations are spelt out, so that their loops are vectorised.
    switch (op) {
      case Op::add:
        return for_each([&](std::size_t k) { return a[k] + b[k]; });
      case Op::subtract:
        return for_each([&](std::size_t k) { return a[k] - b[k]; });
      case Op::multiply:
        return for_each([&](std::size_t k) { return a[k] * b[k]; });
      case Op::divide:
        return for_each([&](std::size_t k) { return a[k] / b[k]; });
      case Op::max:
        return for_each(
            [&](std::size_t k) { return a[k] > b[k] || std::isnan(a[k]) ? a[k] : b[k]; });
      default:
        return for_each([&](std::size_t k) { return scalar(a[k], b[k], c[k]); });
    }
  }
};

/// This many states are few enough for the values of a formula's nodes to stay in the cache.
constexpr std::size_t batch = 512;

std::vector<double> column(const RateFunction& rate, std::int64_t first, std::size_t count,
                           double time) {
  std::vector<double> rates(count);
  for (std::size_t begin = 0; begin < count; begin += batch) {
    const Columns states{first + static_cast<std::int64_t>(begin), std::min(batch, count - begin),
                         time};
    // A list, a function, and a root that rounding made negative are left to the rate itself.
    const auto values = rate.formula() ? evaluate(*rate.formula(), states) : Columns::Value{-1};
    for (std::size_t k = 0; k < states.count; ++k) {
      rates[begin + k] = values[k] < 0 ? rate(states.first + k, time) : values[k];
    }
  }
  return rates;
}

}  // namespace

RateTable RateTable::slice(std::int64_t low, std::int64_t high) const {
  assert(covers(low, high));
  const auto part = [&](const std::vector<double>& rates) {
    return std::vector(rates.begin() + (low - first), rates.begin() + (high + 1 - first));
  };
  return {
      low, part(birth), part(death),
      std::vector(std::ranges::lower_bound(invalid, low), std::ranges::upper_bound(invalid, high))};
}

void RateTable::close_open_ends() {
  if (death.front() > 0) {
    close(first);
  }
  if (birth.back() > 0) {
    close(last());
  }
}

RateTable tabulate(const Process& process, std::int64_t low, std::int64_t high, double time) {
  const auto count = static_cast<std::size_t>(high - low + 1);
  RateTable table{low, column(process.birth(), low, count, time),
                  column(process.death(), low, count, time)};
  if (low == 0) {
    table.death[0] = 0;
  }
  for (const std::int64_t stop : process.stop_at()) {
    if (table.covers(stop, stop)) {
      table.close(stop);
    }
  }
  for (std::int64_t state = low; state <= high; ++state) {
    if (!table.at(state).valid()) {
      table.invalid.push_back(state);
      table.close(state);
    }
  }
  return table;
}

double tabulation_cost(const Process& process, std::int64_t states) {
  constexpr double per_call = 20;
  double cost = 0;
  for (const Formula* formula : {process.birth().formula(), process.death().formula()}) {
    if (formula == nullptr) {
      cost += per_call * static_cast<double>(states);
      continue;
    }
    std::vector<bool> has_state;
    for (const Node& node : formula->nodes()) {
      const auto arguments = std::span(node.arguments).first(operation(node.op).arity);
      has_state.push_back((node.op == Op::variable && node.slot == RateFunction::state_slot) ||
                          std::ranges::any_of(arguments, [&](int k) { return has_state[k]; }));
      const auto rows = static_cast<double>(node.per_row ? formula->data()->rows() : 1);
      const auto each = static_cast<double>(has_state.back() ? 2 * states : states / 16);
      cost += rows * (per_call + each);
    }
  }
  return cost;
}

RateTable RateCache::slice(std::int64_t low, std::int64_t high) {
  if (!table_.covers(low, high)) {
    const std::int64_t spare = (high - low) / 4 + 16;
    table_ = tabulate(*process_, std::max<std::int64_t>(low - spare, 0), high + spare);
  }
  return table_.slice(low, high);
}

}  // namespace tallywalk
