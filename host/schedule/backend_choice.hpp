// Decides which of a run's work goes to GPUs.
#pragma once

#include <atomic>

#include "host/schedule/devices.hpp"
#include "host/schedule/timing.hpp"

namespace tallywalk {

/// How many CPU cores one GPU is taken to equal, once it is full.
inline constexpr double cores_per_gpu = 200;
/// The seconds that CUDA takes to start, to load kernels and to stop.
inline constexpr double cuda_start_seconds = 0.35;

/// The seconds that a GPU must still be expected to save before this process starts CUDA. Each run
/// on the CPU lowers it by what a GPU would have saved, so a series of short runs starts CUDA too.
std::atomic<double>& process_start_cost();

/// What one thread has sampled of a point on its CPU.
struct CpuSample {
  double seconds = 0;
  std::uint64_t trajectories = 0;
  /// The number after its last trajectory.
  std::uint64_t reached = 0;
};

/// Compares the times that the CPU and a GPU would take. It is thread-safe.
class BackendChoice {
 public:
  enum class Placement {
    cpu,
    gpu,
    /// The job begins on the CPU, and GPUs join it if `gpu_would_help`.
    by_timing
  };

  BackendChoice(const Plan& plan, const Processors& processors, Backend backend,
                std::atomic<double>& start_cost = process_start_cost());
  BackendChoice(const BackendChoice&) = delete;
  BackendChoice& operator=(const BackendChoice&) = delete;
  ~BackendChoice();

  /// Places a job, and may open the GPUs for it. If its counts depend on the hardware, the answer
  /// follows from the whole study and `Processors::cores` alone.
  Placement place(const Job& job) const;
  /// Whether a GPU should take on a job that is placed by timing. It opens the GPUs where the rest
  /// of the plan repays that.
  bool gpu_would_help(const Job& job, std::uint64_t point, const CpuSample& sample) const;
  /// How many points should share a GPU launch with this one, itself included.
  std::size_t points_per_launch(const Job& job, std::uint64_t point) const;
  /// Notes a share of a point that stayed on the CPU, from which the later points are forecast.
  void record(const Job& job, std::uint64_t point, const CpuSample& sample);

 private:
  bool is_faster_on_gpu(const Job& job) const;
  std::size_t most_points_per_launch(const Job& job, std::uint64_t point) const;
  std::uint64_t points_after(std::uint64_t point) const;
  double point_saving(const Job& job, const CpuSample& sample, std::size_t per_launch) const;
  double plan_saving(double saving, std::uint64_t point, std::uint64_t reached) const;
  /// Returns whether any GPU works.
  bool open_gpus() const;
  bool has_no_gpu() const;

  const Plan& plan_;
  const Processors& processors_;
  Backend backend_;
  std::atomic<double>& start_cost_;
  Clock::time_point began_ = Clock::now();
  /// The points that were recorded, and the seconds that a GPU would have saved on them.
  std::atomic<double> points_on_cpu_ = 0;
  std::atomic<double> missed_saving_ = 0;
};

}  // namespace tallywalk
