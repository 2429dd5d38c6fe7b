// All that the workers of one run of real-valued chains share.
#pragma once

#include <mutex>
#include <optional>

#include "host/kinds/mcmc/model/schedule.hpp"
#include "host/schedule/job.hpp"
#include "kernels/mcmc/cuda/launcher.hpp"

namespace tallywalk {

/// The pilot and the GPU's kernel wait for the first worker that needs them, whose pulse can then
/// interrupt them. Any thread may call any of it.
class SamplerSetup {
 public:
  SamplerSetup(SamplerModel checked, const Sampling& sampling, kernels::SweepPoint point);

  struct Piloted {
    kernels::SamplerPlan plan;
    /// The covariance of a tuned step.
    SquareMatrix step;
  };

  const Piloted& piloted() const;
  const kernels::GpuSteps& gpu_steps() const;
  bool runs_on_gpu() const;
  std::unique_ptr<Worker> make_worker(const Device& device) const;

  const SamplerModel model;
  const Schedule schedule;

 private:
  /// Without what the pilot finds.
  kernels::SamplerPlan plan_;
  mutable std::timed_mutex mutex_;
  mutable std::optional<Piloted> piloted_;
  mutable std::optional<kernels::GpuSteps> gpu_steps_;
};

}  // namespace tallywalk
