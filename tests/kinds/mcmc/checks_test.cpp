// The references, the verdict, and the command line.
#include "host/formula/collapse_sums.hpp"
#include "host/formula/parse.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/program.hpp"
#include "tests/support/samplers.hpp"

namespace tallywalk {
namespace {

using testing::HasSubstr;
using Status = Convergence::Status;

void expect_reference(const Metropolis& model, double mean, double variance, double tolerance) {
  SCOPED_TRACE(std::get<std::string>(model.log_density));
  const TargetMoments exact = solve(model);
  EXPECT_NEAR(exact.mean[0], mean, tolerance * std::sqrt(variance));
  EXPECT_NEAR(exact.covariance[0][0] / variance, 1, tolerance);
}

TEST(Quadrature, MatchesKnownLaws) {
  expect_reference(gamma_three(), 3, 3, 1e-9);
  expect_reference({{"x"}, "-log(x*(1 - x))/2", {}, {{"x", {0, 1}}}}, 0.5, 0.125, 1e-5);
  expect_reference({{"x"}, "x", {}, {{"x", {.high = 0}}}}, -1, 1, 1e-9);
  expect_reference({{"x"}, "-3*log1p(x^2/5)"}, 0, 5.0 / 3, 1e-7);
  expect_reference({{"x"}, "-abs(x - 2)"}, 2, 2, 1e-6);
  expect_reference({{"x"}, "-1e9 - (x - 1e6)^2/2e-4"}, 1e6, 1e-4, 1e-5);
  expect_reference({{"x"}, "-(x/1e-45 - 7)^2/2"}, 7e-45, 1e-90, 1e-9);
  expect_reference({{"x"}, "-min((x - 20)^2, (x + 20)^2)/2"}, 0, 401, 1e-8);
}

TEST(Quadrature, FindsANeedleThatNoConstantPointsTo) {
  // It holds half of the mass.
  expect_reference({{"x"}, "log(exp(-x^2/2) + 1e6*exp(-(7*x - 1000)^2/(2*49e-12)))"}, 500.0 / 7,
                   0.5 + 250'000.0 / 49, 1e-6);
}

TEST(Quadrature, FollowsNarrowAndCurvedRidges) {
  expect_reference({{"x", "y"}, "-((x - 300)^2/1e4 + (y - 50*x)^2*1e4)/2"}, 300, 1e4, 1e-8);
  // y given x is normal about x^2, so its mean is 1 and its variance 2 + 1/4.
  expect_reference({{"y", "x"}, "-x^2/2 - 2*(y - x^2)^2"}, 1, 2.25, 1e-4);
}

// The means are those of a sum over a grid of 301 by 301 logarithms.
TEST(Quadrature, RulesOutOtherPeaksOfABetaBinomial) {
  const auto data = std::make_shared<DataTable>(
      DataTable{.names = {"k", "n"},
                .columns = {{0, 1, 3, 2, 5, 4, 0, 7, 2, 3, 9, 1},
                            {20, 19, 20, 18, 20, 20, 17, 20, 19, 20, 20, 20}}});
  const TargetMoments exact =
      solve(Metropolis{{"a", "b"},
                       "sum(lgamma(a + k) + lgamma(b + n - k) - lgamma(a + b + n)) - (a + b)/10"
                       " + 12*(lgamma(a + b) - lgamma(a) - lgamma(b))",
                       {},
                       {{"a", positive}, {"b", positive}},
                       {},
                       data});
  EXPECT_NEAR(exact.mean[0], 2.4295495, 1e-5);
  EXPECT_NEAR(exact.mean[1], 12.837384, 1e-4);
}

/// The stated error must cover the true one.
void expect_stated_error(const Metropolis& model, double mean, double variance) {
  SCOPED_TRACE(std::get<std::string>(model.log_density));
  const TargetMoments exact = solve(model);
  EXPECT_NEAR(exact.mean[0], mean, (exact.error_bound + 1e-9) * std::sqrt(variance));
  EXPECT_NEAR(exact.covariance[0][0] / variance, 1, exact.error_bound + 1e-9);
}

TEST(Quadrature, KeepsItsStatedErrorWithMassAgainstABound) {
  expect_stated_error({{"p"}, "-0.9*log(p) - 0.9*log(1 - p)", {}, {{"p", {0, 1}}}}, 0.5,
                      0.25 / 1.2);
  expect_stated_error({{"x"}, "-0.95*log(x - 7) - x", {}, {{"x", {.low = 7}}}}, 7.05, 0.05);
  // Here the distance from the bound is lost to rounding, with 3% of the mass.
  EXPECT_THROW(solve(Metropolis{{"x"}, "-0.9*log(1 - x^2)", {}, {{"x", {-1, 1}}}}), RunError);
}

TEST(Quadrature, WeighsTheAliasPeaksOfASinusoid) {
  // The times are nearly whole numbers, so frequencies 2 pi apart fit nearly as well.
  DataTable data{.names = {"t", "y"}, .columns = {{}, {}}};
  for (int k = 1; k <= 40; ++k) {
    data.columns[0].push_back(k + 0.008 * std::sin(k * k));
    data.columns[1].push_back(std::sin(1.3 * data.columns[0].back()) + 0.1 * std::cos(k * k * k));
  }
  const Metropolis model{.variables = {"w"},
                         .log_density = "-sum((y - sin(w*t))^2)/0.02",
                         .bounds = {{"w", {0, 10}}},
                         .data = std::make_shared<DataTable>(data)};
  const Formula formula =
      parse_formula(std::get<std::string>(model.log_density), {{"w"}, {}, model.data}, "");
  std::array<double, 3> sums = {};
  for (int k = 0; k < 25'000; ++k) {
    const double w = k * 4e-4;
    const double weight = std::exp(formula({w}));
    sums = {sums[0] + weight, sums[1] + weight * w, sums[2] + weight * w * w};
  }
  const double mean = sums[1] / sums[0];
  ASSERT_GT(mean, 1.5);
  expect_stated_error(model, mean, sums[2] / sums[0] - mean * mean);
}

TEST(Quadrature, FindsTheFarPeakOfAnyFormula) {
  // Each is symmetric about 40, with two peaks of sd 0.001 or so that are far apart.
  for (const char* text : {"-((x - 40)^2 - 729)^2*200", "-(abs(x - 40) - 27)^2/2e-6"}) {
    const TargetMoments exact = solve(Metropolis{{"x"}, std::string(text).append("*1e-4")});
    EXPECT_NEAR(exact.mean[0], 40, 1e-4) << text;
    try {
      EXPECT_NEAR(solve(Metropolis{{"x"}, text}).mean[0], 40, 1e-2) << text;
    } catch (const RunError& error) {
      EXPECT_THAT(error.what(), HasSubstr("peaks"));
    }
  }
}

TEST(Quadrature, RefusesWhatItCannotVouchFor) {
  // No variance, no integral, and a needle too low to start from and too thin for the grid.
  for (const char* text :
       {"-log1p(x^2)", "x", "0*x", "log(exp(-x^2/2) + 0.1*exp(-(7*x - 1000)^2/(2*49e-8)))"}) {
    EXPECT_THROW(solve(Metropolis{{"x"}, text}), RunError) << text;
  }
  EXPECT_THROW(
      solve(Metropolis{
          {"x", "y"},
          "log(exp(-(x^2 - 1.8*x*y + y^2)/2) + 100*exp(-((7*x - 1000)^2 + (3*y + 50)^2)/0.1))"}),
      RunError);
  EXPECT_THROW(solve(gamma_three(DrawStatements{"x ~ poisson(3)"})), RunError);
}

Gibbs pair(double rho) {
  return {.updates = {"x ~ normal(1 + rho*(y + 2), sqrt(1 - rho^2))",
                      "y ~ normal(rho*(x - 1) - 2, sqrt(1 - rho^2))"},
          .parameters = {{"rho", rho}}};
}

TEST(NormalScan, PairHasAutocorrelationRhoToTheTwoK) {
  for (const Gibbs& model : {pair(0.9), Gibbs{{"x", "y"}, {}, {1, -2}, {{1, 0.9}, {0.9, 1}}}}) {
    const TargetMoments exact = solve(model);
    EXPECT_NEAR(exact.mean[1], -2, 1e-12);
    EXPECT_NEAR(exact.covariance[0][1], 0.9, 1e-12);
    for (int lag = 0; lag <= max_lag; ++lag) {
      EXPECT_NEAR(exact.autocorrelation[1][lag], std::pow(0.9, 2 * lag), 1e-12);
    }
  }
}

TEST(NormalScan, OtherScansHaveNoReference) {
  for (const char* update : {"x ~ normal(x, 1)", "x ~ normal(sin(x), 1)", "x ~ normal(x*x > 1, 1)",
                             "x ~ normal(0, 1 + abs(x))", "x ~ uniform(0, 1)"}) {
    EXPECT_THROW(solve(Gibbs{.updates = {update}}), RunError) << update;
  }
}

TEST(MomentVerdict, CatchesTwoPercentErrors) {
  const Posterior sample = simulate(pair(0.5), from({{"x", 0.0}, {"y", 0.0}}, 2048), on_one_thread);
  const TargetMoments right = solve(pair(0.5));
  EXPECT_EQ(compare(sample, right).status, Verdict::Status::agrees);
  std::array wrong = {right, right, right};
  wrong[0].mean[0] += 0.02;
  wrong[1].covariance[1][1] *= 1.02;
  wrong[2].covariance[0][1] += 0.02;
  EXPECT_THAT(compare(sample, wrong[0]).reason, HasSubstr("the mean of x"));
  EXPECT_THAT(compare(sample, wrong[1]).reason, HasSubstr("the variance of y"));
  EXPECT_THAT(compare(sample, wrong[2]).reason, HasSubstr("the covariance of x and y"));
}

// A right run disagrees once in 1,000, so more than 3 alarms in 300 have a chance of 3e-4.
TEST(MomentVerdict, HoldsItsLevelForFewSkewedDraws) {
  const Gibbs model{.updates = {"x ~ gamma(3, 1)"}};
  const TargetMoments exact = solve(gamma_three());
  Sampling sampling = from({{"x", 1.0}}, 12, 0, 2);
  int alarms = 0;
  for (sampling.seed = 0; sampling.seed < 300; ++sampling.seed) {
    const Verdict verdict = compare(simulate(model, sampling, on_one_thread), exact);
    alarms += verdict.status == Verdict::Status::disagrees ? 1 : 0;
  }
  EXPECT_LE(alarms, 3);
}

TEST(NormalScan, ProvesOrRefutesConvergence) {
  const StartingPoint far = {{"x", 10.0}, {"y", 10.0}};
  const auto status = [&](std::uint64_t warmup) {
    return simulate(pair(0.9), from(far, 4, warmup, 10), on_one_thread).convergence.status;
  };
  EXPECT_EQ(status(50), Status::proved);
  EXPECT_EQ(status(10), Status::failed);
  EXPECT_EQ(status(Sampling::automatic), Status::proved);
}

TEST(CollapseSums, KeepsTheValueAndDropsTheRows) {
  const Scope scope{{"a", "b"}, {}, line_data(200)};
  const std::pair<const char*, bool> cases[] = {{"sum(-log(b) - ((v - a - b*u)/b)^2/2)", false},
                                                {"sum((v + 1e6 - (a + 1e6) - b*u)^2)", false},
                                                {"sum(v*log(a) - a*u - lgamma(v + 1))", false},
                                                {"sum(((v - a*u)/(1 + u))^2)*sum(a)", false},
                                                {"sum((v - a*(u - sum(u*b)))^2)", false},
                                                {"sum(v*(a + b*u) - exp(a + b*u))", true}};
  for (const auto& [text, keeps_sum] : cases) {
    const Formula whole = parse_formula(text, scope, "formula");
    const Formula collapsed = collapse_sums(whole);
    EXPECT_NEAR(collapsed({1.9, 3.1}) / whole({1.9, 3.1}), 1, 1e-8) << text;
    EXPECT_EQ(std::ranges::count(collapsed.nodes(), Op::sum, &Node::op) > 0, keeps_sum) << text;
  }
}

using SamplerCommands = ProgramTest;

TEST_F(SamplerCommands, DiagnoseRepeatsTheRunsOwnDiagnostics) {
  write("study.toml",
        "kind = 'gibbs'\nupdates = ['x ~ normal(x/2, 1)']\ninitial = { x = 0 }\n"
        "chains = 4\nwarmup = 50\nsteps = 301\n");
  const Ended run = shell("tallywalk run study.toml --json --out results");
  ASSERT_EQ(run.status, 0) << run.err;
  const std::size_t first = run.out.find("\"rhat\"");
  const std::string statistics = run.out.substr(first, run.out.find("nested", first) - first);
  EXPECT_THAT(shell("tallywalk diagnose results/draws.csv --json").out, HasSubstr(statistics));
  EXPECT_THAT(shell("(echo CHAIN,Draw,x; tail -n +2 results/draws.csv | sort -s -t, -k2,2nr) >"
                    " turned.csv; tallywalk diagnose turned.csv --json")
                  .out,
              HasSubstr(statistics));
}

TEST_F(SamplerCommands, DiagnoseNamesWhatIsWrongWithAFile) {
  for (const auto& [text, message] :
       {std::pair("chain,draw,x\n0,0,1\n0,1,2\n1,0,3\n", "draws.csv:4: chain 1 has 1 draws"),
        {"chain,draw,x\n0,0,1\n0,0,2\n", "draws.csv:3: the chain has draw 0 twice"},
        {"draw,x\n0,1\n0,2\n", "a column called chain"}}) {
    write("draws.csv", text);
    const Ended ended = shell("tallywalk diagnose draws.csv");
    EXPECT_EQ(ended.status, 2);
    EXPECT_THAT(ended.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace tallywalk
