#include <gmock/gmock.h>

#include <cmath>

#include "tallywalk/study.hpp"
#include "tests/support/fits.hpp"
#include "tests/support/program.hpp"

namespace tallywalk {
namespace {

using testing::HasSubstr;

/// 25 arrivals in 10 units of time.
Fit arrivals(const std::string& prior, const std::string& birth = "a") {
  return {{birth}, counts({0, 1, 4, 10}, {3, 5, 14, 28}), {"a ~ " + prior}};
}

/// The chains are held to five standard errors, and the quadrature to its tolerance.
void expect_posterior(const Fit& fit, double mean, double variance) {
  SCOPED_TRACE(fit.priors[0]);
  const auto result = std::get<FitResult>(run(FitStudy{fit, {{}, 64, 50, 400}}));
  const Posterior& sample = *result.empirical;
  EXPECT_NEAR(sample.mean[0], mean, 5 * sample.mean_se[0]);
  EXPECT_LT(sample.mean_se[0], 0.03 * std::sqrt(variance));
  EXPECT_NEAR(sample.covariance[0][0] / variance, 1, 0.15);
  EXPECT_NEAR(result.exact->mean[0] / mean, 1, 1e-7);
  EXPECT_NEAR(result.exact->covariance[0][0] / variance, 1, 1e-6);
  EXPECT_EQ(result.verdict->status, Verdict::Status::agrees);
  EXPECT_EQ(sample.convergence.status, Convergence::Status::plausible);
}

TEST(Fit, ArrivalsGiveTheConjugateGamma) {
  expect_posterior(arrivals("gamma(3, 2)"), 28 / 12.0, 28 / 144.0);
  expect_posterior(arrivals("exponential(2)", "abs(a)*(n >= 0)"), 26 / 12.0, 26 / 144.0);
  expect_posterior(arrivals("uniform(0, 1e6)"), 2.6, 0.26);
}

TEST(Fit, SurvivorsGiveTheConjugateBeta) {
  // 6 of 10 survive one unit of time, each with chance q.
  expect_posterior({{"0", "-log(q)*n"}, counts({0, 1}, {10, 6}), {"q ~ beta(2, 3)"}}, 8 / 15.0,
                   8 * 7 / (15.0 * 15 * 16));
}

TEST(Fit, CountsThatSayNothingLeaveThePrior) {
  const auto extinct = counts({0, 1}, {0, 0});
  expect_posterior({{"exp(a)*n"}, extinct, {"a ~ normal(3, 2)"}}, 3, 4);
  expect_posterior({{"a*n"}, extinct, {"a ~ lognormal(1, 0.3)"}}, std::exp(1.045),
                   std::exp(2.09) * std::expm1(0.09));
}

TEST(Fit, APeakAtTheEndOfTheRangeIsSampled) {
  expect_posterior({{"a"}, counts({0, 10}, {4, 4}), {"a ~ uniform(0, 100)"}}, 0.1, 0.01);
}

TEST(Fit, AVaguePriorIsSampledWhereMostOfItIsTooCostly) {
  expect_posterior(arrivals("uniform(0, 1e9)", "abs(a)*(n >= 0)"), 2.6, 0.26);
}

TEST(Fit, DrawsDoNotDependOnTheThreads) {
  const Sampling sampling{.chains = 5, .warmup = 10, .steps = 50};
  const Fit fit = arrivals("gamma(3, 2)");
  EXPECT_EQ(simulate(fit, sampling, {.threads = 1}).mean,
            simulate(fit, sampling, {.threads = 3}).mean);
}

using FitCommand = ProgramTest;

TEST_F(FitCommand, ReadsSeriesAndWritesItsTables) {
  write("counts.csv", "series,time,count\nb,0,9\na,0,4\na,2,7\nb,1,NA\nb,3,5\na,3,6\n");
  write("fit.toml", R"x(kind = "fit"
model = "linear"
data = "counts.csv"
priors = ["lambda ~ uniform(0, top)", "mu ~ exponential(1)"]
parameters = { top = 2 })x");
  const Ended ended = shell("tallywalk run fit.toml --out results");
  EXPECT_EQ(ended.status, 0) << ended.err;
  EXPECT_THAT(ended.out, testing::AllOf(HasSubstr("Maximum likelihood"), HasSubstr("agrees")));
  EXPECT_THAT(ended.err, HasSubstr("without a count"));
  EXPECT_THAT(contents(folder / "results/maximum_likelihood.csv"), HasSubstr("\nmu,0."));
  EXPECT_THAT(shell("tallywalk exact fit.toml --json").out, HasSubstr("log_likelihood"));

  write("counts.csv", "series,time,count\na,0,4\na.,1,5\na,2,7\n");
  EXPECT_THAT(shell("tallywalk exact fit.toml").err, HasSubstr("counts.csv:3: the series \"a.\""));
  write("counts.csv", "time,count\n3/12,4\n4/12,5\n");
  EXPECT_THAT(shell("tallywalk exact fit.toml").err, HasSubstr("the time is \"3/12\""));
  write("counts.csv", "series,time,count\na,0,4\nb,1,5\na,2,7\n");
  EXPECT_THAT(shell("tallywalk exact fit.toml").err, HasSubstr("only one count"));
  write("counts.csv", "series,time,count\na,0,4\nA,1,5\na,2,7\n");
  EXPECT_THAT(shell("tallywalk exact fit.toml").err, HasSubstr("letter case"));

  write("counts.csv", "time,count\n0,3\n1,0\n\n2,1\n");
  const Ended refused = shell("tallywalk run fit.toml");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("counts.csv:5"));
}

}  // namespace
}  // namespace tallywalk
