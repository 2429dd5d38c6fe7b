// All that the workers of one run of real-valued chains share.
#pragma once

#include <mutex>
#include <optional>

#include "host/kinds/mcmc/sampling/move.hpp"
#include "host/schedule/job.hpp"
#include "kernels/mcmc/cuda/launcher.hpp"

namespace tallywalk {

/// The pilot and the GPU's kernel wait for the first worker that needs them, so that they can be
/// cancelled, and so that a stored result needs neither. All of it is thread-safe.
class SamplerSetup {
 public:
  SamplerSetup(SamplerModel checked, const Sampling& sampling, kernels::SweepPoint point);

  /// The complete plan, and what the pilot saw.
  struct Piloted {
    kernels::SamplerPlan plan;
    std::shared_ptr<const PilotReport> report;
  };

  const Piloted& piloted() const;
  const kernels::GpuSteps& gpu_steps() const;
  /// These four answer as `Job` does. The estimate needs the pilot.
  bool runs_on_gpu() const;
  double compile_seconds() const;
  double gpu_threads_each() const;
  double estimated_core_seconds() const;
  std::unique_ptr<Worker> make_worker(const Device& device) const;

  const SamplerModel model;
  /// The schedule as it was asked for, whose lengths may be automatic.
  const Schedule schedule;
  const std::unique_ptr<const Move> move;

 private:
  /// The plan before the pilot.
  kernels::SamplerPlan plan_;
  mutable SharedWork waiting_;
  mutable std::optional<Piloted> piloted_;
  mutable std::mutex gpu_mutex_;
  mutable std::optional<kernels::GpuSteps> gpu_steps_;
};

}  // namespace tallywalk
