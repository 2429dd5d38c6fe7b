// Tries a piece of work that has a cheaper alternative.
#pragma once

#include <algorithm>

#include "host/numerics/budget.hpp"

namespace tallywalk {

/// Calls `work` with a budget of at most `operations` out of `budget`, which pays for what it
/// spends. Returns false if that was not enough.
template <class Work>
bool try_within(Budget& budget, double operations, Work work) {
  const double allowed = std::min(operations, budget.left());
  Budget part(allowed, RunError(""));
  bool is_done = true;
  try {
    work(part);
  } catch (const RunError&) {
    is_done = false;
  }
  budget.spend(allowed - part.left());
  return is_done;
}

}  // namespace tallywalk
