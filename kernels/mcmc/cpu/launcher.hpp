// Runs real-valued chains on one CPU thread, a block of them at a time.
#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <utility>

#include "kernels/mcmc/plan.hpp"

namespace tallywalk::kernels {

/// The most counted steps in a leg.
inline constexpr u32 longest_cpu_segment = 64;

class CpuMcmcLauncher final : public McmcLauncher {
 public:
  /// Reads the plan afresh for each leg, so a pilot may change its step between legs.
  explicit CpuMcmcLauncher(const SamplerPlan& plan) : plan_(plan) {}

  u32 capacity() const override { return block_points; }
  u32 open(u32 first_chain, u32 chains) override;
  std::optional<ChainFault> advance(u64 first_step, u32 steps) override;
  std::vector<double> close() override;
  std::vector<u64> take() override { return std::exchange(tally_, {}); }

  /// One of the `StateRows` of the open batch.
  std::span<double> state(int row) { return {&state_[row * stride_], chains_}; }

 private:
  using Rows = std::vector<double, boost::alignment::aligned_allocator<double, 64>>;

  Segment segment();

  const SamplerPlan& plan_;
  Interpreter interpreter_;
  u32 first_chain_ = 0;
  u32 chains_ = 0;
  u64 stride_ = 0;
  u32 window_steps_ = 0;
  Rows state_;
  Rows window_;
  Rows sums_;
  std::vector<double> kept_;
  std::vector<u64> tally_;
};

}  // namespace tallywalk::kernels
