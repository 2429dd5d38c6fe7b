#include "host/kinds/birth_death/sampling/batch_worker.hpp"

#include <fmt/format.h>

#include "host/base/cancellation.hpp"
#include "host/kinds/birth_death/model/ensemble.hpp"

namespace tallywalk {

static_assert(max_times < 1 << 24, "an observation's number must leave a stream's purpose alone");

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

void BatchWorker::run(Range range) {
  kernels::for_each_batch(
      range.begin, range.end, batch().capacity(), [&](std::uint64_t first, std::uint32_t size) {
        batch().begin(first, size);
        kernels::IntervalStreams streams{key_, static_cast<std::uint32_t>(first >> 32)};
        for (; streams.observation < ensemble_.times.size(); ++streams.observation) {
          tally_->work += advance(streams, size);
          observe(streams.observation);
          check_cancellation();
        }
      });
}

void BatchWorker::observe(std::size_t observation) {
  for (const auto [state, count] : batch().count_states()) {
    if (!(state <= static_cast<double>(max_population))) {
      refuse_huge_population(ensemble_.times[observation]);
    }
    tally_->counts.add(observation, static_cast<std::int64_t>(state), count);
  }
}

}  // namespace tallywalk
