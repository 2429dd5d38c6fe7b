// Batches of birth-death trajectories that go from one observation to the next together, on a CPU
// thread or on a GPU. Any CUDA failure throws a `RunError`.
#pragma once

#include <span>

#include "kernels/birth_death/step/parameters.hpp"
#include "kernels/launcher.hpp"

namespace tallywalk::kernels {

/// The law of the start, with the population for each of its entries. A batch may refer to it.
struct BatchStart {
  StreamKey key;
  StartCuts law;
  const double* states = nullptr;
};

struct CountedState {
  double state;
  u64 count;
};

class Batch : public Launcher {
 public:
  /// Puts trajectories at their start. Their numbers share their high word.
  virtual void begin(u64 first, u32 count) = 0;
  /// Returns the present populations, in any order. A state may be listed more than once.
  virtual std::span<const CountedState> count_states() = 0;
};

class DirectBatch : public Batch {
 public:
  virtual void advance(const DirectInterval& law) = 0;
};

class ThinningBatch : public Batch {
 public:
  /// Works for a fraction of a second at most. Call it with `opening` first, and then without,
  /// until no trajectory is unfinished or has an error. A later plan's table may only have pieces
  /// appended.
  virtual ThinningReport advance(const ThinningPlan& plan, bool opening) = 0;
};

}  // namespace tallywalk::kernels
