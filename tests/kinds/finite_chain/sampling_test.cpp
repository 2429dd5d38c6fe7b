#include <cmath>
#include <numeric>

#include "host/kinds/finite_chain/model/chain_model.hpp"
#include "host/kinds/finite_chain/sampling/alias_table.hpp"
#include "host/kinds/kinds.hpp"
#include "host/schedule/job.hpp"
#include "tests/support/chains.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/instruction_sets.hpp"

namespace tallywalk {
namespace {

using Status = Verdict::Status;

Verdict verdict_of(const FiniteChainStudy& study) {
  return compare(sample_of(study), solve(study.model, study.ensemble));
}

TEST(ChainSampler, FollowsTheExactLawOnEveryPath) {
  for (const auto& [name, study] : varied_chains(20'000)) {
    EXPECT_EQ(verdict_of(study).status, Status::agrees) << name;
  }
}

// The numbers of chains lead to batches of every width.
TEST(ChainSampler, CountsDoNotDependOnThreadsOrInstructions) {
  for (const std::uint64_t chains : {1, 2, 3, 7, 13, 29, 171}) {
    for (const auto& entry : varied_chains(chains)) {
      SCOPED_TRACE(entry.first + ", " + std::to_string(chains) + " chains");
      const FiniteChainSample expected = sample_of(entry.second, chains == 171 ? 3 : 1);
      on_every_instruction_set([&] { expect_same_counts(sample_of(entry.second), expected); });
    }
  }
}

// Without vectors, every chain runs in order. The paths of the bands and the cycle meet slowly or
// never.
TEST(ChainSampler, PiecesOfFewLongChainsGiveTheCountsOfARunInOrder) {
  for (const std::uint64_t chains : {1, 3, 8}) {
    auto studies = varied_chains(chains);
    studies["a cycle"] = {by_rows({{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}), {.chains = chains}};
    for (auto& entry : studies) {
      SCOPED_TRACE(entry.first + ", " + std::to_string(chains) + " chains");
      entry.second.ensemble.warmup = 70'001 / chains;
      entry.second.ensemble.steps = 270'000 / chains;
      entry.second.ensemble.times = {5, 196'608 / chains};
      const FiniteChainSample expected = sample_of(entry.second);
      on_every_instruction_set([&] { expect_same_counts(sample_of(entry.second), expected); });
    }
  }
}

TEST(ChainSampler, WarmUpIsTheStartOfTheSamePath) {
  const FiniteChainSample whole = sample_of({dense_chain(9), {.chains = 5, .steps = 9001}});
  const FiniteChainSample head = sample_of({dense_chain(9), {.chains = 5, .steps = 4003}});
  FiniteChainSample tail =
      sample_of({dense_chain(9), {.chains = 5, .warmup = 4003, .steps = 4998}});
  EXPECT_EQ(tail.after_warmup, head.final);
  EXPECT_EQ(tail.final, whole.final);
  std::ranges::transform(head.counts, tail.counts, tail.counts.begin(), std::plus());
  EXPECT_EQ(tail.counts, whole.counts);
}

TEST(ChainSampler, TalliesSaveLoadAndMergeExactly) {
  FiniteChainStudy study = varied_chains(1)["a matrix of proposals"];
  study.ensemble.chains = std::uint64_t{1} << 33;
  const auto job = make_job(study);
  const auto worker = job->make_worker({});
  const auto tally_of = [&](Range range) {
    worker->run(range);
    return worker->take();
  };
  const auto saved = [](const Tally& tally) {
    Words words;
    tally.save(words);
    return words;
  };
  // The whole range passes the chain whose number carries into its high word.
  constexpr std::uint64_t carry = std::uint64_t{1} << 32;
  const Words part = saved(*tally_of({carry - 50, carry + 7}));
  const auto total = job->make_tally();
  WordReader reader(part);
  total->load(reader);
  total->merge(*tally_of({carry + 7, carry + 90}));
  EXPECT_TRUE(reader.finished());
  EXPECT_EQ(saved(*total), saved(*tally_of({carry - 50, carry + 90})));
  EXPECT_NE(saved(*tally_of({0, 90})), saved(*tally_of({carry, carry + 90})));
}

// A batch holds only the low word of its chains' numbers. A chain that runs alone has no such
// limit.
TEST(ChainSampler, EachChainKeepsItsStreamAcrossChainTwoToThe32) {
  constexpr std::uint64_t carry = std::uint64_t{1} << 32;
  std::vector<Range> one_by_one;
  for (std::uint64_t chain = carry - 70; chain < carry + 70; ++chain) {
    one_by_one.push_back({chain, chain + 1});
  }
  for (const auto& [name, study] : varied_chains(1)) {
    const Words together = tally_of_ranges(study, {}, {{carry - 70, carry + 70}});
    EXPECT_EQ(together, tally_of_ranges(study, {}, one_by_one)) << name;
    // Chains past the carry must not repeat the first ones. One state has only one path.
    EXPECT_EQ(together == tally_of_ranges(study, {}, {{carry - 70, carry}, {0, 70}}),
              name == "one state")
        << name;
  }
}

// Every half word is tried, and the residuals are added by their widths.
TEST(AliasTable, GivesEachProbabilityToTheLastDigits) {
  const std::vector<double> row = {0.3, 0, 1e-13, 0.7 - 1e-13 - 3e-6, 0, 3e-6};
  const AliasTable table(make_chain_model(by_rows(std::vector(6, row)), {}).matrix);
  kernels::ChainPlan plan;
  table.describe(plan);
  ASSERT_EQ(plan.draw_bits, 16);
  std::vector<double> chances(8);
  for (std::uint32_t draw = 8; draw < 65'536; ++draw) {
    chances[std::min(draw, plan.table.cells[draw % 8]) % 8] += 0x1p-16;
  }
  for (std::size_t slot = 0; slot < 8; ++slot) {
    const auto width =
        plan.table.residual_cdf[slot] - (slot == 0 ? 0 : plan.table.residual_cdf[slot - 1]);
    const double expected = slot < row.size() ? row[slot] : 0;
    EXPECT_NEAR(chances[slot] + static_cast<double>(width) * 0x1p-76, expected, 1e-6 * expected);
  }
}

TEST(ChainSampler, DrawsMovesThatAreRarerThanOneDraw) {
  const FiniteChainSample sample =
      sample_of({by_rows({{1 - 1e-6, 1e-6}, {0, 1}}), {.chains = 10'000, .steps = 20'000}});
  // The count is binomial, with a mean of 198 and a deviation of 14.
  EXPECT_NEAR(sample.final[1], 1e4 * -std::expm1(-0.02), 4 * 14);
}

TEST(ChainSampler, TableAndProposalsAgreeWithEachOther) {
  for (const DiscreteProposal& proposal : {DiscreteProposal(Neighbours{4}), {AnyState{}}}) {
    const DiscreteMetropolis model{.target = {3, 0, 1, 8, 0.2, 0, 5, 2}, .proposal = proposal};
    FiniteChainStudy study{model, {StationaryStart{}, 100'000, 0, 40, 5, ChainMethod::table}};
    const FiniteChainSample tabled = sample_of(study);
    study.ensemble.method = ChainMethod::propose;
    const FiniteChainSample proposed = sample_of(study);
    EXPECT_NE(tabled.counts, proposed.counts);
    EXPECT_NEAR(*tabled.mean, *proposed.mean, 4 * std::hypot(*tabled.mean_se, *proposed.mean_se));
    EXPECT_EQ(tabled.counts[1] + proposed.counts[1] + tabled.counts[5] + proposed.counts[5], 0);
    const FiniteChainExact exact = solve(model, study.ensemble);
    for (const FiniteChainSample* sample : {&tabled, &proposed}) {
      EXPECT_EQ(compare(*sample, exact).status, Status::agrees);
      EXPECT_NEAR(*sample->acceptance_rate, *exact.acceptance_rate, 0.002);
    }
  }
}

TEST(ChainSampler, ClimbsFromWhereThePosteriorUnderflows) {
  for (const ChainMethod method : {ChainMethod::table, ChainMethod::propose}) {
    const FiniteChainStudy study{on_integers(40, "-1e12*(theta - 3)^2", Neighbours{}),
                                 {40.0, 200'000, 0, 50, 1, method}};
    EXPECT_EQ(verdict_of(study).status, Status::agrees);
    // Each step goes down with chance 1/2, until theta = 3.
    EXPECT_NEAR(*sample_of(study).mean, 40 - 25.5 / 2, 0.02);
  }
}

TEST(ChainSampler, StandardErrorMatchesTheAutocorrelationTime) {
  for (const std::vector<double>& values :
       {std::vector{5.0, 3.0, 1.0, -1.0}, {1e9, 1e9 + 1, 1e9 + 7, 1e9 + 2}}) {
    MarkovChain walk = lazy_walk();
    walk.states.values = values;
    const FiniteChainStudy study{walk, {StationaryStart{}, 20'000, 0, 1000}};
    const FiniteChainExact exact = solve(walk, study.ensemble);
    double variance = 0;
    for (std::size_t i = 0; i < 4; ++i) {
      variance += exact.limit[i] * std::pow(values[i] - *exact.mean, 2);
    }
    const double expected = std::sqrt(variance / *exact.effective_sample_size);
    EXPECT_NEAR(*sample_of(study).mean_se, expected, 0.03 * expected);
  }
}

TEST(ChainVerdict, CatchesOnePercentErrorInFewLongChains) {
  const ChainEnsemble ensemble{.chains = 2, .steps = 5'000'000};
  const FiniteChainSample sample = sample_of({by_rows({{0.9, 0.1}, {0.3, 0.7}}), ensemble});
  EXPECT_EQ(compare(sample, solve(by_rows({{0.9, 0.1}, {0.3, 0.7}}), ensemble)).status,
            Status::agrees);
  EXPECT_EQ(compare(sample, solve(by_rows({{0.9, 0.1}, {0.309, 0.691}}), ensemble)).status,
            Status::disagrees);
}

TEST(ChainVerdict, TestsBothTheVisitsAndTheLastStates) {
  const ChainEnsemble ensemble{.chains = 100'000, .steps = 20};
  const FiniteChainSample sample = sample_of({lazy_walk(), ensemble});
  for (const auto law : {&FiniteChainExact::occupancy, &FiniteChainExact::final}) {
    FiniteChainExact exact = solve(lazy_walk(), ensemble);
    (exact.*law)[0] += 0.01;
    (exact.*law)[3] -= 0.01;
    EXPECT_EQ(compare(sample, exact).status, Status::disagrees);
  }
}

// Chains that seldom switch have nothing like independent visits, or normal averages.
TEST(ChainVerdict, KeepsItsLevelOnStickyChains) {
  FiniteChainStudy study{by_rows({{0.9998, 2e-4, 0}, {1e-3, 0.499, 0.5}, {0, 0.5, 0.5}}),
                         {.chains = 8, .steps = 1000}};
  const FiniteChainExact exact = solve(study.model, study.ensemble);
  int alarms = 0;
  for (; study.ensemble.seed < 2000; ++study.ensemble.seed) {
    alarms += *compare(sample_of(study), exact).p_value <= 0.01 ? 1 : 0;
  }
  EXPECT_LE(alarms, 20);
}

TEST(ChainConvergence, FallsBackOnTheChainsWhereTheLawIsUnknown) {
  FiniteChainStudy study{on_integers(60, "-(theta - 40)^2/50", Neighbours{3}), {2.0, 5000, 10, 10}};
  const auto status = [&] {
    FiniteChainExact exact = solve(study.model, study.ensemble);
    exact.convergence.reset();
    return assess_convergence(sample_of(study), exact).status;
  };
  EXPECT_EQ(status(), Convergence::Status::failed);
  study.ensemble.warmup = 1000;
  EXPECT_EQ(status(), Convergence::Status::plausible);
}

TEST(ChainConvergence, FailsForAFewChainsThatStayInOnePeak) {
  const auto reason = [](const std::string& peaks, double start, std::uint64_t chains) {
    const FiniteChainStudy study{on_integers(99, peaks, Neighbours{2}), {start, chains, 100, 2000}};
    FiniteChainExact exact = solve(study.model, study.ensemble);
    exact.convergence.reset();
    return assess_convergence(sample_of(study), exact).reason;
  };
  for (const std::uint64_t chains : {1, 2, 32}) {
    EXPECT_THAT(reason("-min((theta - 30)^2, (theta - 70)^2)/4", 30, chains),
                testing::HasSubstr("the exact mean is 50"));
    EXPECT_THAT(reason("-(theta - 30)^2/4", 30, chains), testing::HasSubstr("do not rule it out"));
  }
  // The middle one of three peaks has the right mean.
  EXPECT_THAT(reason("-min(abs(abs(theta - 50) - 30), abs(theta - 50))^2", 50, 4),
              testing::HasSubstr("visits"));
}

TEST(ChainSampler, RefusesSizesOutOfRange) {
  EXPECT_THAT([] { sample_of({lazy_walk(), {.steps = 1}}); }, fails_with("chains is 0"));
  EXPECT_THAT([] { sample_of({lazy_walk(), {.chains = 1}}); }, fails_with("steps is 0"));
  EXPECT_THAT([] { sample_of({lazy_walk(), {.chains = 1UL << 40, .steps = 1UL << 30}}); },
              fails_with("too many"));
}

}  // namespace
}  // namespace tallywalk
