// Studies with known answers, and checks of a posterior against them.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>

#include "tallywalk/samplers.hpp"

namespace tallywalk {

inline const Options on_one_thread = {Backend::cpu, 1};
inline const Bounds positive = {0, std::numeric_limits<double>::infinity()};

inline Sampling from(StartingPoint start, std::uint64_t chains = 1024, std::uint64_t warmup = 300,
                     std::uint64_t steps = 300) {
  return {
      .initial = std::move(start), .chains = chains, .warmup = warmup, .steps = steps, .seed = 7};
}

/// A gamma law whose mean and variance are 3.
inline Metropolis gamma_three(RealProposal proposal = {}) {
  return {{"x"}, "2*log(x) - x", std::move(proposal), {{"x", positive}}};
}

/// p is beta(2, 4), and k is beta-binomial.
inline Gibbs beta_binomial() {
  return {.updates = {"k ~ binomial(16, p)", "p ~ beta(k + 2, 16 - k + 4)"}};
}

/// Rows of u and of v = 2 + 3u + noise.
inline std::shared_ptr<DataTable> line_data(std::size_t rows) {
  std::minstd_rand source(1);
  const auto uniform = [&] { return static_cast<double>(source()) / 2147483647; };
  DataTable data{.names = {"u", "v"}, .columns = {{}, {}}};
  while (data.rows() < rows) {
    const double u = data.columns[0].emplace_back(uniform());
    data.columns[1].push_back(2 + 3 * u + uniform() - 0.5);
  }
  return std::make_shared<DataTable>(data);
}

/// The mean within five standard errors, which must be small, and the variance within a share.
inline void expect_moments(const Posterior& sample, std::size_t k, double mean, double variance,
                           double share = 0.05) {
  SCOPED_TRACE(sample.variables[k]);
  EXPECT_LT(sample.mean_se[k], share * std::sqrt(variance));
  EXPECT_NEAR(sample.mean[k], mean, 5 * sample.mean_se[k]);
  EXPECT_NEAR(sample.covariance[k][k] / variance, 1, share);
}

inline void expect_identical(const Posterior& a, const Posterior& b) {
  EXPECT_EQ(a.mean, b.mean);
  EXPECT_EQ(a.mean_se, b.mean_se);
  EXPECT_EQ(a.sd, b.sd);
  EXPECT_EQ(a.divergences, b.divergences);
  EXPECT_EQ(a.convergence.reason, b.convergence.reason);
  EXPECT_EQ(a.covariance, b.covariance);
  EXPECT_EQ(a.autocorrelation, b.autocorrelation);
  EXPECT_EQ(a.histograms[0].counts, b.histograms[0].counts);
  EXPECT_EQ(a.acceptance_rate, b.acceptance_rate);
  EXPECT_EQ(a.draws.values, b.draws.values);
}

}  // namespace tallywalk
