// Adds the samplers' benchmarks for the devices that are there, and runs all benchmarks.
#include "bench/support.hpp"
#include "host/run/scheduler.hpp"

namespace tallywalk {
namespace {

struct Sampler {
  std::string name;
  StudyAtScale study;
  std::uint64_t gpu_scale;
};

std::vector<Sampler>& samplers() {
  static std::vector<Sampler> all;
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

void register_samplers() {
  const bool has_gpu = devices().size() > 1;
  for (const auto& [name, study, gpu_scale] : samplers()) {
    benchmark::RegisterBenchmark((name + "/cpu").c_str(), time_sampling, study, 1, Backend::cpu)
        ->Unit(benchmark::kMillisecond);
    if (has_gpu) {
      benchmark::RegisterBenchmark((name + "/cuda").c_str(), time_sampling, study, gpu_scale,
                                   Backend::cuda)
          ->Unit(benchmark::kMillisecond)
          ->UseRealTime();
    }
  }
}

}  // namespace

bool add_sampler(const std::string& name, StudyAtScale study, std::uint64_t gpu_scale) {
  samplers().push_back({name, std::move(study), gpu_scale});
  return true;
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
