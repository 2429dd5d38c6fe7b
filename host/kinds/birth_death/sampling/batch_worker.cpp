#include "host/kinds/birth_death/sampling/batch_worker.hpp"

#include <fmt/format.h>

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

void BatchWorker::run(Range range, const Pulse& pulse) {
  constexpr std::uint64_t low_words = std::uint64_t{1} << 32;
  while (range.size() > 0) {
    const std::uint64_t size = std::min(
        {range.size(), std::uint64_t{batch().capacity()}, low_words - range.begin % low_words});
    batch().begin(range.begin, static_cast<std::uint32_t>(size));
    kernels::IntervalStreams streams{key_, static_cast<std::uint32_t>(range.begin >> 32)};
    for (; streams.observation < ensemble_.times.size(); ++streams.observation) {
      tally_->work += advance(streams, size, pulse);
      observe(streams.observation);
      pulse();
    }
    range.begin += size;
  }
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
