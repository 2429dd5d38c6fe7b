// What the direct step reads.
#pragma once

#include "real_states.hpp"

namespace tallywalk::kernels {

/// The law of a linear process over one interval. Of n individuals, a binomial number S have
/// descendants at its end. The rest of the population is Poisson, with the mean
/// `arrivals + scale * G` for a gamma variate G of shape `S + founders`.
struct DirectInterval {
  /// The smaller of the chances that one individual's descendants die out and survive. The smaller
  /// one keeps its digits.
  double chance = 0;
  bool chance_is_to_last = false;
  double founders = 0;
  double scale = 0;
  double arrivals = 0;
};

struct DirectPlan {
  RealStart start;
  /// These are set only for a process that cannot pass one of them and come back.
  StopStates stops;
  /// The law of the interval before each observation.
  const DirectInterval* intervals = nullptr;
  u32 observations = 0;
};

}  // namespace tallywalk::kernels
