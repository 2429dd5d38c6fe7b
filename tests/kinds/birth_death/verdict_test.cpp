#include <gmock/gmock.h>

#include <algorithm>

#include "tallywalk/birth_death.hpp"
#include "tests/support/errors.hpp"

namespace tallywalk {
namespace {

using testing::HasSubstr;

Verdict verdict(const BirthDeath& sampled, const BirthDeath& solved, const Ensemble& ensemble) {
  return compare(simulate(sampled, ensemble, {.backend = Backend::cpu}), solve(solved, ensemble));
}

/// In increasing order, from seeds 0, 1, ...
std::vector<double> p_values(const BirthDeath& model, Ensemble ensemble, int runs,
                             bool moments_only = false) {
  BirthDeathExact exact = solve(model, ensemble);
  if (moments_only) {
    std::ranges::fill(exact.distribution, Law{});
  }
  std::vector<double> found;
  for (; std::ssize(found) < runs; ++ensemble.seed) {
    const auto sample = simulate(model, ensemble, {.backend = Backend::cpu, .threads = 1});
    found.push_back(*compare(sample, exact).p_value);
  }
  std::ranges::sort(found);
  return found;
}

/// Among 1,000 right p-values, 6 under 0.001 or 22 under 0.01 each have a chance under 0.001.
void expect_calibrated(const std::vector<double>& sorted) {
  EXPECT_GT(sorted.at(5), 0.001);
  EXPECT_GT(sorted.at(21), 0.01);
}

TEST(Verdict, IsCalibratedWithoutBeingBlind) {
  const auto found = p_values({"0.9*n*exp(-n/40)", "0.3*n"},
                              {.initial = 3, .times = {0.5, 2}, .trajectories = 2000}, 1000);
  expect_calibrated(found);
  EXPECT_LT(found.front(), 0.05);
}

TEST(Verdict, IsCalibratedForSkewedLawsAndTinySamples) {
  for (const std::uint64_t trajectories : {1, 7, 500}) {
    const Ensemble late{.initial = 2, .times = {4, 10, 16}, .trajectories = trajectories};
    expect_calibrated(p_values({"0.5*n", "n"}, late, 1000));
    expect_calibrated(p_values({"0.5*n", "n"}, late, 1000, true));
  }
}

TEST(Verdict, CatchesOnePercentRateError) {
  const Ensemble ensemble{.initial = 3, .times = {0.5, 2}, .trajectories = 1'000'000};
  const BirthDeath right{"0.9*n*exp(-n/40)", "0.3*n"};
  EXPECT_EQ(verdict(right, right, ensemble).status, Verdict::Status::agrees);
  for (const BirthDeath& wrong :
       {BirthDeath{"0.909*n*exp(-n/40)", "0.3*n"}, BirthDeath{"0.9*n*exp(-n/40)", "0.303*n"}}) {
    EXPECT_EQ(verdict(wrong, right, ensemble).status, Verdict::Status::disagrees);
  }
}

TEST(Verdict, CatchesAWrongLawWithTheRightMean) {
  const Ensemble ensemble{.initial = 20, .times = {0.5}, .trajectories = 1'000'000};
  const Verdict found = verdict({"1.02*n", "1.02*n"}, {"n", "n"}, ensemble);
  EXPECT_EQ(found.status, Verdict::Status::disagrees);
  EXPECT_THAT(found.reason, HasSubstr("the law at t = 0.5"));
}

TEST(Verdict, MomentsAloneCatchAWrongVariance) {
  const Ensemble ensemble{.initial = 20, .times = {0.5}, .trajectories = 1'000'000};
  BirthDeathExact exact = solve({"n", "n"}, ensemble);
  exact.distribution[0] = {};
  EXPECT_EQ(compare(simulate({"n", "n"}, ensemble), exact).status, Verdict::Status::agrees);
  EXPECT_THAT(compare(simulate({"1.02*n", "1.02*n"}, ensemble), exact).reason,
              HasSubstr("the variance"));
}

TEST(Verdict, ComparesLawsInBinsOfDifferentWidths) {
  const Ensemble ensemble{
      .initial = WeightedStart{{5, 900'000}, {1, 1}}, .times = {1e-5}, .trajectories = 10'000};
  const auto sample = simulate({"n", "n"}, ensemble);
  BirthDeathExact exact = solve({"n", "n"}, ensemble);
  EXPECT_GT(exact.distribution[0].width, 1);
  exact.distribution[0] = coarsened(exact.distribution[0], 1024);
  EXPECT_EQ(compare(sample, exact).status, Verdict::Status::agrees);
  exact.distribution[0].first += 1024;
  EXPECT_EQ(compare(sample, exact).status, Verdict::Status::disagrees);
}

TEST(Verdict, RefusesResultsForDifferentTimes) {
  const auto sample = simulate({"1"}, {.times = {1}, .trajectories = 10});
  EXPECT_THAT([&] { compare(sample, solve({"1"}, {.times = {2}})); }, fails_with("times"));
}

}  // namespace
}  // namespace tallywalk
