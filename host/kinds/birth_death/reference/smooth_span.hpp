// Finds how far a step in time may go without passing a jump, a kink or a narrow pulse of a rate.
#pragma once

#include <cstdint>

#include "host/kinds/birth_death/model/process.hpp"

namespace tallywalk {

struct SmoothSpan {
  double end = 0;
  /// Whether the rates are constant over the span.
  bool steady = false;
  /// Whether the span is only a very short one that crosses a jump.
  bool sliver = false;
  /// How many times the formulas were enclosed.
  double evaluations = 0;
};

/// Returns the longest span from `from`, up to `to`, over which interval arithmetic shows that the
/// rates of the states `low` to `high` are smooth. At a jump it is a steady span a few roundings
/// long, or `sliver` long if that is more.
SmoothSpan smooth_span(const Process& process, std::int64_t low, std::int64_t high, double from,
                       double to, double sliver);

}  // namespace tallywalk
