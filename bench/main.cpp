// Adds the samplers' benchmarks for the devices that are there, and runs all benchmarks.
#include "bench/support.hpp"
#include "bench/textbook.hpp"
#include "config.hpp"
#include "host/kinds/kinds.hpp"
#include "host/schedule/scheduler.hpp"

namespace tallywalk {
namespace {

struct OnEachBackend {
  std::string name;
  std::function<void(benchmark::State&, Backend)> time;
};

std::vector<OnEachBackend>& samplers() {
  static std::vector<OnEachBackend> all;
  return all;
}

void time_sampling(benchmark::State& state, const StudyAtScale& at_scale, std::uint64_t scale,
                   Backend backend) {
  const Study study = at_scale(scale);
  double work = 0;
  for ([[maybe_unused]] auto iteration : state) {
    work += static_cast<double>(sample_job(*make_job(study), {backend, 1}).info.work);
  }
  state.counters["per_second"] = benchmark::Counter(work, benchmark::Counter::kIsRate);
}

/// The same work as events/linear, events/immigration and events/logistic.
void register_textbook_kernel() {
  if constexpr (built_with_cuda) {
    const auto time = [](benchmark::State& state, TextbookModel model, unsigned trajectories) {
      double events = 0;
      for ([[maybe_unused]] auto iteration : state) {
        const TextbookRun run = run_textbook_kernel(model, trajectories);
        events += static_cast<double>(run.events);
        state.SetLabel("mean " + std::to_string(run.mean));
      }
      state.counters["per_second"] = benchmark::Counter(events, benchmark::Counter::kIsRate);
    };
    for (const auto& [name, model, trajectories] :
         {std::tuple{"textbook/linear/cuda", TextbookModel{0, 1, 0, 0.9, 10, 5}, 100'000'000},
          {"textbook/immigration/cuda", {10, 0, 0, 0.1, 0, 50}, 15'000'000},
          {"textbook/logistic/cuda", {0, 0.8, 0.0008, 0.4, 50, 20}, 2'500'000}}) {
      benchmark::RegisterBenchmark(name, time, model, trajectories)
          ->Unit(benchmark::kMillisecond)
          ->UseRealTime();
    }
  }
}

void register_samplers() {
  const bool has_gpu = devices().size() > 1;
  if (has_gpu) {
    register_textbook_kernel();
  }
  for (const auto& [name, time] : samplers()) {
    benchmark::RegisterBenchmark((name + "/cpu").c_str(), time, Backend::cpu)
        ->Unit(benchmark::kMillisecond)
        ->MeasureProcessCPUTime();
    if (has_gpu) {
      benchmark::RegisterBenchmark((name + "/cuda").c_str(), time, Backend::cuda)
          ->Unit(benchmark::kMillisecond)
          ->UseRealTime();
    }
  }
}

}  // namespace

bool add_on_each_backend(const std::string& name,
                         std::function<void(benchmark::State&, Backend)> time) {
  samplers().push_back({name, std::move(time)});
  return true;
}

bool add_sampler(const std::string& name, StudyAtScale study, std::uint64_t gpu_scale) {
  return add_on_each_backend(
      name, [study = std::move(study), gpu_scale](benchmark::State& state, Backend backend) {
        time_sampling(state, study, backend == Backend::cuda ? gpu_scale : 1, backend);
      });
}

}  // namespace tallywalk

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) {
    return 2;
  }
  tallywalk::register_samplers();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
