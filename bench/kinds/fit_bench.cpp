// Times a fit's likelihood, the search for its peak, and the whole default run, on one thread.
#include <benchmark/benchmark.h>

#include <numeric>

#include "host/kinds/fit/reference/likelihood.hpp"
#include "tallywalk/study.hpp"

namespace tallywalk {
namespace {

std::shared_ptr<const DataTable> yearly(std::vector<double> counts) {
  std::vector<double> times(counts.size());
  std::iota(times.begin(), times.end(), 0);
  return std::make_shared<DataTable>(DataTable{{"time", "count"}, {times, std::move(counts)}});
}

template <class Work>
void add_fit_timing(const std::string& name, const Work& work) {
  benchmark::RegisterBenchmark(("fit/" + name).c_str(), work)
      ->Unit(benchmark::kMillisecond)
      ->MeasureProcessCPUTime();
}

void add_fit(const std::string& name, const Fit& fit) {
  add_fit_timing(name + "/likelihood", [fit](benchmark::State& state) {
    const std::vector<double> values = maximum_likelihood(fit).estimate;
    const FitModel model(fit);
    const LikelihoodFunction likelihood(model);
    for ([[maybe_unused]] const auto iteration : state) {
      benchmark::DoNotOptimize(likelihood(values));
    }
  });
  add_fit_timing(name + "/peak", [fit](benchmark::State& state) {
    for ([[maybe_unused]] const auto iteration : state) {
      benchmark::DoNotOptimize(maximum_likelihood(fit));
    }
  });
  add_fit_timing(name + "/run", [fit](benchmark::State& state) {
    double effective = 0;
    for ([[maybe_unused]] const auto iteration : state) {
      const Posterior sample =
          *std::get<FitResult>(run(FitStudy{fit}, {.backend = Backend::cpu, .threads = 1}))
               .empirical;
      effective += sample.covariance[0][0] / (sample.mean_se[0] * sample.mean_se[0]);
    }
    state.counters["ess"] = benchmark::Counter(effective, benchmark::Counter::kIsRate);
  });
}

const bool fits_added = [] {
  const auto slow = yearly({28, 33, 31, 38, 45, 41, 47, 55, 52, 60, 71, 68, 81, 90, 86, 99});
  const auto stiff = yearly({210, 164, 251, 230, 142, 188, 290, 205, 171, 240, 133, 199, 262, 180});
  const DrawStatements two = {"g ~ uniform(0, 2)", "d ~ uniform(0, 2)"};
  add_fit("linear", {{"g*n", "d*n"}, slow, two});
  add_fit(
      "linear_billions",
      {{"g*n", "d*n"}, yearly({1e9, 1.10519e9, 1.22139e9, 1.34988e9, 1.49179e9, 1.64873e9}), two});
  add_fit("seasonal", {{"g*(1 + sin(t)/2)*n", "d*n"}, slow, two});
  add_fit("ricker", {{"g*n*exp(-x*n)", "d*n"}, slow, {two[0], two[1], "x ~ uniform(0, 0.1)"}});
  add_fit("stiff_ricker", {{"g*n*exp(-n/K)", "d*n"},
                           stiff,
                           {"g ~ uniform(0, 50)", "d ~ uniform(0, 50)", "K ~ lognormal(7, 1)"}});
  add_fit("large_logistic", {{"g*n*(1 - n/K)", "d*n"},
                             yearly({500, 868, 1388, 2226, 3461, 4843, 6496, 8039, 9550, 10524,
                                     11285, 11650, 11885, 11923, 12088}),
                             {two[0], two[1], "K ~ lognormal(10, 1)"}});
  add_fit(
      "hidden",
      {{"g*n", "d*n"}, slow, {two[0], two[1], "p ~ beta(60, 40)"}, {}, "count ~ binomial(n, p)"});
  return true;
}();

}  // namespace
}  // namespace tallywalk
