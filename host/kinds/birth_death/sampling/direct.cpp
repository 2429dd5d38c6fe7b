// Draws each observation of a linear process from its exact law, given the one before.
#include <algorithm>
#include <cmath>

#include "host/base/cancellation.hpp"
#include "host/kinds/birth_death/model/ensemble.hpp"
#include "host/kinds/birth_death/sampling/real_states.hpp"
#include "host/kinds/birth_death/sampling/sampler.hpp"
#include "host/schedule/backend.hpp"
#include "kernels/birth_death/cpu/launchers.hpp"
#include "kernels/birth_death/cuda/launchers.hpp"
#include "kernels/birth_death/step/one_lane.hpp"

namespace tallywalk {
namespace {

static_assert(max_times < 1 << 24, "an observation's number must leave a stream's purpose alone");
static_assert(static_cast<double>(max_population) == kernels::largest_population);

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

class DirectWorker final : public Worker, private kernels::PopulationSink {
 public:
  DirectWorker(const Ensemble& ensemble, std::unique_ptr<kernels::DirectLauncher> launcher)
      : ensemble_(ensemble), launcher_(std::move(launcher)), tally_(empty_tally(ensemble)) {}

  std::uint64_t width() const override { return launcher_->width(); }

  void run(Range range) override {
    kernels::for_each_batch(range.begin, range.end, launcher_->capacity(),
                            [&](std::uint64_t first, std::uint32_t size) {
                              for (std::uint32_t observation = 0;
                                   observation < ensemble_.times.size();) {
                                observation = launcher_->advance(first, size, observation, *this);
                                check_cancellation();
                              }
                            });
    tally_->work += range.size() * ensemble_.times.size();
  }

  std::unique_ptr<Tally> take() override {
    launcher_->drain(*this);
    return std::exchange(tally_, empty_tally(ensemble_));
  }

 private:
  void add(std::uint32_t observation, std::span<const double> states) override {
    for (const double state : states) {
      if (!(state <= kernels::largest_population)) {
        refuse_huge_population(ensemble_.times[observation]);
      }
      tally_->counts.add(observation, static_cast<std::int64_t>(state));
    }
  }

  void add(const kernels::BinnedPopulations& binned) override { tally_->counts.add(binned); }

  const Ensemble& ensemble_;
  std::unique_ptr<kernels::DirectLauncher> launcher_;
  std::unique_ptr<PopulationTally> tally_;
};

class DirectSampler final : public PopulationSampler {
 public:
  DirectSampler(const LinearRates& rates, const Ensemble& ensemble, kernels::StreamKey key)
      : ensemble_(ensemble), start_(ensemble.initial, key) {
    double before = 0;
    for (const double time : ensemble.times) {
      laws_.push_back(law_over(rates, time - std::exchange(before, time)));
    }
  }

  std::string method() const override { return "direct"; }

  std::unique_ptr<Worker> make_worker(const Device& device) const override {
    return std::make_unique<DirectWorker>(ensemble_, make_direct_launcher(device));
  }

  Path path(std::uint64_t /*number*/, std::size_t /*most_jumps*/) const override {
    throw InputError("the method direct draws no jumps, so it has no paths", "paths",
                     "set method = \"events\", or leave method out");
  }

 private:
  std::unique_ptr<kernels::DirectLauncher> make_direct_launcher(const Device& device) const {
    const kernels::DirectPlan plan = {start_.view(), stop_states(ensemble_), laws_.data(),
                                      static_cast<std::uint32_t>(laws_.size())};
    return make_launcher<kernels::DirectLauncher>(
        device, [&] { return kernels::make_cpu_direct_launcher(plan); },
        [&] { return kernels::make_gpu_direct_launcher(device.index, plan); });
  }

  const Ensemble& ensemble_;
  RealStartTable start_;
  std::vector<kernels::DirectInterval> laws_;
};

}  // namespace

std::unique_ptr<PopulationSampler> make_direct_sampler(const LinearRates& rates,
                                                       const Ensemble& ensemble,
                                                       kernels::StreamKey key) {
  return std::make_unique<DirectSampler>(rates, ensemble, key);
}

}  // namespace tallywalk
