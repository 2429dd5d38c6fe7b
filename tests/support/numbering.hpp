// Checks of trajectories whose numbers cross 2^32.
#pragma once

#include "tallywalk/engine.hpp"
#include "tests/support/batch_ensembles.hpp"

namespace tallywalk {

/// Returns a study for each sampler. Their starts are random, since those have streams too.
inline std::map<std::string, BirthDeathStudy> one_study_of_each_sampler() {
  const PoissonStart start = {10};
  return {{"events", by_events("n", "n", start, {1, 2}, 1)},
          {"sojourns", by_events("n", "n", start, even_times(100), 1)},
          {"direct", directly(by_events("n", "n", start, {1, 2}, 1))},
          {"thinning", by_events("n*t", "n", start, {1, 2}, 1)}};
}

/// Returns the sum of the populations of `count` trajectories from `first`, at each time.
inline std::vector<std::int64_t> totals_from(std::uint64_t first, std::uint64_t count,
                                             BirthDeathStudy study, const Device& device = {}) {
  study.ensemble.trajectories = count;
  std::vector<std::int64_t> totals;
  for (const double mean : Engine(study.model, study.ensemble, device).simulate(first).mean) {
    totals.push_back(std::llround(mean * static_cast<double>(count)));
  }
  return totals;
}

/// A range that crosses 2^32 on `device` must be the sum of its two parts on the CPU, and the part
/// above must not repeat the first trajectories.
inline void expect_numbers_to_cross_two_to_the_32(const Device& device) {
  constexpr std::uint64_t carry = std::uint64_t{1} << 32;
  for (const auto& [name, study] : one_study_of_each_sampler()) {
    SCOPED_TRACE(name);
    std::vector<std::int64_t> parts = totals_from(carry - 301, 301, study);
    const std::vector<std::int64_t> above = totals_from(carry, 299, study);
    std::ranges::transform(parts, above, parts.begin(), std::plus());
    EXPECT_EQ(totals_from(carry - 301, 600, study, device), parts);
    EXPECT_NE(above, totals_from(0, 299, study));
    BirthDeathStudy fixed_start = study;
    fixed_start.ensemble.initial = 10;
    EXPECT_NE(totals_from(carry, 299, fixed_start), totals_from(0, 299, fixed_start));
  }
}

}  // namespace tallywalk
