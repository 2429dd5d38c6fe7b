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
  const auto result = std::get<FitResult>(run(FitStudy{fit, {{}, 32, 20, 800}}));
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

// This likelihood is costly, so the normal approximation guides the pilot and screens the moves.
TEST(Fit, ThousandsOfArrivalsGiveTheConjugateGamma) {
  const Fit fit{{"abs(a)*(n >= 0)"}, counts({0, 1}, {1000, 5000}), {"a ~ gamma(2, 0.001)"}};
  const Posterior sample = simulate(fit, {{}, 32, 20, 100});
  const double variance = 4002 / 1.001 / 1.001;
  EXPECT_NEAR(sample.mean[0], 4002 / 1.001, 5 * sample.mean_se[0]);
  EXPECT_NEAR(sample.covariance[0][0] / variance, 1, 0.15);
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

TEST(Fit, APriorThatTheCountsContradictIsSampled) {
  expect_posterior({{"a"}, counts({0, 1}, {0, 1000}), {"a ~ exponential(10)"}}, 1001 / 11.0,
                   1001 / 121.0);
}

// The peaks are at -10 and 10, and the prior gives the positive one e times the other's weight.
TEST(Fit, PeaksFarApartGetTheirWeights) {
  const auto result = std::get<FitResult>(
      run(FitStudy{{{"a^2"}, counts({0, 100}, {0, 10'000}), {"a ~ normal(5, 10)"}}}));
  const double mean = 10 * std::tanh(0.5);
  EXPECT_NEAR(result.empirical->mean[0], mean, 0.02 + 5 * result.empirical->mean_se[0]);
  EXPECT_LT(result.empirical->mean_se[0], 0.3);
  EXPECT_NEAR(result.exact->mean[0], mean, 2e-3);
}

// The peak at 7 holds nearly all the mass, in a billionth of the prior's range.
TEST(Fit, ANeedleThatOnlyTheSearchFindsFailsTheRun) {
  const Fit fit{{"if(abs(a - 7) < 1e-8, 100 + 1e10*(a - 7), 5 + a/10)"},
                counts({0, 1}, {0, 100}),
                {"a ~ uniform(0, 10)"}};
  const FitStudy study{fit, {StartingPoint{{"a", 7.0}}, 8, 20, 500}};
  const auto result = std::get<FitResult>(run(study));
  EXPECT_NEAR(result.maximum_likelihood.se[0], 1e-9, 1e-11);
  EXPECT_THAT(result.empirical->convergence.reason, HasSubstr("narrow peak"));
}

// Given a + b, which is gamma(2 + 10^8, 1 + 10^6), the share of a is uniform.
TEST(Fit, AThinRidgeIsFollowedToItsEnds) {
  const Fit fit{
      {"a + b"}, counts({0, 1e6}, {0, 1e8}), {"a ~ exponential(1)", "b ~ exponential(1)"}};
  const Posterior sample = simulate(fit, FitStudy().sampling);
  EXPECT_NEAR(sample.mean[0], 50, 5 * sample.mean_se[0]);
  EXPECT_NEAR(sample.covariance[0][0] / (1e4 / 12), 1, 0.08);
  EXPECT_EQ(sample.convergence.status, Convergence::Status::plausible);
}

TEST(Fit, TheReferenceKeepsTheMassThatAVaguePriorHasBelowAnyDouble) {
  const FitStudy study{{{"a"}, counts({0, 10}, {0, 0}), {"a ~ gamma(0.001, 0.001)"}}};
  EXPECT_NEAR(std::get<FitResult>(exact(study)).exact.value().mean[0] / (0.001 / 10.001), 1, 1e-5);
}

// The rate's posterior is gamma(12, 5), so the arrivals in a time h are negative binomial.
TEST(Forecast, CarriesTheUncertaintyOfTheRate) {
  for (const char* birth : {"a", "abs(a)*(n >= 0)"}) {
    const FitStudy study{{{birth}, counts({2000, 2004}, {0, 10}), {"a ~ gamma(2, 1)"}},
                         {.chains = 8, .warmup = 20, .steps = 500},
                         {2004, 2009}};
    const Population forecast = std::get<FitResult>(run(study)).forecast.at(0);
    EXPECT_NEAR(forecast.mean[0], 10, 1e-9);
    EXPECT_NEAR(forecast.mean[1], 22, 0.4);
    EXPECT_NEAR(forecast.variance[1], 24, 2);
    EXPECT_NEAR(forecast.quantiles[4][1], 33, 1);
  }
}

// Until t = 1 the population stays the 6 that were seen plus a Poisson(4) that were not.
TEST(Forecast, CarriesTheUncertaintyOfTheLastPopulation) {
  const FitStudy study{{.model = {"0", "mu*n*(t > 1)"},
                        .counts = counts({0}, {6}),
                        .priors = {"mu ~ uniform(0.999, 1.001)"},
                        .observe = "count ~ binomial(n, 0.6)",
                        .first = "n ~ poisson(10)"},
                       {.chains = 4, .warmup = 10, .steps = 100},
                       {1, 3}};
  const Population forecast = std::get<FitResult>(run(study)).forecast.at(0);
  EXPECT_NEAR(forecast.mean[0], 10, 1e-6);
  EXPECT_NEAR(forecast.variance[0], 4, 1e-6);
  const double survives = std::exp(-2);
  EXPECT_NEAR(forecast.extinct[1], std::pow(1 - survives, 6) * std::exp(-4 * survives), 5e-4);
}

TEST(Fit, NothingDependsOnTheThreads) {
  const FitStudy study{
      arrivals("gamma(3, 2)"), {.chains = 5, .warmup = 10, .steps = 200}, {12, 20}};
  const auto one = std::get<FitResult>(run(study, {.threads = 1}));
  const auto three = std::get<FitResult>(run(study, {.threads = 3}));
  EXPECT_EQ(one.maximum_likelihood.estimate, three.maximum_likelihood.estimate);
  EXPECT_EQ(one.empirical->mean, three.empirical->mean);
  EXPECT_EQ(one.exact->mean, three.exact->mean);
  EXPECT_EQ(one.forecast[0].mean, three.forecast[0].mean);
  EXPECT_EQ(one.forecast[0].quantiles, three.forecast[0].quantiles);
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

TEST_F(FitCommand, ForecastsFromDatesAndPlotsTheCountsFirst) {
  write("counts.csv", "Date;Count\n01.02.2020;0\n01.03.2020;60\n20.04.2020;158\n");
  write("fit.toml", R"x(kind = "fit"
model = "poisson"
data = "counts.csv"
priors = ["lambda ~ uniform(0, 9)"]
forecast = { times = ["2020-05-01"] })x");
  const Ended ended = shell("tallywalk run fit.toml --out results");
  EXPECT_THAT(ended.out, testing::AllOf(HasSubstr("t = 0 on 2020-02-01"), HasSubstr("2020-05-01")));
  EXPECT_THAT(contents(folder / "results/forecast.csv"), HasSubstr(",90,2020-05-01,180."));
  const std::string page = contents(folder / "results/report.html");
  EXPECT_LT(page.find("The counts and the fit"), page.find("Maximum likelihood"));
  EXPECT_LT(page.find("forecast, 95%"), page.find("Maximum likelihood"));
  EXPECT_THAT(shell("tallywalk exact fit.toml --set 'forecast.times=[70]'").err,
              HasSubstr("79 days"));
}

TEST_F(FitCommand, SaysFirstThatTheModelCannotHaveMadeTheCounts) {
  write("fit.toml", R"x(kind = "fit"
birth = "a"
death = "0.1*n"
data = { time = [0, 1, 2, 3, 4, 5], count = [100, 160, 90, 150, 70, 140] }
priors = ["a ~ uniform(0, 100)"])x");
  EXPECT_THAT(shell("tallywalk exact fit.toml").out,
              testing::AllOf(testing::StartsWith("THE MODEL CANNOT"), HasSubstr("observe")));
}

}  // namespace
}  // namespace tallywalk
