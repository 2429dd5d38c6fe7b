// What the tests of reaction networks share.
#pragma once

#include <cmath>
#include <functional>

#include "host/stats/goodness.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/networks.hpp"

namespace tallywalk {

template <class Quantity>
const Quantity& at_end(const ReactionSummary<Quantity>& summary, const std::string& species) {
  const auto found = std::ranges::find(summary.species, species);
  return summary.quantities.at(found - summary.species.begin()).back();
}

inline ReactionSample sample_that_agrees(const std::string& keys, std::uint64_t trajectories) {
  const ReactionResult result = run_network(keys, trajectories);
  EXPECT_EQ(result.verdict->status, Verdict::Status::agrees) << result.verdict->reason;
  return *result.empirical;
}

/// The mean is within five standard errors.
inline void expect_mean(const SampledQuantity& seen, double mean) {
  EXPECT_NEAR(seen.mean, mean, 5 * seen.mean_se);
}

inline double poisson_mass(double k, double mean) {
  return std::exp(k * std::log(mean) - mean - std::lgamma(k + 1));
}

inline double negative_binomial_mass(double k, double size, double mean) {
  const double p = size / (size + mean);
  return std::exp(std::lgamma(k + size) - std::lgamma(size) - std::lgamma(k + 1) +
                  size * std::log(p) + k * std::log1p(-p));
}

/// Tests the counts against a law on the states under 1,000, at the level 1e-5.
inline void expect_law(const SampledQuantity& seen, const std::function<double(double)>& mass) {
  Law law;
  for (int k = 0; k < 1000; ++k) {
    law.values.push_back(mass(k));
  }
  ASSERT_FALSE(seen.distribution.values.empty());
  EXPECT_GT(binned_p_value(seen.distribution, law, 1e-12), 1e-5);
}

inline ReactionNetwork network_of(std::initializer_list<std::string> lines) {
  ReactionNetwork network;
  for (const std::string& line : lines) {
    network.reactions.push_back(Reaction::parse(line));
  }
  return network;
}

}  // namespace tallywalk
