// What the steps that hold a population in a double have in common.
#pragma once

#include "../../random/stream.hpp"

namespace tallywalk::kernels {

/// A double holds every whole number up to this.
inline constexpr double largest_population = 0x1p53;

/// A study's key and its law of starts, with the population for each entry of the law.
struct RealStart {
  StreamKey key;
  StartCuts law;
  const double* states = nullptr;
};

/// The states of `stop_at`. An unused one is -1, where a population never is.
struct StopStates {
  double first = -1;
  double second = -1;
};

}  // namespace tallywalk::kernels
