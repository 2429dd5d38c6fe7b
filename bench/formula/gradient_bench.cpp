// Gradients a second through the interpreter, for a regression and for many groups.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <random>

#include "host/formula/compile.hpp"
#include "host/formula/log_space.hpp"
#include "host/kinds/mcmc/model/sampler_model.hpp"

namespace tallywalk {
namespace {

/// Standard normal columns u0, u1, ..., a column `hit` of 0 and 1, and a column `site` of labels.
std::shared_ptr<const DataTable> random_table(int rows, int columns, int sites) {
  std::mt19937_64 random(1);
  DataTable data{.names = {"hit", "site"},
                 .columns = std::vector<std::vector<double>>(columns + 2)};
  for (int k = 0; k < columns; ++k) {
    data.names.push_back(fmt::format("u{}", k));
  }
  for (int row = 0; row < rows; ++row) {
    data.columns[0].push_back(static_cast<double>(random() % 2));
    data.columns[1].push_back(row % sites);
    for (int k = 0; k < columns; ++k) {
      data.columns[k + 2].push_back(std::normal_distribution()(random));
    }
  }
  return std::make_shared<DataTable>(std::move(data));
}

Metropolis logistic_regression() {
  Metropolis model{.data = random_table(1000, 25, 1)};
  std::string predictor;
  for (int k = 0; k < 25; ++k) {
    model.priors.push_back(fmt::format("b{} ~ normal(0, 1)", k));
    predictor += fmt::format("+ b{0}*u{0}", k);
  }
  model.likelihood = {fmt::format("hit ~ bernoulli(logistic({}))", predictor)};
  return model;
}

Metropolis with_groups(const std::string& likelihood) {
  return {.data = random_table(5000, 1, 1000),
          .priors = {"mu ~ flat()", "tau ~ exponential(1)", "a[site] ~ normal(mu, tau)"},
          .likelihood = {likelihood}};
}

Metropolis two_normals() {
  return {.log_density = "sum(log(p/s*exp(-((u0 - a)/s)^2/2) + (1 - p)/t*exp(-((u0 - b)/t)^2/2)))",
          .data = random_table(1000, 1, 1),
          .priors = {"a ~ flat()", "b ~ flat()", "s ~ exponential(1)", "t ~ exponential(1)",
                     "p ~ beta(5, 5)"}};
}

/// The arguments are the number of points, and whether to compute the value and to use float32.
void gradient(benchmark::State& state, const Metropolis& stated) {
  const SamplerModel model(stated);
  const auto points = static_cast<int>(state.range(0));
  const kernels::Program program =
      lower_gradient(unconstrained(*model.density, model.bounds), model.size(),
                     {state.range(1) != 0, state.range(2) != 0});
  const int stride = std::max(points, kernels::block_step);
  const std::vector<double> inputs(static_cast<std::size_t>(stride) * model.size(), 0.1);
  kernels::Interpreter interpreter;
  for ([[maybe_unused]] auto iteration : state) {
    interpreter.run(program, inputs.data(), stride, points);
  }
  state.counters["per_second"] = {static_cast<double>(points),
                                  benchmark::Counter::kIsIterationInvariantRate};
}

void sizes(benchmark::internal::Benchmark* run) {
  run->ArgNames({"points", "value", "float32"})
      ->Args({16, 1, 0})
      ->Args({16, 0, 0})
      ->Args({1, 0, 0});
}

BENCHMARK_CAPTURE(gradient, logistic_regression, logistic_regression())
    ->Apply(sizes)
    ->Args({16, 0, 1});
BENCHMARK_CAPTURE(gradient, normal_groups, with_groups("u0 ~ normal(a[site], 1)"))->Apply(sizes);
BENCHMARK_CAPTURE(gradient, logistic_groups,
                  with_groups("hit ~ bernoulli(logistic(a[site] + mu*u0))"))
    ->Apply(sizes);
BENCHMARK_CAPTURE(gradient, mixture, two_normals())->Apply(sizes);

}  // namespace
}  // namespace tallywalk
