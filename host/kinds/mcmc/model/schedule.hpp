// Checks the sizes and the start of a run of real-valued chains.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "host/kinds/mcmc/model/sampler_model.hpp"

namespace tallywalk {

inline constexpr std::uint64_t max_sampler_chains = std::uint64_t{1} << 31;
inline constexpr std::uint64_t max_sampler_steps = std::uint64_t{1} << 36;
inline constexpr std::uint64_t max_kept_values = std::uint64_t{1} << 25;
inline constexpr std::uint64_t default_sampler_chains = 128;

/// A valid `Sampling`. Its `warmup` and `steps` may be `Sampling::automatic` until a pilot has run.
struct Schedule {
  Schedule(const Sampling& sampling, const SamplerModel& model);

  /// The same schedule with these lengths, and with the thinning that follows from them.
  Schedule with_lengths(std::uint64_t warmup_steps, std::uint64_t counted_steps) const;

  /// The number of draws in each kept chain.
  std::uint64_t kept_length() const { return (steps + thin - 1) / thin; }
  /// The number of first chains that add up lags and the evidence of mixing.
  std::uint64_t detailed_chains() const;

  std::uint64_t chains;
  std::uint64_t warmup;
  std::uint64_t steps;
  /// It is at most `chains`.
  std::uint64_t keep;
  std::uint64_t thin = 1;
  bool at_equilibrium;
  /// Each variable's law, with constant parameters. A fixed start is a normal with an sd of 0.
  std::vector<DrawLaw> start;
  bool has_random_start = false;
  /// Whether `initial` left the start of any variable to tallywalk.
  bool has_default_start = false;

 private:
  void choose_thinning();
  void read_start(const StartingPoint& given, const SamplerModel& model);

  std::uint64_t asked_keep_;
  std::optional<std::uint64_t> asked_thin_;
  std::uint64_t columns_;
};

/// Rounds a number of steps up to two significant digits, and down to the limit.
std::uint64_t round_up_length(double steps);

}  // namespace tallywalk
