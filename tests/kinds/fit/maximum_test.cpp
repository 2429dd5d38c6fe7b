#include <gmock/gmock.h>

#include <cmath>

#include "host/kinds/fit/reference/peak.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/fits.hpp"

namespace tallywalk {
namespace {

using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::IsNan;

TEST(MaximumLikelihood, OfArrivalsIsTheirRateUnderAnyPriorAndUnit) {
  for (const char* prior : {"uniform(0, 1000*unit)", "normal(0, 50*unit)", "gamma(2, 1/unit)",
                            "lognormal(log(unit), 3)", "exponential(0.001/unit)"}) {
    for (const double unit : {1.0, 1e-30}) {
      const Fit fit{{.birth = "a", .parameters = {{"unit", unit}}},
                    counts({0, 1 / unit, 4 / unit, 10 / unit}, {3, 5, 14, 28}),
                    {std::string("a ~ ") + prior}};
      const MaximumLikelihood found = maximum_likelihood(fit);
      EXPECT_NEAR(found.estimate[0] / unit, 2.5, 2e-5) << prior;
      EXPECT_NEAR(found.se[0] / unit, 0.5, 1e-4) << prior;
    }
  }
}

TEST(MaximumLikelihood, HasTheErrorsOfTwoCorrelatedRates) {
  // Series that stay below 100 have arrivals at a, and those above at a + b.
  auto table = std::make_shared<DataTable>();
  table->names = {"series", "time", "count"};
  table->columns = {{1, 1, 2, 2}, {0, 1, 0, 100}, {0, 4, 1000, 1900}};
  const MaximumLikelihood found =
      maximum_likelihood({.model = {"if(n < 100, a, a + b)"},
                          .counts = table,
                          .priors = {"b ~ uniform(0, 20)", "a ~ uniform(0, 20)"},
                          .variables = {"a", "b"}});
  EXPECT_NEAR(found.estimate[0], 4, 1e-3);
  EXPECT_NEAR(found.estimate[1], 5, 1e-3);
  EXPECT_NEAR(found.se[0], 2, 5e-3);
  EXPECT_NEAR(found.se[1], std::sqrt(4 + 0.09), 5e-3);
  EXPECT_NEAR(found.covariance[0][1], -4, 2e-2);
}

// The counts were simulated with K = 60, which they reach.
TEST(MaximumLikelihood, LetsLogisticBirthsStopAtTheCapacity) {
  const auto table = counts({0, 2, 4, 6, 8, 9, 11, 13, 15, 17, 20, 23, 25, 28},
                            {5, 11, 26, 40, 50, 55, 51, 60, 56, 56, 59, 55, 52, 57});
  const DrawStatements priors = {"g ~ normal(0, 2)", "d ~ uniform(0, 3)", "K ~ uniform(10, 300)"};
  const Fit plain{{"g*n*(1 - n/K)", "d*n"}, table, priors};
  const MaximumLikelihood found = maximum_likelihood(plain);
  EXPECT_NEAR(found.estimate[2], 60, 2 * found.se[2]);
  EXPECT_NEAR(log_likelihood(plain, {0.8, 0.05, 60.5}),
              log_likelihood({{"g*n*max(0, 1 - n/K)", "d*n"}, table, priors}, {0.8, 0.05, 60.5}),
              1e-9);
  EXPECT_EQ(log_likelihood({plain.model, counts({0, 1}, {9, 8}), priors}, {-1, 0.1, 60}),
            -INFINITY);
}

TEST(MaximumLikelihood, SaysWhenThereIsNoStandardError) {
  const auto steady = counts({0, 1, 2}, {7, 7, 7});
  for (const char* prior : {"mu ~ uniform(0, 1)", "mu ~ normal(1, 1)"}) {
    const MaximumLikelihood at_end = maximum_likelihood({{"0", "mu*n"}, steady, {prior}});
    EXPECT_NEAR(at_end.estimate[0], 0, 1e-8);
    EXPECT_TRUE(std::isnan(at_end.se[0]));
    EXPECT_THAT(at_end.notes, Contains(HasSubstr("end of the range of mu")));
  }
  const MaximumLikelihood ridge = maximum_likelihood(
      {{"a + b"}, counts({0, 10}, {0, 25}), {"a ~ uniform(0, 2)", "b ~ uniform(0, 2)"}});
  EXPECT_NEAR(ridge.estimate[0] + ridge.estimate[1], 2.5, 1e-4);
  EXPECT_TRUE(std::isnan(ridge.se[0]));
  EXPECT_THAT(ridge.notes, Contains(HasSubstr("flat")));
}

TEST(MaximumLikelihood, HasErrorsThatDoNotDependOnThePriors) {
  for (const char* prior : {"a ~ normal(1, 0.01)", "a ~ gamma(1e4, 1e4)", "a ~ uniform(0, 1e9)"}) {
    const MaximumLikelihood found =
        maximum_likelihood({{"a"}, counts({0, 10}, {0, 1000}), {prior}});
    EXPECT_NEAR(found.se[0], std::sqrt(10), 1e-3) << prior;
    EXPECT_NEAR(found.aic, 2 - 2 * (1000 * std::log(1000) - 1000 - std::lgamma(1001)), 1e-8);
  }
}

TEST(MaximumLikelihood, FindsNoErrorsOnStraightOrCurvedRidges) {
  for (const char* birth : {"a + b", "a*b", "a/b", "a + 3*b^2", "a*exp(b/50)"}) {
    for (const std::string prior : {"uniform(0, 100)", "lognormal(0, 2)", "exponential(0.001)"}) {
      const Fit fit{{birth}, counts({0, 10, 20}, {0, 200, 390}), {"a ~ " + prior, "b ~ " + prior}};
      EXPECT_THAT(maximum_likelihood(fit).se, Each(IsNan())) << birth << " under " << prior;
    }
  }
}

// With counts this large, each change is a normal whose mean gives lambda - mu to five digits.
TEST(MaximumLikelihood, KeepsTheErrorsOfAThinRidge) {
  const MaximumLikelihood found =
      maximum_likelihood({{"lambda*n", "mu*n"},
                          counts({0, 1, 2, 3, 4}, {1e9, 1e9 + 4e4, 1e9, 1e9 - 4e4, 1e9}),
                          {"lambda ~ uniform(0, 10)", "mu ~ uniform(0, 10)"}});
  EXPECT_NEAR(found.estimate[0], 0.8, 1e-3);
  EXPECT_NEAR(found.se[0], 0.8 * std::sqrt(2.0 / 4), 5e-3);
}

TEST(MaximumLikelihood, MentionsAnotherPeakOfTheSameHeight) {
  EXPECT_THAT(
      maximum_likelihood({{"a^2"}, counts({0, 10}, {0, 2000}), {"a ~ normal(0, 20)"}}).notes,
      Contains(HasSubstr("nearly as high")));
}

// At fast rates each count is a fresh Poisson draw, so the likelihood levels off while its cost
// grows.
TEST(LikelihoodAbove, IsNeverCutOffWhereItIsCostly) {
  const FitModel model(
      {{"5*a*(n >= 0)", "a*n"}, counts({0, 0.3, 1.3}, {5, 5, 40}), {"a ~ lognormal(log(10), 6)"}});
  const LikelihoodFunction likelihood(model);
  const std::vector<double> fast = {3e4};
  ASSERT_TRUE(likelihood(fast, {1e8}).too_costly);
  EXPECT_NEAR(LikelihoodPeak(likelihood).likelihood_above(fast, -200).log,
              45 * std::log(5) - 10 - std::lgamma(6) - std::lgamma(41), 1e-5);
}

auto fitting(const BirthDeath& model, const std::shared_ptr<const DataTable>& table,
             const DrawStatements& priors = {"a ~ uniform(0, 2)"}) {
  return [=] { maximum_likelihood({model, table, priors}); };
}

TEST(MaximumLikelihood, NamesTheRowThatTheModelCannotProduce) {
  EXPECT_THAT(fitting({"a*n", "n"}, counts({0, 1, 2, 3}, {4, 2, 0, 1})),
              fails_with("row 4", "from a count of 0 to 1", "immigration"));
  EXPECT_THAT(fitting({"a*sqrt(n)"}, counts({0, 1, 2}, {4, 6, 5})), fails_with("row 3", "death"));
  EXPECT_THAT(fitting({"n", "a*(9.5 - n)"}, counts({0, 1}, {10, 4})),
              fails_with("row 2", "negative"));
}

TEST(MaximumLikelihood, RefusesBadCounts) {
  EXPECT_THAT(fitting({"a"}, counts({0, 1}, {4, 4.5})), fails_with("row 2", "4.5"));
  EXPECT_THAT(fitting({"a"}, counts({0, NAN}, {4, 5})), fails_with("row 2", "time"));
  EXPECT_THAT(fitting({"a"}, counts({0, 1, 0}, {4, 5, 6})), fails_with("row 3", "row 1", "series"));
  EXPECT_THAT(fitting({"a"}, counts({0}, {4})), fails_with("two counts"));
  EXPECT_THAT(fitting({"a"}, nullptr), fails_with("no data"));
}

TEST(MaximumLikelihood, RefusesBadModels) {
  const auto table = counts({0, 1}, {4, 5});
  EXPECT_THAT(fitting({"1"}, table), fails_with("neither rate"));
  EXPECT_THAT(fitting({"a", "0", {{"a", 1}}}, table), fails_with("fixed value"));
  const auto with_laws = [&](const char* observe, const char* first) {
    return [=] { maximum_likelihood({{"a"}, table, {"a ~ beta(1, 1)"}, {}, observe, first}); };
  };
  EXPECT_THAT(with_laws("count ~ poisson(a)", ""), fails_with("does not use n"));
  EXPECT_THAT(with_laws("y ~ poisson(n)", ""), fails_with("count ~"));
  EXPECT_THAT(with_laws("", "n ~ normal(3, 1)"), fails_with("whole numbers"));
  EXPECT_THAT(with_laws("count ~ binomial(n, 0.5)", "n ~ binomial(3, 0.5)"),
              fails_with("row 1", "begin"));
  EXPECT_THAT(fitting({"a"}, table, {"a ~ poisson(2)"}), fails_with("whole numbers"));
  EXPECT_THAT(fitting({"a"}, table, {"a ~ uniform(2, 2)"}), fails_with("spread"));
  EXPECT_THAT(fitting({"a"}, table, {"a ~ beta(1, 1)", "a ~ beta(1, 1)"}),
              fails_with("two priors"));
}

}  // namespace
}  // namespace tallywalk
