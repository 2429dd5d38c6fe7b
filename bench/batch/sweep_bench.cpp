// Sweeps of small points, and the writers of their results.
#include <unistd.h>

#include "bench/support.hpp"
#include "tallywalk/study_file.hpp"

namespace tallywalk {
namespace {

constexpr int points = 32 * 32;
constexpr const char* small_points = R"(
kind = "birth-death"
model = "linear"
initial = 10
times = [1]
trajectories = 1000
[sweep]
lambda = { from = 0.5, to = 1, count = 32 }
mu = { from = 0.5, to = 1, count = 32 }
)";
const Options one_core = {.backend = Backend::cpu, .threads = 1};

std::filesystem::path scratch_folder() {
  return std::filesystem::temp_directory_path() / ("tallywalk-bench-" + std::to_string(getpid()));
}

/// Points a second, references included.
void sweep(benchmark::State& state, const std::string& method, Detail detail, bool saved) {
  const StudyFile study = StudyFile::parse(small_points, {"method=" + method});
  for ([[maybe_unused]] auto turn : state) {
    benchmark::DoNotOptimize(
        study.run(one_core, {.folder = saved ? scratch_folder() : "", .detail = detail}));
    std::filesystem::remove_all(scratch_folder());
  }
  state.SetItemsProcessed(state.iterations() * points);
}

/// Points of 10,000 trajectories a second on all threads, references included.
void sweep_on(benchmark::State& state, Backend backend) {
  const StudyFile study = StudyFile::parse(
      small_points, {"method=events", "times=[1, 2, 3, 4, 5]", "trajectories=1e4"});
  for ([[maybe_unused]] auto turn : state) {
    benchmark::DoNotOptimize(study.run({backend}, {.detail = Detail::summary}));
  }
  state.counters["per_second"] =
      benchmark::Counter(points, benchmark::Counter::kIsIterationInvariantRate);
}

/// A result of some megabytes.
Report wide_result() {
  return StudyFile::parse(R"(
kind = "birth-death"
model = "linear"
parameters = { lambda = 1, mu = 0.5 }
initial = 10
times = { from = 0, to = 10, count = 41 }
trajectories = 100_000
)")
      .run(one_core);
}

void write_json(benchmark::State& state) {
  const Report report = wide_result();
  std::int64_t bytes = 0;
  for ([[maybe_unused]] auto turn : state) {
    bytes += std::ssize(report.json());
  }
  state.SetBytesProcessed(bytes);
}

void write_folder(benchmark::State& state) {
  const Report report = wide_result();
  std::uintmax_t bytes = 0;
  for ([[maybe_unused]] auto turn : state) {
    report.write(scratch_folder());
    for (const auto& entry : std::filesystem::directory_iterator(scratch_folder())) {
      bytes += entry.file_size();
    }
  }
  std::filesystem::remove_all(scratch_folder());
  state.SetBytesProcessed(static_cast<std::int64_t>(bytes));
}

void in_cpu_time(benchmark::internal::Benchmark* benchmark) {
  benchmark->MeasureProcessCPUTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(sweep, direct, "direct", Detail::summary, false)->Apply(in_cpu_time);
BENCHMARK_CAPTURE(sweep, events, "events", Detail::summary, false)->Apply(in_cpu_time);
BENCHMARK_CAPTURE(sweep, events_to_json, "events", Detail::json, false)->Apply(in_cpu_time);
BENCHMARK_CAPTURE(sweep, events_to_folder, "events", Detail::tables, true)->Apply(in_cpu_time);
[[maybe_unused]] const bool added = add_on_each_backend("sweep/10000_trajectories", sweep_on);
BENCHMARK(write_json)->Apply(in_cpu_time);
BENCHMARK(write_folder)->Apply(in_cpu_time);

}  // namespace
}  // namespace tallywalk
