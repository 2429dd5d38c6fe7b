// Draws each observation of a linear process from its exact law, given the one before.
#include <algorithm>
#include <cmath>

#include "host/kinds/birth_death/sampling/batch_worker.hpp"
#include "host/schedule/backend.hpp"
#include "kernels/birth_death/cpu/batches.hpp"
#include "kernels/birth_death/cuda/batches.hpp"
#include "kernels/birth_death/step/one_lane.hpp"

namespace tallywalk {
namespace {

/// With g = lambda - mu and E = (exp(g t) - 1)/g, a line dies out with the chance mu E/(1 + lambda
/// E), and each that lasts has a geometric number of extra members, with the mean lambda E.
/// Immigrants add as many as a/lambda such lines would. Exponentials come from the lanes, since
/// libm's may differ between machines.
kernels::DirectInterval law_over(const LinearRates& rates, double duration) {
  using Real = kernels::Lane<double>;
  const double growth = (rates.lambda - rates.mu) * duration;
  // E and exp(g t) overflow together, so growth divides both, and the 1, by exp(g t).
  const double decay = kernels::one_lane::exp(Real(-std::abs(growth))).value;
  const double period = growth == 0 ? duration
                                    : -kernels::one_lane::expm1(Real(-std::abs(growth))).value /
                                          std::abs(rates.lambda - rates.mu);
  const double one = growth > 0 ? decay : 1;
  const double dies = rates.mu * period / (one + rates.lambda * period);
  const double lasts = (growth > 0 ? 1 : decay) / (one + rates.lambda * period);

  kernels::DirectInterval law{.chance = std::min(dies, lasts), .chance_is_to_last = lasts < dies};
  law.scale = rates.lambda * period / one;
  // A negative binomial of so large a shape is a Poisson to all the digits of a double.
  if (rates.a > 1e100 * rates.lambda) {
    law.arrivals = rates.a * period / one;
  } else if (rates.a > 0) {
    law.founders = rates.a / rates.lambda;
  }
  return law;
}

class DirectWorker final : public BatchWorker {
 public:
  DirectWorker(const Ensemble& ensemble, kernels::StreamKey key,
               std::span<const kernels::DirectInterval> laws,
               std::unique_ptr<kernels::DirectBatch> batch)
      : BatchWorker(ensemble, key), laws_(laws), batch_(std::move(batch)) {}

 private:
  kernels::Batch& batch() const override { return *batch_; }

  std::uint64_t advance(const kernels::IntervalStreams& streams, std::uint64_t size) override {
    kernels::DirectInterval law = laws_[streams.observation];
    law.streams = streams;
    batch_->advance(law);
    return size;
  }

  std::span<const kernels::DirectInterval> laws_;
  std::unique_ptr<kernels::DirectBatch> batch_;
};

class DirectSampler final : public PopulationSampler {
 public:
  DirectSampler(const LinearRates& rates, const Ensemble& ensemble, kernels::StreamKey key)
      : ensemble_(ensemble), key_(key), start_(ensemble.initial, key) {
    double before = 0;
    for (const double time : ensemble.times) {
      laws_.push_back(law_over(rates, time - std::exchange(before, time)));
      laws_.back().stops = stop_states(ensemble);
    }
  }

  std::string method() const override { return "direct"; }

  std::unique_ptr<Worker> make_worker(const Device& device) const override {
    return std::make_unique<DirectWorker>(ensemble_, key_, laws_, make_batch(device));
  }

  Path path(std::uint64_t /*number*/, std::size_t /*most_jumps*/) const override {
    throw InputError("the method direct draws no jumps, so it has no paths", "paths",
                     "set method = \"events\", or leave method out");
  }

 private:
  std::unique_ptr<kernels::DirectBatch> make_batch(const Device& device) const {
    return make_launcher<kernels::DirectBatch>(
        device, [&] { return kernels::make_cpu_direct_batch(start_.view()); },
        [&] { return kernels::make_gpu_direct_batch(device.index, start_.view()); });
  }

  const Ensemble& ensemble_;
  kernels::StreamKey key_;
  BatchStartTable start_;
  std::vector<kernels::DirectInterval> laws_;
};

}  // namespace

std::unique_ptr<PopulationSampler> make_direct_sampler(const LinearRates& rates,
                                                       const Ensemble& ensemble,
                                                       kernels::StreamKey key) {
  return std::make_unique<DirectSampler>(rates, ensemble, key);
}

}  // namespace tallywalk
