// Checks the sizes and the start of a run of real-valued chains.
#pragma once

#include <cstdint>
#include <vector>

#include "host/kinds/mcmc/model/sampler_model.hpp"

namespace tallywalk {

inline constexpr std::uint64_t max_sampler_chains = std::uint64_t{1} << 31;
inline constexpr std::uint64_t max_sampler_steps = std::uint64_t{1} << 36;
inline constexpr std::uint64_t max_kept_values = std::uint64_t{1} << 25;

/// A valid `Sampling`, with nothing left to default.
struct Schedule {
  Schedule(const Sampling& sampling, const SamplerModel& model);

  /// Draws in each kept chain.
  std::uint64_t kept_length() const { return (steps + thin - 1) / thin; }

  std::uint64_t chains;
  std::uint64_t warmup;
  std::uint64_t steps;
  /// At most `chains`.
  std::uint64_t keep;
  std::uint64_t thin = 1;
  bool at_equilibrium;
  /// By variable, with constant parameters. A fixed start is a normal with an sd of 0.
  std::vector<DrawLaw> start;
  bool has_random_start = false;
};

}  // namespace tallywalk
