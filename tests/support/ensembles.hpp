// Birth-death studies that exercise each path of the event sampler.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>

#include "tallywalk/birth_death.hpp"

namespace tallywalk {

inline BirthDeathStudy by_events(const std::string& birth, const std::string& death, Start initial,
                                 std::vector<double> times, std::uint64_t trajectories) {
  return {{birth, death},
          {.initial = std::move(initial),
           .times = std::move(times),
           .trajectories = trajectories,
           .seed = 11,
           .method = Method::events}};
}

inline std::vector<double> uneven_times(int count) {
  std::vector<double> times;
  for (int k = 1; k <= count; ++k) {
    times.push_back(2.0 * k * k / count / count);
  }
  return times;
}

/// Returns evenly spaced times from `first` to `first + 2`.
inline std::vector<double> even_times(int count, double first = 0) {
  std::vector<double> times(count);
  for (int k = 0; k < count; ++k) {
    times[k] = first + 2.0 * k / (count - 1);
  }
  return times;
}

inline std::map<std::string, BirthDeathStudy> varied_ensembles(std::uint64_t size) {
  return {
      {"lines", by_events("n", "0.9*n", 10, {0, 1, 2, 3}, size)},
      {"quadratics", by_events("0.8*n*(1 - n/30)", "0.1*n", 2, {0.5, 9}, size)},
      {"table", by_events("0.9*n*exp(-n/40)", "0.3*n", 3, {0.5, 6}, size)},
      {"a root between states", by_events("max(0, n*(1 - n/80.5))", "0.1*n", 3, {6}, size)},
      {"poisson start", by_events("1", "0.5*n", PoissonStart{20}, {0, 2}, size)},
      {"starts far apart", by_events("3", "2", WeightedStart{{4, 900'000'000}, {1, 1}}, {1}, size)},
      {"huge population", by_events("40", "30", 5'000'000'000'000, {1, 2}, size)},
      {"uneven times", by_events("n", "1.5*n", 3, uneven_times(40), size)},
      {"sojourns", by_events("n", "1.5*n", 3, even_times(200), size)},
      {"sojourns from a table", by_events("3", "min(n, 4)", PoissonStart{2}, even_times(30), size)},
      {"sojourns after a long wait",
       by_events("n*(1 - n/20)", "0.3*n", 1, even_times(99, 3), size)},
  };
}

inline void expect_same_counts(const BirthDeathSample& a, const BirthDeathSample& b) {
  EXPECT_EQ(a.mean, b.mean);
  EXPECT_EQ(a.variance, b.variance);
  ASSERT_EQ(a.distribution.size(), b.distribution.size());
  for (std::size_t time = 0; time < a.distribution.size(); ++time) {
    EXPECT_EQ(a.distribution[time].first, b.distribution[time].first);
    EXPECT_EQ(a.distribution[time].values, b.distribution[time].values);
  }
}

inline BirthDeathSample sample_of(const BirthDeathStudy& study, int threads = 1) {
  return simulate(study.model, study.ensemble, {.backend = Backend::cpu, .threads = threads});
}

inline BirthDeathSample on(Backend backend, const BirthDeathStudy& study) {
  return simulate(study.model, study.ensemble, {.backend = backend});
}

inline void expect_counts_of_the_cpu(const BirthDeathStudy& study) {
  expect_same_counts(on(Backend::cuda, study), on(Backend::cpu, study));
}

}  // namespace tallywalk
