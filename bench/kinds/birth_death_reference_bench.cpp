// The exact references of birth-death processes, and the verdict.
#include <benchmark/benchmark.h>

#include "tallywalk/study.hpp"

namespace tallywalk {
namespace {

std::vector<double> times_up_to(double end, int count = 11) {
  std::vector<double> times(count);
  for (int k = 0; k < count; ++k) {
    times[k] = end * k / (count - 1);
  }
  return times;
}

BirthDeath logistic(double capacity) {
  return {"0.8*n*(1 - n/K)", "0.4*n", {{"K", capacity}}};
}

void reference(benchmark::State& state, const BirthDeath& model, const Ensemble& ensemble) {
  for ([[maybe_unused]] const auto iteration : state) {
    benchmark::DoNotOptimize(solve(model, ensemble));
  }
}

/// What each point of a sweep pays besides its sampling.
void reference_and_verdict(benchmark::State& state) {
  const BirthDeath model = BirthDeath::linear({.lambda = 1, .mu = 0.9});
  const Ensemble ensemble{.initial = 10, .times = {1}, .trajectories = 1000};
  const BirthDeathSample sample = simulate(model, ensemble, {.backend = Backend::cpu});
  for ([[maybe_unused]] const auto iteration : state) {
    benchmark::DoNotOptimize(compare(sample, solve(model, ensemble)));
  }
}

void add(const std::string& name, const BirthDeath& model, const Ensemble& ensemble) {
  benchmark::RegisterBenchmark(("reference/" + name).c_str(), reference, model, ensemble)
      ->Unit(benchmark::kMillisecond);
}

const bool added = [] {
  const BirthDeath linear = BirthDeath::linear({.lambda = 1, .mu = 0.9});
  add("linear", linear, {.initial = 10, .times = times_up_to(5)});
  add("linear_10001_times", linear, {.initial = 10, .times = times_up_to(5, 10'001)});
  add("linear_billion", linear, {.initial = 1'000'000'000, .times = {1, 5}});
  for (const std::int64_t capacity : {1000, 10'000, 100'000}) {
    add("logistic_" + std::to_string(capacity), logistic(static_cast<double>(capacity)),
        {.initial = capacity / 20, .times = times_up_to(20)});
  }
  add("stiff", {"1e6*(n < 40)", "1e5*n*(n > 1) + 1e-3"}, {.times = times_up_to(1e9)});
  add("seasonal", {"0.8*n*(1 - n/1000)*(1 + sin(t)/2)", "0.4*n"},
      {.initial = 50, .times = times_up_to(20)});
  add("transition_linear", linear, {.transitions = {{3000, 5000, 1}}});
  add("transition_logistic", logistic(1000), {.transitions = {{50, 900, 5}}});
  add("extinction_and_long_run", logistic(10'000),
      {.times = {0}, .stop_at = {0}, .stationary = true});
  benchmark::RegisterBenchmark("reference/sweep_point", reference_and_verdict)
      ->Unit(benchmark::kMicrosecond);
  return true;
}();

}  // namespace
}  // namespace tallywalk
