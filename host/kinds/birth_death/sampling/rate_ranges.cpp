#include "host/kinds/birth_death/sampling/rate_ranges.hpp"

#include <cassert>

#include "host/formula/idle_rows.hpp"

namespace tallywalk {
namespace {

std::array<Interval, 2> variables_of(StateRange states, TimeInterval period) {
  return {{{static_cast<double>(states.first), static_cast<double>(states.last)},
           {period.from, std::nextafter(period.until, period.from)}}};
}

Interval range_of_list(const std::vector<double>& list, StateRange states) {
  Interval range = Interval::undefined();
  range.maybe_undefined = states.last >= std::ssize(list);
  for (std::int64_t n = states.first; n <= states.last && n < std::ssize(list); ++n) {
    range = hull(range, Interval::point(list[n]));
  }
  return range;
}

std::optional<Formula> formula_of(const RateFunction& rate) {
  return rate.formula() != nullptr ? std::optional(*rate.formula()) : std::nullopt;
}

}  // namespace

RateRanges::RateRanges(const Process& process)
    : process_(&process), formulas_{formula_of(process.birth()), formula_of(process.death())} {}

RateRanges RateRanges::narrowed(StateRange states, TimeInterval period) const {
  RateRanges result = *this;
  for (std::optional<Formula>& formula : result.formulas_) {
    if (formula && formula->data() != nullptr && formula->data()->rows() > 2) {
      formula = without_idle_rows(*formula, variables_of(states, period));
    }
  }
  return result;
}

std::array<Interval, 2> RateRanges::over(StateRange states, TimeInterval period) const {
  assert(states.first > 0 || states.last == 0);
  const auto range = [&](const std::optional<Formula>& formula, const RateFunction& rate) {
    return formula ? enclose(*formula, variables_of(states, period))
                   : range_of_list(*rate.list(), states);
  };
  return {range(formulas_[0], process_->birth()),
          states.last == 0 ? Interval{} : range(formulas_[1], process_->death())};
}

double RateRanges::cost() const {
  std::size_t operations = 0;
  for (const std::optional<Formula>& formula : formulas_) {
    for (const Node& node : formula ? formula->nodes() : std::span<const Node>()) {
      operations += node.per_row ? formula->data()->rows() : 1;
    }
  }
  return static_cast<double>(operations);
}

}  // namespace tallywalk
