// What the CPU and CUDA launchers of finite chains have in common.
#pragma once

#include <memory>
#include <vector>

#include "kernels/finite_chain/step/parameters.hpp"
#include "kernels/launcher.hpp"

namespace tallywalk::kernels {

__extension__ using u128 = unsigned __int128;

struct ChainTotals {
  /// These histograms have one entry for each state.
  std::vector<u64> visits;
  std::vector<u64> after_warmup;
  std::vector<u64> final;
  /// The count for state i at the k-th time is entry k * states + i.
  std::vector<u64> at_times;
  /// This is the number of counted steps that changed the state.
  u64 moves = 0;
  /// These sum the chains' total scores, shifted by `score_shift`, and their squares.
  u128 score_sum = 0;
  u128 score_squares = 0;
};

/// Runs the chains of a plan, whose tables must outlive it, on one CPU thread or one GPU.
class ChainLauncher : public Launcher {
 public:
  /// Runs a batch of chains whose numbers all have the same high word. Calls `check_cancellation`
  /// every few milliseconds.
  virtual void run(u64 first, u32 count) = 0;
  /// Returns what has been counted since the last call.
  virtual ChainTotals take() = 0;
};

std::unique_ptr<ChainLauncher> make_cpu_chain_launcher(const ChainPlan& plan);
std::unique_ptr<ChainLauncher> make_gpu_chain_launcher(int device, const ChainPlan& plan);

}  // namespace tallywalk::kernels
