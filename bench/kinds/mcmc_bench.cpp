// Metropolis, Gibbs, their references, and the diagnostics.
#include <fmt/format.h>

#include <cmath>
#include <random>

#include "bench/support.hpp"

namespace tallywalk {
namespace {

const StartingPoint origin = {{"x", 0.0}, {"y", 0.0}};
const Metropolis ridge = {{"x", "y"}, "-(x^2 - 1.8*x*y + y^2)/0.38", StepScale{{0.8}}};

Study random_walk(std::uint64_t chains, std::uint64_t steps) {
  return MetropolisStudy{ridge, {origin, chains, 200, steps}};
}

/// Each variable is tied to the one before it.
Study many_variables(int size, std::uint64_t chains, RealProposal proposal = TunedStep()) {
  MetropolisStudy study{{.proposal = std::move(proposal)}, {{}, chains, 1000, 1000}};
  std::string density = "-x0^2/2";
  for (int k = 0; k < size; ++k) {
    study.model.variables.push_back(fmt::format("x{}", k));
    std::get<StartingPoint>(study.sampling.initial)[study.model.variables[k]] = 0.0;
    density += k == 0 ? "" : fmt::format(" - (x{} - x{}/2)^2/2", k, k - 1);
  }
  study.model.log_density = density;
  return study;
}

Study regression(const char* density, std::size_t rows, std::uint64_t chains) {
  std::mt19937_64 source(1);
  std::normal_distribution<double> normal;
  DataTable data{.names = {"u", "v", "hit"}, .columns = {{}, {}, {}}};
  while (data.rows() < rows) {
    const double u = data.columns[0].emplace_back(normal(source));
    const double v = data.columns[1].emplace_back(0.5 + u + normal(source));
    data.columns[2].push_back(v > 0 ? 1 : 0);
  }
  return MetropolisStudy{
      {{"x", "y"}, density, TunedStep(), {}, {}, std::make_shared<DataTable>(data)},
      {origin, chains, 500, 500}};
}

Study gibbs(DrawStatements updates, std::uint64_t chains) {
  return GibbsStudy{{.updates = std::move(updates)}, {origin, chains, 500, 1500}};
}

using Scale = std::uint64_t;
constexpr const char* squares = "-sum((v - x - y*u)^2)/2";
constexpr const char* logistic = "sum(hit*(x + y*u) - log1p(exp(x + y*u)))";

[[maybe_unused]] const bool added[] = {
    add_sampler("metropolis/random_walk", [](Scale n) { return random_walk(n << 14, 1800); }),
    add_sampler("metropolis/short_chains", [](Scale n) { return random_walk(n << 17, 10); }),
    add_sampler("metropolis/few_long_chains", [](Scale) { return random_walk(4, 2'000'000); }),
    add_sampler("metropolis/5_variables", [](Scale n) { return many_variables(5, n << 13); }),
    add_sampler("metropolis/50_variables", [](Scale n) { return many_variables(50, n << 10); }),
    add_sampler("hamiltonian/50_variables",
                [](Scale n) { return many_variables(50, n << 8, Hamiltonian()); }),
    add_sampler("hamiltonian/500_variables",
                [](Scale n) { return many_variables(500, n << 5, Hamiltonian()); }),
    add_sampler("metropolis/least_squares_10000_rows",
                [](Scale n) { return regression(squares, 10'000, n << 14); }),
    add_sampler("metropolis/logistic_1000_rows",
                [](Scale n) { return regression(logistic, 1000, n * 64); }),
    add_sampler("metropolis/logistic_10000_rows",
                [](Scale n) { return regression(logistic, 10'000, n * 8); }),
    add_sampler("gibbs/normal_pair",
                [](Scale n) {
                  return gibbs({"x ~ normal(0.99*y, 0.141)", "y ~ normal(0.99*x, 0.141)"}, n << 15);
                }),
    add_sampler("gibbs/poisson_gamma", [](Scale n) {
      return gibbs({"x ~ poisson(y)", "y ~ gamma(0.5 + x, 1.25)"}, n << 12);
    })};

void quadrature(benchmark::State& state) {
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(solve(ridge));
  }
}
BENCHMARK(quadrature)->Name("metropolis/quadrature")->Unit(benchmark::kMillisecond);

/// The arguments are the chains, and the draws in each. Their autocorrelation is 0.9.
void diagnostics(benchmark::State& state) {
  std::mt19937_64 source(1);
  std::normal_distribution<double> normal;
  Draws draws{{"x"},
              static_cast<std::size_t>(state.range(0)),
              static_cast<std::size_t>(state.range(1)),
              {{}}};
  for (double x = 0; draws.values[0].size() < draws.chains * draws.length;) {
    x = draws.values[0].emplace_back(0.9 * x + normal(source));
  }
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(diagnose(draws));
  }
  state.SetItemsProcessed(state.iterations() * state.range(0) * state.range(1));
}
BENCHMARK(diagnostics)
    ->Name("diagnose")
    ->Args({100, 1000})
    ->Args({1000, 1000})
    ->Args({4, 250'000})
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace tallywalk
