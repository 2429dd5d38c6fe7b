// Splits time so that a timetable costs, at each time, only the few rows that apply then.
#pragma once

#include <vector>

#include "host/kinds/birth_death/model/process.hpp"
#include "host/numerics/budget.hpp"

namespace tallywalk {

/// The process from the end of the previous segment up to and including `until`.
struct TimeSegment {
  double until;
  Process process;
};

/// Returns consecutive segments from 0 to `horizon`. Rates without a timetable give one.
std::vector<TimeSegment> time_segments(const Process& process, double horizon, Budget& budget);

}  // namespace tallywalk
