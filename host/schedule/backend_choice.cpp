// The constants are those of an H100 beside AVX-512 cores. docs/batch.md describes the rules.
#include "host/schedule/backend_choice.hpp"

#include <hwy/targets.h>

#include <algorithm>

namespace tallywalk {
namespace {

/// A core with all its lanes busy does the work of this many GPU threads.
constexpr double gpu_threads_per_core = 128;
/// A point's launches and copies take this long. Points on several streams overlap, down to the
/// time that the driver spends on each.
constexpr double point_seconds = 0.7e-3;
constexpr double driver_seconds = 0.12e-3;
/// A core takes this long to make a point's tables for a GPU, and to read its counts.
constexpr double packing_seconds = 50e-6;
/// The limits on what shares a launch. Smaller points than the least are as quick on the CPU.
constexpr std::uint64_t most_shared_points = 64;
constexpr std::uint64_t most_shared_trajectories = 1 << 21;
constexpr std::uint64_t least_shared_point = 1 << 10;
/// CUDA starts only once a run has lasted this share of the start's cost, since the first ranges
/// are slowed by cold caches.
constexpr double least_evidence = 1.0 / 30;

/// A point as one GPU and the cores beside it would share it.
struct PointLoad {
  double core_seconds;
  double gpu_threads;
  double cores;
  /// The number of launches that run at once, and of points in each.
  double streams;
  double per_launch = 1;

  double gpu_speed() const {
    return std::min(cores_per_gpu, streams * per_launch * gpu_threads / gpu_threads_per_core);
  }
  /// The seconds that the GPU saves, which are negative where it is the slower.
  double saving() const {
    return core_seconds / cores - core_seconds / gpu_speed() -
           std::max(driver_seconds, point_seconds / streams) / per_launch - packing_seconds / cores;
  }
};

/// How many times as long as an AVX-512 core this CPU takes to sample.
double cpu_slowness() {
  return (hwy::SupportedTargets() & HWY_AVX3) != 0 ? 1 : 2;
}

double streams_for(int threads, std::uint64_t points) {
  return static_cast<double>(std::min<std::uint64_t>(threads, points));
}

}  // namespace

std::atomic<double>& process_start_cost() {
  static std::atomic<double> seconds = cuda_start_seconds;
  return seconds;
}

BackendChoice::BackendChoice(const Plan& plan, const Processors& processors, Backend backend,
                             std::atomic<double>& start_cost)
    : plan_(plan), processors_(processors), backend_(backend), start_cost_(start_cost) {}

BackendChoice::~BackendChoice() {
  const bool has_started = processors_.gpus && processors_.gpus->is_open();
  start_cost_ = has_started ? 0 : std::max(0.0, start_cost_ - missed_saving_);
}

BackendChoice::Placement BackendChoice::place(const Job& job) const {
  if (has_no_gpu() || !job.runs_on_gpu()) {
    return Placement::cpu;
  }
  if (backend_ == Backend::cuda) {
    return Placement::gpu;
  }
  if (job.same_on_all_hardware()) {
    return Placement::by_timing;
  }
  return is_faster_on_gpu(job) && open_gpus() ? Placement::gpu : Placement::cpu;
}

/// The whole study is taken to consist of points like this one, each with a kernel of its own.
bool BackendChoice::is_faster_on_gpu(const Job& job) const {
  PointLoad load{.core_seconds = 0,
                 .gpu_threads = static_cast<double>(job.size()) * job.gpu_threads_each(),
                 .cores = static_cast<double>(processors_.cores),
                 .streams = streams_for(processors_.cores, plan_.points_in_study)};
  if (load.gpu_speed() <= load.cores) {
    return false;
  }
  load.core_seconds = cpu_slowness() * job.estimated_core_seconds();
  const double compiling = job.compile_seconds() / load.streams;
  return static_cast<double>(plan_.points_in_study) * (load.saving() - compiling) >
         cuda_start_seconds;
}

bool BackendChoice::gpu_would_help(const Job& job, std::uint64_t point,
                                   const CpuSample& sample) const {
  if (has_no_gpu() || processors_.gpus->is_opening()) {
    return false;
  }
  if (!processors_.gpus->is_open()) {
    const double cost = start_cost_ + job.compile_seconds();
    const double saving = point_saving(job, sample, most_points_per_launch(job, point));
    if (saving <= 0 || seconds_since(began_) < least_evidence * cost ||
        plan_saving(saving, point, sample.reached) <= cost) {
      return false;
    }
  }
  return open_gpus() && point_saving(job, sample, 1) > 0;
}

std::size_t BackendChoice::points_per_launch(const Job& job, std::uint64_t point) const {
  return has_no_gpu() || !processors_.gpus->is_open() ? 1 : most_points_per_launch(job, point);
}

/// Launches shrink towards the end of a sweep, so that all threads have references to compute.
std::size_t BackendChoice::most_points_per_launch(const Job& job, std::uint64_t point) const {
  if (!job.shares_launches() || (backend_ != Backend::cuda && job.size() < least_shared_point)) {
    return 1;
  }
  const std::uint64_t fair = points_after(point) / 2 / processors_.threads / processors_.ranks;
  return std::clamp<std::uint64_t>(std::min(fair, most_shared_trajectories / job.size()), 1,
                                   most_shared_points);
}

std::uint64_t BackendChoice::points_after(std::uint64_t point) const {
  return plan_.points - 1 - (point - plan_.first) / plan_.stride;
}

void BackendChoice::record(const Job& job, std::uint64_t point, const CpuSample& sample) {
  if (sample.trajectories > 0 && !has_no_gpu()) {
    const double share =
        static_cast<double>(sample.trajectories) / static_cast<double>(plan_.goal.count());
    const double saving = point_saving(job, sample, most_points_per_launch(job, point));
    points_on_cpu_ += share;
    missed_saving_ += share * std::max(0.0, saving);
  }
}

/// The seconds that a GPU would save on this rank's share of the point.
double BackendChoice::point_saving(const Job& job, const CpuSample& sample,
                                   std::size_t per_launch) const {
  const double size = static_cast<double>(plan_.goal.count()) /
                      static_cast<double>(divide_up(processors_.ranks, plan_.points));
  const PointLoad load{
      .core_seconds = sample.seconds * size / static_cast<double>(sample.trajectories),
      .gpu_threads = size * job.gpu_threads_each(),
      .cores = static_cast<double>(processors_.threads),
      .streams = streams_for(processors_.threads, divide_up(plan_.points, processors_.ranks)),
      .per_launch = static_cast<double>(per_launch)};
  return load.saving();
}

/// The seconds that a GPU would save on the rest of this point, and on the rank's later points.
double BackendChoice::plan_saving(double saving, std::uint64_t point, std::uint64_t reached) const {
  const auto left = static_cast<double>(plan_.goal.without(Ranges({0, reached})).count());
  const double recorded = points_on_cpu_;
  const double typical = recorded >= 1 ? missed_saving_ / recorded : saving;
  return saving * left / static_cast<double>(plan_.goal.count()) +
         typical * static_cast<double>(points_after(point)) / processors_.ranks;
}

bool BackendChoice::open_gpus() const {
  return !processors_.gpus->get().devices.empty();
}

/// Whether it is already known that the run will have no GPU.
bool BackendChoice::has_no_gpu() const {
  const std::shared_ptr<LazyGpus>& gpus = processors_.gpus;
  return !gpus || (gpus->is_open() && gpus->get().devices.empty());
}

}  // namespace tallywalk
