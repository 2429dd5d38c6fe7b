#include "host/kinds/birth_death/sampling/real_states.hpp"

#include <fmt/format.h>

#include "host/kinds/birth_death/model/ensemble.hpp"

namespace tallywalk {

kernels::StopStates stop_states(const Ensemble& ensemble) {
  if (ensemble.stop_at.empty()) {
    return {};
  }
  return {static_cast<double>(ensemble.stop_at.front()),
          static_cast<double>(ensemble.stop_at.back())};
}

void refuse_huge_population(double time) {
  throw RunError(
      fmt::format("a population passed the limit of 2^53 = {} by t = {:g}", max_population, time),
      "times", "shorten times, or set stop_at");
}

}  // namespace tallywalk
