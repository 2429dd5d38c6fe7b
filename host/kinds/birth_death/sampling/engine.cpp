#include "tallywalk/engine.hpp"

#include <fmt/format.h>

#include "host/base/wording.hpp"
#include "host/kinds/birth_death/job.hpp"
#include "host/kinds/birth_death/sampling/sampler.hpp"
#include "host/kinds/kinds.hpp"
#include "host/schedule/devices.hpp"
#include "kernels/cuda/devices.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {

struct Engine::State {
  BirthDeathStudy study;
  Device device;
  std::uint64_t next = 0;
  std::unique_ptr<Job> job;
  /// Refers to the job. Null until it is needed, and after an error.
  std::unique_ptr<Worker> worker;
};

Engine::Engine(const BirthDeath& model, const Ensemble& ensemble, const Device& device)
    : state_(new State{{model, ensemble}, device}) {
  const FloatingPointScope scope;
  if (device.backend == Backend::cuda) {
    require_gpu();
  }
  state_->study.ensemble.paths = 0;
  state_->job = make_job(state_->study, {});
}

Engine::Engine(Engine&&) noexcept = default;
Engine& Engine::operator=(Engine&&) noexcept = default;
Engine::~Engine() = default;

BirthDeathSample Engine::simulate() {
  return simulate(state_->next);
}

BirthDeathSample Engine::simulate(std::uint64_t first) {
  const FloatingPointScope scope;
  const Ensemble& ensemble = state_->study.ensemble;
  const Range range = {first, first + ensemble.trajectories};
  if (range.end < range.begin) {
    throw InputError(fmt::format("the trajectories' numbers from {} pass 2^64", first));
  }
  std::optional<kernels::DeviceScope> on_gpu;
  if (state_->device.backend == Backend::cuda) {
    on_gpu.emplace(state_->device.index);
  }
  // A worker that throws is left with unfinished trajectories, so it is kept only on success.
  std::unique_ptr<Worker> worker =
      state_->worker ? std::move(state_->worker) : state_->job->make_worker(state_->device);
  worker->run(range);
  const std::unique_ptr<Tally> tally = worker->take();
  state_->worker = std::move(worker);
  state_->next = range.end;
  return PopulationTally::counts_in(*tally).sample(ensemble.times);
}

void Engine::set_parameters(const Parameters& changed) {
  const FloatingPointScope scope;
  BirthDeathStudy study = state_->study;
  for (const auto& [name, value] : changed) {
    if (!study.model.parameters.contains(name)) {
      std::vector<std::string> known;
      known.reserve(study.model.parameters.size());
      for (const auto& parameter : study.model.parameters) {
        known.push_back(parameter.first);
      }
      throw InputError(fmt::format("the model has no parameter {}", shortened(name)), "parameters",
                       suggest(name, known));
    }
    study.model.parameters[name] = value;
  }
  std::unique_ptr<Job> job = make_job(study, {});
  state_->worker.reset();
  state_->job = std::move(job);
  state_->study = std::move(study);
}

}  // namespace tallywalk
