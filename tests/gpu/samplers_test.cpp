// Real-valued chains on a GPU, with their formulas compiled by NVRTC.
#include "tests/support/samplers.hpp"

#include "tests/support/errors.hpp"
#include "tests/support/gpu.hpp"

namespace tallywalk {
namespace {

using GpuSamplers = GpuTest;
const Options on_gpu = {Backend::cuda};

// Only sums over many rows are added in another order than on the CPU.
void expect_same_as_cpu(const auto& model, const Sampling& sampling) {
  expect_identical(simulate(model, sampling, on_gpu), simulate(model, sampling, on_one_thread));
}

TEST_F(GpuSamplers, TunedWalkEqualsTheCpus) {
  expect_same_as_cpu(
      Metropolis{{"x", "y"}, "log(x) - x - (y - x)^2", TunedStep(), {{"x", positive}}},
      from({{"x", "uniform(1, 2)"}, {"y", 0.0}}, 2100, 3, 19));
}

// The chains past the detailed ones take four steps at a time, from steps that are no multiples
// of 4.
TEST_F(GpuSamplers, UnrolledSweepsEqualTheCpus) {
  const Gibbs model{
      .updates = {"x ~ normal(y/2, 1)", "y ~ normal(x/2, 1)", "z ~ normal(z/2 + 1e5*(x > 3), 1)"}};
  expect_same_as_cpu(model, from({{"x", 0.0}, {"y", 0.0}, {"z", 0.0}}, 2100, 9, 27));
}

TEST_F(GpuSamplers, HamiltonianMovesEqualTheCpus) {
  const Metropolis model{{"x", "y", "p"},
                         "log(x) - x - (y - x)^2 - 0.8*log(p*(1 - p))",
                         {},
                         {{"x", positive}, {"p", {0, 1}}}};
  expect_same_as_cpu(model, from({}, 70, 3, 45));
}

TEST_F(GpuSamplers, ManyVariablesEqualTheCpus) {
  Metropolis model;
  std::string squares = "0";
  std::string total = "0";
  while (model.variables.size() < 101) {
    const std::string& name =
        model.variables.emplace_back("x" + std::to_string(model.variables.size()));
    squares += " + " + name + "^2";
    total += " + " + name;
  }
  model.log_density = "-(" + squares + ") - (" + total + ")^2";
  expect_same_as_cpu(model, from({}, 20, 1, 20));
}

TEST_F(GpuSamplers, DiscreteAndMetropolisUpdatesEqualTheCpus) {
  const Gibbs model{
      .updates = {"s ~ discrete(0, 6, s*log(x) - lgamma(s + 1))", "x ~ metropolis(s*log(x) - 2*x)"},
      .bounds = {{"x", positive}}};
  expect_same_as_cpu(model, from({{"s", 0.0}, {"x", 1.0}}, 70, 5, 35));
}

TEST_F(GpuSamplers, HastingsRatioEqualsTheCpus) {
  expect_same_as_cpu(gamma_three(DrawStatements{"x ~ gamma(4, 4/x)"}),
                     from({{"x", 1.0}}, 70, 5, 70));
}

TEST_F(GpuSamplers, ConditionalsEqualTheCpus) {
  expect_same_as_cpu(beta_binomial(), from({{"k", 0.0}, {"p", 0.5}}, 70, 5, 35));
}

TEST_F(GpuSamplers, StationaryStartEqualsTheCpus) {
  Gibbs model{{"a", "b", "c", "d", "e"}, {}, {1, 2, 3, 4, 5}, SquareMatrix(5, {1, 1, 1, 1, 1})};
  for (int k = 0; k < 5; ++k) {
    model.covariance[k][k] += k + 1;
  }
  expect_same_as_cpu(model, {AtEquilibrium(), 40, 0, 35});
}

TEST_F(GpuSamplers, RowsSharedByThreadsAgreeWithQuadrature) {
  const Metropolis model{{"a"}, "-sum(log1p((v - a - 3*u)^2))", {}, {}, {}, line_data(70)};
  const Posterior sample = simulate(model, from({{"a", 2.0}}, 32, 30, 50), on_gpu);
  const TargetMoments exact = solve(model);
  expect_moments(sample, 0, exact.mean[0], exact.covariance[0][0], 0.3);
}

TEST_F(GpuSamplers, UndefinedDensityIsReported) {
  EXPECT_THAT(
      [] {
        simulate(Metropolis{{"x"}, "sqrt(x) - x^2", StepScale{{1}}}, from({{"x", 1.0}}, 40, 0, 9),
                 on_gpu);
      },
      fails_with("NaN at x = -", "bounds"));
}

}  // namespace
}  // namespace tallywalk
