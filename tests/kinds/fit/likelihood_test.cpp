#include <gmock/gmock.h>

#include <cmath>

#include "host/kinds/fit/reference/peaks.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/fits.hpp"

namespace tallywalk {
namespace {

using testing::Contains;
using testing::HasSubstr;

TEST(Likelihood, IsTheProductOfTransitionsWithinEachSeries) {
  // Two series, out of order and with a gap: 10 -> 6 -> 6 and 4 -> 1.
  auto table = std::make_shared<DataTable>();
  table->names = {"Series", "Time", "Count"};
  table->columns = {{1, 2, 1, 1, 2, 1}, {3, 0, 0, 1, 2, 2}, {6, 4, 10, 6, 1, NAN}};
  const double q = std::exp(-0.5);
  const double truth = std::log(210 * std::pow(q, 6) * std::pow(1 - q, 4)) + 6 * std::log(q * q) +
                       std::log(4 * q * q * std::pow(1 - q * q, 3));
  for (const char* death : {"mu*n", "mu*abs(n)"}) {
    const Fit fit{{"0", death}, table, {"mu ~ exponential(1)"}};
    EXPECT_NEAR(log_likelihood(fit, {0.5}), truth, 1e-9);
    EXPECT_EQ(log_likelihood(fit, {-0.5}), -INFINITY);
    EXPECT_THAT(maximum_likelihood(fit).notes, Contains(HasSubstr("without a count")));
  }
}

TEST(Likelihood, AnyRatesAgreeWithTheClosedForm) {
  const auto table = counts({0, 1, 2.5, 3, 15}, {30, 37, 35, 50, 86});
  const DrawStatements priors = {"g ~ uniform(0, 2)", "d ~ uniform(0, 2)"};
  for (const std::vector<double>& values : {std::vector{0.3, 0.2}, {1.9, 0.1}, {0.01, 2}, {2, 2}}) {
    EXPECT_NEAR(log_likelihood({{"g*abs(n)", "d*n"}, table, priors}, values),
                log_likelihood({{"g*n", "d*n"}, table, priors}, values), 1e-8);
  }
}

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

// At fast rates each count is a fresh Poisson draw, so the likelihood levels off while its cost
// grows.
TEST(LogPosterior, IsNeverCutOffWhereItIsCostly) {
  const FitModel model(
      {{"5*a*(n >= 0)", "a*n"}, counts({0, 0.3, 1.3}, {5, 5, 30}), {"a ~ lognormal(log(10), 6)"}});
  const FitPeaks peaks(model);
  const std::vector<double> fast = {2e5};
  ASSERT_TRUE(likelihood(model, fast, 1e8).too_costly);
  EXPECT_NEAR(peaks.log_posterior(fast) - model.log_prior(fast),
              35 * std::log(5) - 10 - std::lgamma(6) - std::lgamma(31), 1e-5);
}

auto fitting(const BirthDeath& model, const std::shared_ptr<const DataTable>& table,
             const DrawStatements& priors = {"a ~ uniform(0, 2)"}) {
  return [=] { maximum_likelihood({model, table, priors}); };
}

TEST(MaximumLikelihood, NamesTheRowThatTheModelCannotProduce) {
  EXPECT_THAT(fitting({"a*n", "n"}, counts({0, 1, 2, 3}, {4, 2, 0, 1})),
              fails_with("row 4", "from a count of 0 to 1", "immigration"));
  EXPECT_THAT(fitting({"a*sqrt(n)"}, counts({0, 1, 2}, {4, 6, 5})), fails_with("row 3", "death"));
  EXPECT_THAT(fitting({"a*(9.5 - n)", "n"}, counts({0, 1}, {10, 4})),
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
  EXPECT_THAT(fitting({"a*t"}, table), fails_with("depend on t"));
  EXPECT_THAT(fitting({"1"}, table), fails_with("neither rate"));
  EXPECT_THAT(fitting({"a", "0", {{"a", 1}}}, table), fails_with("fixed value"));
  EXPECT_THAT(fitting({"a"}, table, {"a ~ poisson(2)"}), fails_with("whole numbers"));
  EXPECT_THAT(fitting({"a"}, table, {"a ~ uniform(2, 2)"}), fails_with("spread"));
  EXPECT_THAT(fitting({"a"}, table, {"a ~ beta(1, 1)", "a ~ beta(1, 1)"}),
              fails_with("two priors"));
}

}  // namespace
}  // namespace tallywalk
