#include <curand_kernel.h>

#include "bench/textbook.hpp"
#include "kernels/cuda/reduce.cuh"

namespace tallywalk {
namespace {

using kernels::Counter;

constexpr int intervals = 10;
constexpr int states = 4096;
constexpr int threads = 256;

/// A thread for each trajectory, in double precision. Seeding by thread avoids XORWOW's slow
/// skipping ahead, which is to the baseline's advantage.
__global__ void textbook_kernel(TextbookModel model, unsigned trajectories, Counter* counts,
                                Counter* total_events) {
  const unsigned number = blockIdx.x * threads + threadIdx.x;
  if (number >= trajectories) {
    return;
  }
  curandState random;
  curand_init(number * 0x9E3779B97F4A7C15ULL, 0, 0, &random);
  int n = model.initial;
  Counter events = 0;
  for (int interval = 0; interval < intervals; ++interval) {
    for (double left = model.horizon / intervals;; ++events) {
      const double birth = model.a + n * (model.lambda - model.crowding * n);
      const double total = birth + model.mu * n;
      left += log(curand_uniform_double(&random)) / total;
      if (!(left > 0)) {
        break;
      }
      n += curand_uniform_double(&random) * total <= birth ? 1 : -1;
    }
    atomicAdd(&counts[interval * states + min(n, states - 1)], Counter{1});
  }
  atomicAdd(total_events, events);
}

}  // namespace

TextbookRun run_textbook_kernel(const TextbookModel& model, unsigned trajectories) {
  const kernels::GpuStream stream(0);
  kernels::GpuArray<Counter> counts(stream);
  counts.resize(intervals * states + 1);
  counts.zero();
  stream.launch(textbook_kernel, {(trajectories + threads - 1) / threads, threads}, model,
                trajectories, counts.data(), counts.data() + intervals * states);
  const std::vector<Counter> totals = counts.download(counts.size());
  double sum = 0;
  for (int n = 0; n < states; ++n) {
    sum += n * static_cast<double>(totals[(intervals - 1) * states + n]);
  }
  return {totals.back(), sum / trajectories};
}

}  // namespace tallywalk
