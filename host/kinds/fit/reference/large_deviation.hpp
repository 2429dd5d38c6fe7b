// A cheap estimate of a transition probability, which guides a search through values of the
// unknowns that are far from explaining the counts. No reported number rests on it.
#pragma once

#include "host/kinds/birth_death/model/process.hpp"

namespace tallywalk {

/// Estimates the log probability of a transition from the likeliest path that does not turn back,
/// with the rates frozen at `time`. It evaluates the rates of at most seven states, and returns
/// minus infinity if one of those blocks the way or is not valid.
double large_deviation_estimate(const Process& process, const Transition& transition, double time);

}  // namespace tallywalk
