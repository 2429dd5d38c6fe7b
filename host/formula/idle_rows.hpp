// Drops the rows of a formula's data that add nothing over given ranges, as most of a timetable's
// do.
#pragma once

#include "host/formula/interval.hpp"

namespace tallywalk {

/// A formula with the same values wherever each variable lies in its interval.
Formula without_idle_rows(const Formula& formula, std::span<const Interval> variables);

}  // namespace tallywalk
