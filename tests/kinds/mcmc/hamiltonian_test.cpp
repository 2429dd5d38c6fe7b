// The default moves and their pilot, on targets with known moments.
#include <fmt/format.h>

#include <numbers>

#include "host/kinds/mcmc/sampling/pilot/metric.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/samplers.hpp"

namespace tallywalk {
namespace {

Posterior by_default(const Metropolis& model, StartingPoint start = {}) {
  return simulate(model, {.initial = std::move(start), .seed = 7}, on_one_thread);
}

void expect_plausible(const Posterior& found) {
  EXPECT_EQ(found.convergence.status, Convergence::Status::plausible) << found.convergence.reason;
}

TEST(Hamiltonian, DefaultsNeedNoStartAndGiveALargeSample) {
  const Posterior found = by_default(
      {{"x", "y", "z"}, "-(x^2 - 1.8*x*y + y^2)/0.38 + 2*log(z) - z", {}, {{"z", positive}}});
  expect_moments(found, 0, 0, 1);
  expect_moments(found, 2, 3, 3);
  EXPECT_NEAR(found.covariance[0][1], 0.9, 0.03);
  EXPECT_GT(std::ranges::min(found.ess), 10'000);
  EXPECT_LT(found.leapfrog_steps, 5);
  expect_plausible(found);
}

TEST(Hamiltonian, ADensityWithJumpsGetsARandomWalk) {
  const Posterior found = by_default({{"x"}, "-floor(x)", {}, {{"x", positive}}});
  const double ratio = 1 / std::numbers::e;
  expect_moments(found, 0, 0.5 + ratio / (1 - ratio), 1.0 / 12 + ratio / (1 - ratio) / (1 - ratio));
  EXPECT_EQ(found.leapfrog_steps, 0);
  expect_plausible(found);
}

TEST(Hamiltonian, EachKindOfBoundIsRemoved) {
  for (const RealProposal& proposal : {RealProposal(), RealProposal(TunedStep())}) {
    const Posterior found = by_default({{"x", "y", "p"},
                                        "-0.9*log(x) - x + y - 0.8*log(p - 1) - 0.8*log(3 - p)",
                                        proposal,
                                        {{"x", positive}, {"y", {.high = 2}}, {"p", {1, 3}}}});
    expect_moments(found, 0, 0.1, 0.1, 0.1);
    expect_moments(found, 1, 1, 1, 0.1);
    expect_moments(found, 2, 2, 1 / 1.4);
    expect_plausible(found);
  }
}

TEST(Hamiltonian, EdgesThatTheFormulaStatesAreNoFault) {
  const Posterior found = by_default({{"x", "y"}, "if((abs(x) < 1)*(y > 0), -y, -inf)"});
  expect_moments(found, 0, 0, 1.0 / 3);
  expect_moments(found, 1, 1, 1, 0.1);
  expect_plausible(found);
  expect_moments(by_default({{"x"}, "899*log(x) - x"}, {{"x", 1000.0}}), 0, 900, 900);
}

// The data are those of Rubin (1981), and the moments come from quadrature over tau.
TEST(Hamiltonian, CentredEightSchoolsComesOutRight) {
  Metropolis model{.variables = {"mu", "tau"}, .bounds = {{"tau", positive}}};
  std::string density = "-(mu/5)^2/2 - log1p((tau/5)^2) - 8*log(tau)";
  const std::pair<int, int> schools[] = {{28, 15}, {8, 10}, {-3, 16}, {7, 11},
                                         {-1, 9},  {1, 11}, {18, 10}, {12, 18}};
  for (const auto& [effect, error] : schools) {
    const std::string& name =
        model.variables.emplace_back(fmt::format("t{}", model.variables.size()));
    density += fmt::format(" - (({0} - mu)/tau)^2/2 - (({0} - {1})/{2})^2/2", name, effect, error);
  }
  model.log_density = density;
  const Posterior found = by_default(model);
  expect_moments(found, 0, 4.397, 3.318 * 3.318);
  expect_moments(found, 1, 3.598, 3.220 * 3.220, 0.08);
  expect_plausible(found);
}

TEST(Hamiltonian, ReachesTheNeckAndTheMouthOfAFunnel) {
  const Posterior found =
      by_default({{"v", "a", "b", "c", "d"}, "-v^2/18 - 2*v - (a^2 + b^2 + c^2 + d^2)*exp(-v)/2"});
  EXPECT_NEAR(found.mean[0], 0, 0.15);
  EXPECT_NEAR(found.sd[0], 3, 0.15);
  EXPECT_NEAR(found.quantiles[0][0], -3 * 1.96, 0.3);
}

TEST(Hamiltonian, ChainsInANegligiblePeakAreDropped) {
  const Posterior found =
      by_default({{"x"}, "log(exp(-50*(x - 3)^2) + exp(-22 - 50*(x + 3)^2))"}, {{"x", -3.0}});
  expect_moments(found, 0, 3, 0.01);
  expect_plausible(found);
}

TEST(Hamiltonian, AFunctionMaySupplyItsGradient) {
  Metropolis model = gamma_three(Hamiltonian());
  model.log_density = [](const Points& points, std::span<double> log_density) {
    for (std::size_t chain = 0; chain < points.count; ++chain) {
      log_density[chain] = 2 * std::log(points(0, chain)) - points(0, chain);
    }
  };
  EXPECT_THAT([&] { by_default(model); }, fails_with("need a gradient"));
  model.proposal = {};
  model.gradient = [&](const Points& points, std::span<double> log_density,
                       const PointBlock<double>& gradient) {
    std::get<DensityFunction>(model.log_density)(points, log_density);
    for (std::size_t chain = 0; chain < points.count; ++chain) {
      gradient(0, chain) = 2 / points(0, chain) - 1;
    }
  };
  const Posterior found = by_default(model);
  expect_moments(found, 0, 3, 3);
  // A wrong chain rule would still be exact, but would be rejected often.
  EXPECT_GT(found.ess[0], 0.4 * 128 * static_cast<double>(found.steps));
  EXPECT_LT(found.leapfrog_steps, 5);
}

// The sum of all variables has 1/1,000 of the variance that it would have without the last term.
TEST(Hamiltonian, ManyVariablesGetAMetricOfLowRankAndNoCovariance) {
  constexpr int size = 150;
  Metropolis model;
  std::string squares = "0";
  std::string total = "0";
  for (int k = 0; k < size; ++k) {
    const std::string& name = model.variables.emplace_back(fmt::format("x{}", k));
    squares += fmt::format(" + ({}/{})^2", name, k + 1);
    total += fmt::format(" + {}/{}", name, k + 1);
  }
  model.log_density = fmt::format("-({})/2 - 999*({})^2/{}", squares, total, 2 * size);
  const Posterior found = simulate(model, {.chains = 32, .steps = 500}, on_one_thread);
  EXPECT_TRUE(found.covariance.empty());
  EXPECT_LT(found.leapfrog_steps, 12);
  for (int k = 0; k < size; ++k) {
    EXPECT_NEAR(found.mean[k], 0, 5 * found.mean_se[k]);
    EXPECT_NEAR(found.sd[k] / (k + 1), std::sqrt(1 - 0.999 / size), 0.05);
    EXPECT_NEAR(found.quantiles[4][k] / (k + 1), 1.953, 0.15);
  }
  expect_plausible(found);
}

TEST(Hamiltonian, ThreadsThatShareAnExpensivePilotDoNotChangeIt) {
  const Metropolis model{{"a", "b"}, "-sum(log1p((v - a - b*u)^2))", {}, {}, {}, line_data(2000)};
  const Sampling sampling = {.chains = 64, .warmup = 2, .steps = 20};
  expect_identical(simulate(model, sampling, {Backend::cpu, 4}),
                   simulate(model, sampling, on_one_thread));
}

TEST(WhiteningMetric, FindsANormalTargetFromDrawsThatAreNotFromIt) {
  Eigen::Matrix2d precision;
  precision << 5e6, -2e3, -2e3, 1;
  const Eigen::MatrixXd draws =
      Eigen::MatrixXd::Random(24, 2) * Eigen::Vector2d(1e-2, 0.3).asDiagonal();
  WhiteningMetric metric(Eigen::Vector2d::Ones());
  for (int round = 0; round < 5; ++round) {
    metric.update(draws, -draws * precision, 1, 1e6);
  }
  EXPECT_NEAR(metric.marginal_scales()[0], 1e-3, 1e-5);
  EXPECT_NEAR(metric.marginal_scales()[1], std::sqrt(5), 0.02);
  EXPECT_NEAR(metric.conditional_scales()[1], 1, 0.01);
}

}  // namespace
}  // namespace tallywalk
