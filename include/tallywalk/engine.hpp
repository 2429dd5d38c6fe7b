// Small ensembles for the caller's inner loop.
#pragma once

#include <cstdint>
#include <memory>

#include "tallywalk/birth_death.hpp"

namespace tallywalk {

/// Keeps a birth-death study's tables and buffers between calls. It runs on the calling thread or
/// on one GPU, and serves one thread at a time: give each thread its own.
class Engine {
 public:
  /// `device` is one of `devices()`, by default the CPU. The ensemble's `paths` are not kept.
  Engine(const BirthDeath& model, const Ensemble& ensemble, const Device& device = {});
  Engine(Engine&&) noexcept;
  Engine& operator=(Engine&&) noexcept;
  ~Engine();

  /// Samples the ensemble's number of trajectories, from the one after the last that was sampled.
  /// The first call gives what `tallywalk::simulate` does.
  BirthDeathSample simulate();
  /// The same, from the trajectory numbered `first`.
  BirthDeathSample simulate(std::uint64_t first);

  /// Changes the named parameters, and tabulates the rates afresh. If it throws, nothing changes.
  void set_parameters(const Parameters& changed);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tallywalk
