// The calls that other programs make in their own loops, on one thread.
#include "bench/support.hpp"
#include "tallywalk/tallywalk.h"
#include "tallywalk/tallywalk.hpp"

namespace tallywalk {
namespace {

/// A million cells of ten individuals, each with its own parameters and about `events` events.
void time_advance(benchmark::State& state, const char* name, double events) {
  constexpr std::size_t cells = 1'000'000;
  std::vector<double> lambda(cells);
  std::vector<double> mu(cells);
  std::vector<double> capacity(cells);
  for (std::size_t k = 0; k < cells; ++k) {
    lambda[k] = 0.9 + 0.002 * static_cast<double>(k % 101);
    mu[k] = 0.9 + 0.002 * static_cast<double>(k % 103);
    capacity[k] = 1000 + static_cast<double>(k % 107);
  }
  const bool crowded = name != std::string("linear");
  const CellModel model = crowded ? CellModel::named(name, {}, {"lambda", "mu", "K"})
                                  : CellModel::named(name, {}, {"lambda", "mu"});
  std::vector<CellValues> parameters = {lambda, mu};
  if (crowded) {
    parameters.emplace_back(capacity);
  }
  std::vector<std::int64_t> populations;
  double work = 0;
  std::uint64_t step = 0;
  for ([[maybe_unused]] auto iteration : state) {
    populations.assign(cells, 10);
    work += static_cast<double>(advance(model, populations, parameters, FirstCell(0),
                                        {step++, 0, events / 20}, {.threads = 1}));
  }
  state.counters["per_second"] = benchmark::Counter(work, benchmark::Counter::kIsRate);
}

BENCHMARK_CAPTURE(time_advance, linear, "linear", 10)->Name("advance/linear");
BENCHMARK_CAPTURE(time_advance, logistic, "logistic", 10)->Name("advance/logistic");
BENCHMARK_CAPTURE(time_advance, ricker, "ricker", 10)->Name("advance/ricker");
BENCHMARK_CAPTURE(time_advance, one, "linear", 1)->Name("advance/linear_one_event");
BENCHMARK_CAPTURE(time_advance, hundred, "linear", 100)->Name("advance/linear_hundred_events");

/// 100 trajectories of about 20 events.
void time_engine(benchmark::State& state, const char* name, Method method, bool new_parameters) {
  Engine engine(BirthDeath::named(name, {{"lambda", 1}, {"mu", 0.9}, {"K", 500}}),
                {.initial = 10, .times = {0.5, 1}, .trajectories = 100, .method = method});
  for ([[maybe_unused]] auto iteration : state) {
    if (new_parameters) {
      engine.set_parameters({{"mu", 0.9}});
    }
    benchmark::DoNotOptimize(engine.simulate());
  }
}

BENCHMARK_CAPTURE(time_engine, a, "linear", Method::automatic, false)->Name("engine/linear");
BENCHMARK_CAPTURE(time_engine, b, "linear", Method::events, false)->Name("engine/linear_events");
BENCHMARK_CAPTURE(time_engine, c, "ricker", Method::events, false)->Name("engine/ricker");
BENCHMARK_CAPTURE(time_engine, d, "ricker", Method::events, true)->Name("engine/new_parameters");

constexpr const char* large_study = "examples/logistic.toml";
constexpr const char* large_size = "trajectories=150000";

/// The study of bench/interfaces.py, which times the command line and Python.
void time_cpp(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(StudyFile::load(large_study, {large_size}).run({Backend::cpu, 1}));
  }
}

/// Fortran makes these very calls.
void time_c(benchmark::State& state) {
  const tallywalk_options options = {TALLYWALK_BACKEND_CPU, 1};
  for ([[maybe_unused]] auto iteration : state) {
    tallywalk_study* study = nullptr;
    tallywalk_result* result = nullptr;
    const double* mean = nullptr;
    std::size_t count = 0;
    if (tallywalk_study_load(large_study, &large_size, 1, &study) != TALLYWALK_OK ||
        tallywalk_run(study, &options, &result) != TALLYWALK_OK ||
        tallywalk_result_numbers(result, "empirical.mean", &mean, &count) != TALLYWALK_OK) {
      state.SkipWithError(tallywalk_last_error());
    }
    tallywalk_result_free(result);
    tallywalk_study_free(study);
  }
}

BENCHMARK(time_cpp)->Name("interface/cpp")->Unit(benchmark::kMillisecond);
BENCHMARK(time_c)->Name("interface/c")->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace tallywalk
