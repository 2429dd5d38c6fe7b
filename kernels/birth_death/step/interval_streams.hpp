// The random streams of the methods that go from one observation to the next.
#pragma once

#include "../../random/stream.hpp"

namespace tallywalk::kernels {

/// The interval before observation k reads a trajectory's stream from block k * 2^32, so that no
/// trajectory has to carry its place in the stream from one interval to the next.
struct IntervalStreams {
  StreamKey key;
  /// The high word of the trajectories' numbers.
  u32 number_high = 0;
  u32 observation = 0;
};

/// The states of `stop_at`. An unused one is -1, where a population never is.
struct StopStates {
  double first = -1;
  double second = -1;
};

}  // namespace tallywalk::kernels
