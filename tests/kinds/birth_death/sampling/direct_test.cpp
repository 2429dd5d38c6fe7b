// The direct method, and the choice between it and events. Tests of fit have a level of 1e-4.
#include <cmath>

#include "host/kinds/kinds.hpp"
#include "host/schedule/job.hpp"
#include "tests/support/batch_ensembles.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/instruction_sets.hpp"

namespace tallywalk {
namespace {

std::string automatic_method(BirthDeathStudy study) {
  study.ensemble.method = Method::automatic;
  return make_job(Study(study))->method();
}

TEST(Direct, AgreesWithTheExactLawAndWithEvents) {
  for (const auto& [name, study] : linear_ensembles(100'000)) {
    SCOPED_TRACE(name);
    const BirthDeathSample direct = sample_of(directly(study));
    EXPECT_GT(compare(direct, solve(study.model, study.ensemble)).p_value, 1e-4);
    const BirthDeathSample events = sample_of(study);
    for (std::size_t time = 0; time < direct.times.size(); ++time) {
      EXPECT_NEAR(direct.mean[time], events.mean[time],
                  4.5 * std::hypot(direct.mean_se[time], events.mean_se[time]));
      EXPECT_NEAR(direct.extinct[time], events.extinct[time], 4.5 * std::sqrt(0.5 / 100'000));
    }
  }
}

TEST(Direct, IsExactFromABillionToAQuadrillionIndividuals) {
  constexpr double size = 200'000;
  for (const std::int64_t start : {1'000'000'000L, 1'000'000'000'000'000L}) {
    const auto sample = sample_of(directly(by_events("n", "0.9*n", start, {1e-9, 1, 5}, size)));
    for (std::size_t time = 0; time < sample.times.size(); ++time) {
      const double gain = std::expm1(0.1 * sample.times[time]);
      const double variance = start * 19 * (1 + gain) * gain;
      EXPECT_NEAR(sample.mean[time] - start, start * gain, 4.5 * std::sqrt(variance / size));
      EXPECT_NEAR(sample.variance[time] / variance, 1, 4.5 * std::sqrt(2.1 / size));
    }
  }
}

TEST(Direct, CountsDependOnNeitherThreadsNorTheInstructionSet) {
  for (const auto& [name, by_jumps] : linear_ensembles(1501)) {
    SCOPED_TRACE(name);
    const BirthDeathStudy study = directly(by_jumps);
    const BirthDeathSample first = sample_of(study, 3);
    on_every_instruction_set([&] { expect_same_counts(sample_of(study), first); });
  }
}

TEST(Direct, RefusesAPopulationPastTheIntegersOfADouble) {
  for (const double horizon : {40.0, 1e5}) {
    EXPECT_THAT([&] { sample_of(directly(by_events("2*n", "n", 5, {1, horizon}, 100))); },
                fails_with<RunError>("passed the limit of 2^53"));
  }
  EXPECT_EQ(sample_of(directly(stopping_at({99}, by_events("n", "0", 1, {1e5}, 100)))).mean[0], 99);
}

TEST(Direct, RefusesWhatItCannotDrawExactly) {
  EXPECT_THAT([] { sample_of(directly(by_events("n^2", "n", 1, {1}, 9))); }, fails_with("linear"));
  EXPECT_THAT([] { sample_of(directly(by_events("n*t", "n", 1, {1}, 9))); }, fails_with("linear"));
  EXPECT_THAT([] { sample_of(directly(stopping_at({0}, by_events("1", "n", 1, {1}, 9)))); },
              fails_with("miss visits to stop_at = 0"));
  BirthDeathStudy with_paths = directly(by_events("n", "n", 1, {1}, 9));
  with_paths.ensemble.paths = 1;
  EXPECT_THAT([&] { sample_of(with_paths); }, fails_with("no paths"));
}

TEST(Direct, IsChosenWhereItIsFasterAndLosesNothing) {
  const BirthDeathStudy busy = by_events("n", "0.9*n", 1000, {0, 1, 2}, 9);
  EXPECT_EQ(automatic_method(busy), "direct");
  EXPECT_EQ(automatic_method(stopping_at({0}, busy)), "direct");
  EXPECT_EQ(automatic_method(by_events("1e4", "0", 0, {1}, 9)), "direct");
  EXPECT_EQ(automatic_method(by_events("n", "0.9*n", 2, {1, 2}, 9)), "events");
  EXPECT_EQ(automatic_method(stopping_at({1200}, busy)), "events");
  BirthDeathStudy with_paths = busy;
  with_paths.ensemble.paths = 1;
  EXPECT_EQ(automatic_method(with_paths), "events");
  BirthDeathStudy limited = busy;
  limited.ensemble.max_events = 100;
  EXPECT_EQ(automatic_method(limited), "events");
}

}  // namespace
}  // namespace tallywalk
