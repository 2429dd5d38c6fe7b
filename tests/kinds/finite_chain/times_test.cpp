// The laws after given numbers of steps, and the first passage to a set of states.
#include <cmath>
#include <numeric>

#include "tests/support/chains.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/program.hpp"

namespace tallywalk {
namespace {

using testing::HasSubstr;

TEST(ChainTimes, ExactLawsOfTheLazyWalk) {
  const FiniteChainExact exact = solve(lazy_walk(), {.times = {0, 2, 1'000'000'000}});
  ASSERT_EQ(exact.at_times.size(), 3);
  EXPECT_THAT(exact.at_times[0], near({1, 0, 0, 0}));
  EXPECT_THAT(exact.at_times[1], near({3 / 8.0, 1 / 2.0, 1 / 8.0, 0}));
  EXPECT_THAT(exact.at_times[2], near({1 / 6.0, 1 / 3.0, 1 / 3.0, 1 / 6.0}));
}

// With chances a and b of switching, the second state has a (1 - (1 - a - b)^t) / (a + b).
TEST(ChainTimes, ASlowChainIsSolvedBySquaring) {
  const std::vector<std::uint64_t> times = {3, 77'777'777, 1'000'000'001, 5'000'000'000};
  const FiniteChainExact exact =
      solve(by_rows({{1 - 1e-9, 1e-9}, {2e-9, 1 - 2e-9}}), {.warmup = 10, .times = times});
  for (std::size_t k = 0; k < times.size(); ++k) {
    const double expected = -std::expm1(static_cast<double>(times[k]) * std::log1p(-3e-9)) / 3;
    EXPECT_NEAR(exact.at_times[k][1] / expected, 1, 1e-10) << times[k];
  }
}

TEST(ChainTimes, CountsAreThoseOfShorterRunsAndChangeNothingElse) {
  for (auto [name, study] : varied_chains(77)) {
    SCOPED_TRACE(name);
    const FiniteChainSample plain = sample_of(study);
    study.ensemble.times = {0, 1, 12, 13, 14, 64, 65, 163};
    const FiniteChainSample timed = sample_of(study);
    EXPECT_EQ(timed.counts, plain.counts);
    EXPECT_EQ(timed.at_times[3], plain.after_warmup);
    EXPECT_EQ(timed.at_times[7], plain.final);
    for (const std::size_t k : {1, 5, 6}) {
      FiniteChainStudy shorter = study;
      shorter.ensemble.warmup = 0;
      shorter.ensemble.steps = study.ensemble.times[k];
      shorter.ensemble.times = {};
      EXPECT_EQ(timed.at_times[k], sample_of(shorter).final);
    }
  }
}

TEST(ChainTimes, VerdictCatchesAnErrorAtOneTime) {
  const FiniteChainStudy study{lazy_walk(), {.chains = 100'000, .times = {1, 3, 20}}};
  const FiniteChainSample sample = sample_of(study);
  FiniteChainExact exact = solve(study.model, study.ensemble);
  EXPECT_EQ(compare(sample, exact).status, Verdict::Status::agrees);
  exact.at_times[1][0] += 0.01;
  exact.at_times[1][1] -= 0.01;
  EXPECT_THAT(compare(sample, exact).reason, HasSubstr("times"));
}

TEST(ChainTimes, MustIncreaseAndLieWithinTheRun) {
  EXPECT_THAT([] { solve(lazy_walk(), {.times = {2, 2}}); }, fails_with("increase"));
  EXPECT_THAT([] { solve(lazy_walk(), {.steps = 5, .times = {6}}); }, fails_with("only 5 steps"));
  std::vector<std::uint64_t> many(1000);
  std::iota(many.begin(), many.end(), 0);
  EXPECT_THAT([&] { solve(scattered_chain(9000), {.times = many}); }, fails_with("too many"));
}

TEST(ChainPassage, MeanStepsOfTheLazyWalkFromEveryStart) {
  const ChainPassage passage = solve(lazy_walk(), {.stop_at = {4.0}}).first_passage.value();
  EXPECT_THAT(passage.probability_by_start, testing::Each(1));
  EXPECT_THAT(passage.mean_by_start, near({18, 16, 10, 0}, 1e-13));
  // A stationary start is that of the chain that does not stop.
  const ChainEnsemble stationary{.initial = StationaryStart{}, .stop_at = {"4"}};
  EXPECT_NEAR(solve(lazy_walk(), stationary).first_passage->mean, (18 + 2 * 16 + 2 * 10) / 6.0,
              1e-13);
}

// From k of n, a fair game is won with chance k/n, and a won game lasts (n^2 - k^2)/3 steps.
TEST(ChainPassage, MeanIsConditionalOnArrival) {
  const ChainPassage passage =
      solve(gamblers_ruin(1000), {.initial = 251.0, .stop_at = {1001.0}}).first_passage.value();
  EXPECT_NEAR(passage.probability, 0.25, 1e-13);
  EXPECT_NEAR(passage.mean / ((1e6 - 250 * 250) / 3), 1, 1e-12);
  EXPECT_EQ(passage.probability_by_start[0], 0);
  EXPECT_TRUE(std::isnan(passage.mean_by_start[0]));
}

// By Kac's lemma, the mean return time to a state is 1 over its stationary probability.
TEST(ChainPassage, ALargeChainThatFillsInIsIterated) {
  const MarkovChain chain = scattered_chain(30'011);
  const FiniteChainExact stopped = solve(chain, {.initial = 9.0, .stop_at = {5.0}});
  const ChainPassage& passage = stopped.first_passage.value();
  double return_time = 1;
  for (const auto& [row, column, value] : chain.matrix.entries) {
    return_time += row == 4 ? value * passage.mean_by_start[column] : 0;
  }
  EXPECT_NEAR(return_time * solve(chain).limit[4], 1, 1e-8);
  // With two ends, absorption is solved forwards from the start, and first passage backwards.
  const FiniteChainExact two_ends = solve(chain, {.initial = 9.0, .stop_at = {5.0, 20'000.0}});
  EXPECT_NEAR(two_ends.mean_steps_to_absorption.value() / two_ends.first_passage->mean, 1, 1e-8);
}

TEST(ChainPassage, SampledChainsStayWhereTheyArrive) {
  const FiniteChainStudy study{lazy_walk(), {.chains = 100'000, .steps = 600, .stop_at = {4.0}}};
  const FiniteChainSample sample = sample_of(study);
  EXPECT_EQ(sample.first_passage->share, 1);
  // The steps have a standard deviation of about 15, so this is four standard errors.
  EXPECT_NEAR(sample.first_passage->mean.value(), 18, 0.19);
  EXPECT_EQ(compare(sample, solve(study.model, study.ensemble)).status, Verdict::Status::agrees);
  const FiniteChainStudy at_once{lazy_walk(), {.chains = 10, .steps = 5, .stop_at = {1.0}}};
  EXPECT_EQ(sample_of(at_once).first_passage->mean, 0);
}

// From the heavier of two states, a move is proposed with chance 1/2 and accepted with 1/4.
TEST(ChainPassage, MetropolisChainsStopToo) {
  const DiscreteMetropolis model{.target = {4, 1}};
  EXPECT_NEAR(solve(model, {.stop_at = {2.0}}).first_passage->mean, 8, 1e-13);
  EXPECT_THAT([] { solve(DiscreteMetropolis{IntegersFrom{0}, "0.5^theta"}, {.stop_at = {2.0}}); },
              fails_with("finite set"));
  EXPECT_THAT([&] { solve(model, {.stop_at = {3.0}}); }, fails_with("stop_at is 3"));
}

class RatingStudy : public ProgramTest {
 protected:
  RatingStudy() {
    write("study.toml", R"(kind = "markov-chain"
states = ["A", "B", "default"]
matrix = [[0.9, 0.1, 0], [0.25, 0.5, 0.25], [0, 0, 1]]
chains = 1000
times = [1, 2]
)");
  }
};

TEST_F(RatingStudy, SummaryLeadsWithAbsorption) {
  const Ended ended = shell("tallywalk run study.toml --backend cpu --out out");
  EXPECT_EQ(ended.status, 0) << ended.err;
  EXPECT_THAT(ended.out, HasSubstr("steps\n\nAbsorption takes 24 steps on average"));
  EXPECT_THAT(ended.out, testing::ContainsRegex("default +<1e-1[0-9] +0.025\n"));
  EXPECT_THAT(ended.out, Not(AnyOf(HasSubstr("FAILED"), HasSubstr("reversible"))));
  EXPECT_THAT(contents(folder / "out/at_times.csv"), HasSubstr("\n1,default,0,0\n"));
  EXPECT_THAT(contents(folder / "out/report.html"), HasSubstr("States by step"));
}

TEST_F(RatingStudy, FirstPassageSurvivesShardsAndNeedsNoReference) {
  const std::string run = "tallywalk run study.toml --backend cpu --set stop_at=B ";
  const Ended whole = shell(run + "--out whole");
  EXPECT_THAT(whole.out, HasSubstr("First passage to B"));
  EXPECT_THAT(whole.out, testing::ContainsRegex("having arrived.*\n +1 +0.1 .*\n +2 +0.19 "));
  EXPECT_THAT(contents(folder / "whole/first_passage.csv"), HasSubstr("\nB,1,0\ndefault,0,\n"));
  shell(run + "--out parts --shard 0/2; " + run + "--out parts --shard 1/2; tallywalk merge parts");
  EXPECT_EQ(contents(folder / "parts/at_times.csv"), contents(folder / "whole/at_times.csv"));
  EXPECT_THAT(shell(run + "--set reference=false --out bare").out,
              HasSubstr("sampled, by the last step"));
  EXPECT_THAT(shell(run + "--set 'times=[0.5]'").err, HasSubstr("whole numbers"));
}

}  // namespace
}  // namespace tallywalk
