// Runs real-valued chains on one CPU thread, a block of them at a time.
#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <utility>

#include "kernels/mcmc/plan.hpp"

namespace tallywalk::kernels {

/// The most counted steps in a segment.
inline constexpr u32 longest_cpu_segment = 128;
/// A chain, its move and its recorder take at most this many vectors of scratch space.
inline constexpr int most_scratch_vectors = 7;

/// Takes a block of chains through a segment, and leaves its counted draws in the window: the
/// reported columns as they are, and the monitored ones standardised. Returns false on a fault.
bool advance_on_cpu(const SamplerPlan& plan, const Segment& segment, Interpreter& interpreter,
                    double* scratch);

class CpuMcmcLauncher final : public McmcLauncher {
 public:
  /// The plan must outlive the launcher.
  explicit CpuMcmcLauncher(const SamplerPlan& plan) : plan_(plan) {}

  /// The fewest chains of a plan that keep a thread busy.
  static u32 width_for(const SamplerPlan& plan);

  u32 width() const override { return width_for(plan_); }
  u32 capacity() const override;
  u32 open(u32 first_chain, u32 chains) override;
  std::optional<ChainFault> advance(u64 first_step, u32 steps) override;
  std::vector<double> close() override;
  std::vector<u64> take() override { return std::exchange(tally_, {}); }

  /// Reads the plan's tables again, after a pilot has changed them.
  void retune();
  /// One row of the open batch's state.
  std::span<double> state(int row) { return {segment_.state_row(row), segment_.chains}; }

 private:
  using Rows = std::vector<double, boost::alignment::aligned_allocator<double, 64>>;

  const SamplerPlan& plan_;
  Interpreter interpreter_;
  Segment segment_ = {};
  Rows state_;
  Rows scratch_;
  Rows window_;
  Rows sums_;
  Rows products_;
  Rows details_;
  std::vector<double> kept_;
  std::vector<u64> tally_;
};

}  // namespace tallywalk::kernels
