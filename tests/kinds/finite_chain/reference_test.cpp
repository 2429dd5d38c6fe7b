#include <cmath>
#include <numbers>
#include <numeric>

#include "tests/support/chains.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/properties.hpp"

namespace tallywalk {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using Rows = std::vector<std::vector<double>>;

/// Returns a walk that steps up and down by one state. On a `ring` the two ends are neighbours.
MarkovChain walk(std::uint32_t size, double up, double down, bool ring = false) {
  TransitionMatrix matrix{.size = size, .current_state = CurrentState::rows};
  for (std::uint32_t i = 0; i < size; ++i) {
    matrix.entries.push_back({i, ring ? (i + 1) % size : std::min(i + 1, size - 1), up});
    matrix.entries.push_back({i, ring ? (i + size - 1) % size : std::max(i, 1U) - 1, down});
    matrix.entries.push_back({i, i, 1 - up - down});
  }
  return {matrix};
}

/// Returns weights over many orders of magnitude, a third of them 0, but not the one at `kept`.
std::vector<double> random_weights(std::size_t size, std::size_t kept) {
  std::vector<double> weights(size);
  for (std::size_t k = 0; k < size; ++k) {
    const int level = *rc::gen::resize(100, rc::gen::inRange(0, 60));
    weights[k] = level < 40 || k == kept ? std::exp(-level / 2.0) : 0;
  }
  const double total = std::reduce(weights.begin(), weights.end());
  std::ranges::transform(weights, weights.begin(), [=](double weight) { return weight / total; });
  return weights;
}

Rows random_matrix(std::size_t size) {
  Rows rows;
  while (rows.size() < size) {
    rows.push_back(random_weights(size, *rc::gen::inRange<std::size_t>(0, size)));
  }
  return rows;
}

std::vector<double> times(const std::vector<double>& law, const Rows& matrix) {
  std::vector<double> next(law.size());
  for (std::size_t i = 0; i < law.size(); ++i) {
    for (std::size_t j = 0; j < law.size(); ++j) {
      next[j] += law[i] * matrix[i][j];
    }
  }
  return next;
}

bool relatively_equal(double a, double b) {
  return std::abs(a - b) <= 1e-12 * std::max(a, b);
}

DiscreteMetropolis random_metropolis() {
  const auto size = *rc::gen::inRange<std::size_t>(2, 12);
  const DiscreteProposal proposal =
      *rc::gen::element<DiscreteProposal>(by_rows(random_matrix(size)).matrix, AnyState{},
                                          Neighbours{*rc::gen::inRange<std::uint64_t>(1, 14)});
  return {.target = random_weights(size, 0), .proposal = proposal};
}

TEST(MetropolisProperty, MatrixIsStochasticBalancedAndKeepsTheTarget) {
  expect_always([] {
    const DiscreteMetropolis model = random_metropolis();
    const Rows p = solve(model).transition_matrix;
    const std::vector<double>& pi = model.target;
    for (std::size_t i = 0; i < pi.size(); ++i) {
      RC_ASSERT(relatively_equal(std::reduce(p[i].begin(), p[i].end()), 1));
      for (std::size_t j = 0; j < pi.size(); ++j) {
        RC_ASSERT(p[i][j] >= 0);
        RC_ASSERT(relatively_equal(pi[i] * p[i][j], pi[j] * p[j][i]));
      }
    }
    RC_ASSERT(std::ranges::equal(times(pi, p), pi, relatively_equal));
  });
}

// The built-in proposals have shortcuts for their classes, steps and spectrum.
TEST(MetropolisProperty, AnalysisEqualsThatOfItsMatrix) {
  expect_always([] {
    const ChainEnsemble ensemble{.initial = 1.0, .warmup = 2, .steps = 5};
    const FiniteChainExact direct = solve(random_metropolis(), ensemble);
    const FiniteChainExact general = solve(by_rows(direct.transition_matrix), ensemble);
    RC_ASSERT(testing::Value(direct.occupancy, near(general.occupancy)));
    RC_ASSERT(std::ranges::equal(direct.limit, general.limit, relatively_equal));
    RC_ASSERT(std::ranges::equal(direct.classes, general.classes, [](auto& a, auto& b) {
      return a.states == b.states && a.recurrent == b.recurrent && a.period == b.period;
    }));
    if (general.spectral_gap) {
      RC_ASSERT(std::abs(*direct.spectral_gap / *general.spectral_gap - 1) < 1e-8);
      RC_ASSERT(std::abs(*direct.autocorrelation_time - *general.autocorrelation_time) <
                1e-8 * (1 + *general.autocorrelation_time));
    }
  });
}

TEST(ChainProperty, LimitIsStationaryToAllItsDigits) {
  expect_always([] {
    const Rows p = random_matrix(*rc::gen::inRange<std::size_t>(1, 40));
    const std::vector<double> limit = solve(by_rows(p)).limit;
    RC_ASSERT(relatively_equal(std::reduce(limit.begin(), limit.end()), 1));
    RC_ASSERT(std::ranges::equal(times(limit, p), limit, relatively_equal));
  });
}

// The walk's eigenvalues are (1 + cos(k pi/3))/2, and its laws were worked out by hand.
TEST(ChainExact, LazyWalk) {
  const FiniteChainExact exact = solve(lazy_walk(), {.steps = 2});
  EXPECT_THAT(exact.limit, near({1 / 6.0, 2 / 6.0, 2 / 6.0, 1 / 6.0}));
  EXPECT_THAT(exact.final, near({3 / 8.0, 1 / 2.0, 1 / 8.0, 0}));
  EXPECT_THAT(exact.occupancy, near({7 / 16.0, 1 / 2.0, 1 / 16.0, 0}));
  EXPECT_THAT(exact.distance.value, near({5 / 6.0, 1 / 2.0, 3 / 8.0}));
  EXPECT_THAT(exact.quantiles, ElementsAre(1, 2, 2, 3, 4));
  EXPECT_EQ(exact.mixing_time, 4);
  EXPECT_NEAR(*exact.spectral_gap, 0.25, 1e-14);
  EXPECT_NEAR(*exact.autocorrelation_time, 75 / 11.0, 1e-13);
  EXPECT_EQ(exact.convergence->status, Convergence::Status::failed);
  EXPECT_EQ(solve(lazy_walk(), {.warmup = 20}).convergence->status, Convergence::Status::proved);
}

// With chances a and b of switching, the distance shrinks by 1 - a - b a step.
TEST(ChainExact, NearlySeparateStatesOverATrillionSteps) {
  const FiniteChainExact exact = solve(by_rows({{1 - 1e-12, 1e-12}, {2e-12, 1 - 2e-12}}),
                                       {.warmup = 100'000'000'000, .steps = 500'000'000'000});
  EXPECT_NEAR(exact.final[1], -std::expm1(-1.8) / 3, 1e-11);
  EXPECT_NEAR(exact.occupancy[1], (1 - (std::exp(-0.3) - std::exp(-1.8)) / 1.5) / 3, 1e-11);
  EXPECT_NEAR(*exact.convergence->distance, std::exp(-0.3) / 3, 1e-11);
  EXPECT_NEAR(*exact.spectral_gap, 3e-12, 1e-24);
  EXPECT_NEAR(*exact.mixing_time, std::log(8 / 3.0) / 3e-12, 3);
}

TEST(ChainExact, PeriodicChainNeverConvergesButHasALimit) {
  const FiniteChainExact exact = solve(walk(3, 1, 0, true), {.warmup = 1'000'000'000, .steps = 4});
  EXPECT_EQ(exact.classes[0].period, 3);
  EXPECT_THAT(exact.final, near({0, 0, 1}));
  EXPECT_THAT(exact.occupancy, near({0.25, 0.25, 0.5}));
  EXPECT_THAT(exact.convergence->reason, HasSubstr("period 3"));
  EXPECT_EQ(exact.mixing_time, std::nullopt);
  EXPECT_EQ(exact.reversible, false);
}

// From k of n, a fair game is won with chance k/n and lasts k(n - k) steps.
TEST(ChainExact, GamblersRuin) {
  const MarkovChain game = gamblers_ruin(20'000);
  const FiniteChainExact exact = solve(game, {.initial = 5001.0});
  ASSERT_EQ(exact.classes.size(), 3);
  EXPECT_FALSE(exact.classes[1].recurrent);
  EXPECT_NEAR(*exact.classes[2].absorption, 0.25, 1e-12);
  EXPECT_NEAR(*exact.mean_steps_to_absorption / (5000.0 * 15'000), 1, 1e-12);
  EXPECT_THAT(exact.convergence->reason, HasSubstr("no unique stationary law"));
  EXPECT_THAT([&] { solve(game, {.initial = StationaryStart{}}); }, fails_with("2 recurrent"));
}

// Each state goes on with chance 1/2 and otherwise back to the first, so pi_k = 2^-(k + 1).
TEST(ChainExact, SparseLawKeepsItsDigitsFarIntoTheTail) {
  MarkovChain runs = walk(30'000, 0.5, 0);
  for (auto& [row, column, value] : runs.matrix.entries) {
    column = column == row ? 0 : column;
  }
  const std::vector<double> limit = solve(runs).limit;
  for (const int k : {0, 50, 1000}) {
    EXPECT_NEAR(std::ldexp(limit[k], k + 1), 1, 1e-12);
  }
  EXPECT_NEAR(solve(walk(30'000, 0.6, 0.3)).limit[29'000] * 0x1p1000, 1, 1e-12);
}

TEST(ChainExact, LargeChainsAreStationaryByEveryRoute) {
  on_every_instruction_set(
      [] { EXPECT_LT(*solve(dense_chain(301)).global_balance_residual, 1e-16); });
  // The first is eliminated, and the second would fill in too much for that.
  for (const std::uint32_t size : {3000, 30'011}) {
    const FiniteChainExact exact = solve(scattered_chain(size));
    EXPECT_TRUE(std::ranges::equal(exact.step(exact.limit), exact.limit, relatively_equal));
    EXPECT_NEAR(std::reduce(exact.limit.begin(), exact.limit.end()), 1, 1e-13);
  }
}

// A walk on a ring has the eigenvalues 1 - 2p(1 - cos(2 pi k/n)).
TEST(ChainExact, SpectralGapOfALargeRing) {
  const FiniteChainExact exact = solve(walk(20'000, 0.25, 0.25, true));
  EXPECT_NEAR(*exact.spectral_gap / std::pow(std::sin(std::numbers::pi / 20'000), 2), 1, 1e-9);
  EXPECT_THAT(exact.notes, Contains(HasSubstr("mixing time is left out")));
}

/// Returns the chain of how many of `n` switches are on, where each flips with the chance `flip`.
/// It is reversible, and its spectral gap is 2 * flip.
Rows switches(std::size_t n, double flip) {
  Rows rows(n + 1, {1});
  for (std::size_t on = 0; on <= n; ++on) {
    for (std::size_t k = 0; k < n; ++k) {
      std::vector<double>& law = rows[on];
      const double rise = k < on ? 1 - flip : flip;
      law.push_back(0);
      for (std::size_t j = k + 2; j-- > 0;) {
        law[j] = law[j] * (1 - rise) + (j > 0 ? law[j - 1] * rise : 0);
      }
    }
  }
  return rows;
}

TEST(ChainExact, IsReversibleWithinRounding) {
  const FiniteChainExact underflowing = solve(by_rows(switches(100, 5e-5)));
  EXPECT_EQ(underflowing.reversible, true);
  EXPECT_NEAR(underflowing.spectral_gap.value(), 1e-4, 1e-13);
  for (const double unit : {1e-6, 1e-10}) {
    Rows printed = switches(5, 0.1234567);
    for (std::vector<double>& row : printed) {
      std::ranges::transform(row, row.begin(),
                             [=](double p) { return std::round(p / unit) * unit; });
    }
    const FiniteChainExact exact = solve(by_rows(printed));
    EXPECT_EQ(exact.reversible, true) << unit;
    EXPECT_NEAR(exact.spectral_gap.value(), 2 * 0.1234567, 5 * unit);
  }
}

TEST(ChainExact, ASmallCirculationIsNotRounding) {
  const FiniteChainExact drifting = solve(walk(5, 0.3001, 0.2999, true));
  EXPECT_EQ(drifting.reversible, false);
  const FiniteChainExact slow = solve(walk(3, 2e-17, 1e-17, true));
  EXPECT_EQ(slow.reversible, false);
  EXPECT_EQ(slow.spectral_gap, std::nullopt);
}

TEST(ChainExact, HastingsRatio) {
  const DiscreteMetropolis model{
      .target = {1, 2, 5},
      .proposal = by_rows({{0.1, 0.6, 0.3}, {0.5, 0.1, 0.4}, {0.7, 0.2, 0.1}}).matrix};
  const FiniteChainExact exact = solve(model);
  EXPECT_THAT(exact.acceptance_matrix[2], near({3 / 35.0, 0.8, 1}));
  EXPECT_THAT(exact.transition_matrix[1], near({0.3, 0.3, 0.4}));
  EXPECT_NEAR(*exact.acceptance_rate, (1 + 2 * 0.8 + 5 * 0.32) / 8, 1e-15);
}

TEST(ChainExact, GapInTheTargetStopsNarrowProposalsOnly) {
  DiscreteMetropolis model{.target = {1, 0, 0, 3}, .proposal = Neighbours{2}};
  const Convergence stuck = *solve(model, {.warmup = 1000}).convergence;
  EXPECT_THAT(stuck.reason, HasSubstr("cannot reach"));
  EXPECT_NEAR(*stuck.distance, 0.25, 1e-14);
  model.proposal = Neighbours{3};
  EXPECT_EQ(solve(model, {.warmup = 1000}).convergence->status, Convergence::Status::proved);
}

// Until it nears an end, a walk on a flat target has a variance of t (w + 1)(2w + 1)/6.
TEST(ChainExact, FollowsAWideProposalWithoutItsMatrix) {
  const FiniteChainExact exact =
      solve(on_integers(300'000, "0", Neighbours{20}), {.initial = 1e5, .steps = 30});
  double variance = 0;
  for (std::size_t i = 0; i < exact.final.size(); ++i) {
    variance += exact.final[i] * std::pow(static_cast<double>(i) + 1 - 1e5, 2);
  }
  EXPECT_NEAR(variance, 30 * 21 * 41 / 6.0, 1e-8);
}

TEST(ChainExact, LeavesOutLawsThatCostTooMuch) {
  const ChainEnsemble ensemble{.chains = 1, .steps = 10'000'000};
  const MarkovChain slow = walk(100'000, 0.25, 0.25, true);
  const FiniteChainExact exact = solve(slow, ensemble);
  EXPECT_THAT(exact.notes, Contains(HasSubstr("would take too long")));
  EXPECT_EQ(compare(simulate(slow, ensemble, {.backend = Backend::cpu}), exact).status,
            Verdict::Status::unchecked);
}

}  // namespace
}  // namespace tallywalk
