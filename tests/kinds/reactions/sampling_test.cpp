// The sampler against laws that are known in closed form.
#include <fmt/format.h>
#include <numbers>

#include "host/formula/graph.hpp"
#include "host/kinds/reactions/sampling/rate_bounds.hpp"
#include "host/kinds/reactions/sampling/sampler.hpp"
#include "tests/kinds/reactions/support.hpp"
#include "tests/support/instruction_sets.hpp"

namespace tallywalk {
namespace {

TEST(ReactionSampling, OpenChainHasPoissonPopulations) {
  const auto sample = sample_that_agrees(
      "reactions = ['-> A @ 10', 'A -> B @ A', 'B -> @ 2*B']\ntimes = [1.5]", 100'000);
  const double decay = std::exp(-1.5);
  expect_law(at_end(sample, "A"), [&](double k) { return poisson_mass(k, 10 * (1 - decay)); });
  expect_law(at_end(sample, "B"),
             [&](double k) { return poisson_mass(k, 5 * std::pow(1 - decay, 2)); });
}

TEST(ReactionSampling, PairsMeetAtTheirOwnRate) {
  const auto sample = sample_that_agrees(
      "reactions = ['2 A -> B @ A*(A - 1)/2']\ninitial = { A = 3 }\ntimes = [0.2]", 100'000);
  expect_mean(at_end(sample, "B"), 1 - std::exp(-0.6));
}

TEST(ReactionSampling, AReactionThatLacksAReactantDoesNotFire) {
  const auto sample = sample_that_agrees(
      R"(reactions = ['3 A -> B @ 50*A', 'C + A -> D @ A/C', 'poisson(40) B -> E @ B']
         initial = { A = 7 }
         times = [5])",
      1000);
  EXPECT_EQ(at_end(sample, "A").mean, 1);
  EXPECT_EQ(at_end(sample, "B").mean, 2);
  EXPECT_EQ(at_end(sample, "D").mean, 0);
}

// The middle rate is 2^-25 of the total, which a plain float32 sum would drop or double.
TEST(ReactionSampling, ARateBelowTheRoundingOfTheSumIsAsRareAsItShouldBe) {
  std::string keys = "times = [1]\nreference = false\nreactions = ['-> A @ 2^17', ";
  for (int k = 0; k < 14; ++k) {
    keys += "'-> B @ 2^-8', ";
  }
  const auto sample = *run_network(keys + "'-> A @ 1']", 1500).empirical;
  const double expected = 1500 * 14 * 0x1p-8;
  EXPECT_NEAR(at_end(sample, "B").mean * 1500, expected, 4 * std::sqrt(expected));
}

TEST(ReactionSampling, AnUnlikelyEventIsNoLikelierThanItsRate) {
  const auto sample = sample_that_agrees(
      "reactions = ['-> A @ 1e-14', '-> B @ 2e-5']\ntimes = { from = 0, to = 1, count = 11 }",
      2'000'000);
  EXPECT_EQ(at_end(sample, "A").mean, 0);
  EXPECT_NEAR(at_end(sample, "B").mean * 2e6, 40, 4 * std::sqrt(40));
}

TEST(ReactionSampling, TheClockHoldsOverMillionsOfEvents) {
  const auto sample = sample_that_agrees("reactions = ['-> A @ 3e6']\ntimes = [1]", 16);
  EXPECT_NEAR(at_end(sample, "A").mean, 3e6, 4 * std::sqrt(3e6 / 16));
}

// Most lanes reach an observation at every step, on an even grid and on an uneven one.
TEST(ReactionSampling, FineGridsHaveTheRightLawAtEveryTime) {
  for (const std::string times :
       {"{ from = 0.1, to = 3, count = 30 }", "[0, 0.01, 0.3, 0.35, 3]"}) {
    const auto sample = sample_that_agrees("reactions = ['-> A @ 2']\ntimes = " + times, 50'000);
    for (std::size_t k = 0; k < sample.times.size(); ++k) {
      EXPECT_EQ(sample.quantities[0][k].count, 50'000);
      expect_mean(sample.quantities[0][k], 2 * sample.times[k]);
    }
  }
}

TEST(ReactionSampling, UnitsOfTimeDoNotMatter) {
  for (const std::string unit : {"1e-60", "1e60"}) {
    const auto sample = sample_that_agrees(
        fmt::format("reactions = ['-> A @ 4/u', 'A -> @ A/u']\ntimes = [{0}]\nparameters.u = {0}",
                    unit),
        20'000);
    expect_mean(at_end(sample, "A"), 4 * (1 - std::exp(-1)));
  }
}

TEST(ReactionSampling, HugePopulationsChangeByOne) {
  const auto sample = sample_that_agrees(
      "reactions = ['A -> @ 1e-15*A']\ninitial = { A = 4_000_000_000_000_001 }\ntimes = [1]",
      20'000);
  EXPECT_EQ(at_end(sample, "A").distribution.last(), 4'000'000'000'000'001);
  EXPECT_NEAR(at_end(sample, "A").variance, 4, 0.25);
}

TEST(ReactionSampling, GeometricBurstsGiveANegativeBinomial) {
  const auto sample =
      sample_that_agrees("reactions = ['-> geometric(4) P @ 3', 'P -> @ P']\ntimes = [20]", 20'000);
  expect_law(at_end(sample, "P"), [](double k) { return negative_binomial_mass(k, 3, 12); });
}

TEST(ReactionSampling, ACoefficientMayBeAFormula) {
  const auto sample = sample_that_agrees(
      "reactions = ['(A) A -> b B @ A > 0']\ninitial = { A = 9 }\ntimes = [50]\nparameters.b = 4",
      100);
  EXPECT_EQ(at_end(sample, "A").mean, 0);
  EXPECT_EQ(at_end(sample, "B").mean, 4);
}

TEST(ReactionSampling, RatesInTimeAreIntegrated) {
  for (const auto& [rate, mean] : std::vector<std::pair<std::string, double>>{
           {"6*(1 + sin(2*pi*t))", 6 * (0.75 + 1 / (2 * std::numbers::pi))},
           {"5e6*(t > 100.2)*(t < 100.200001)", 5},
           {"1e4*exp(-((t - 100.3)/1e-4)^2)", std::sqrt(std::numbers::pi)},
           {"8*exp(-C*(t - 100))", 4 * (1 - std::exp(-1.5))},
           {"4*(t - 100 > C/8)", 2}}) {
    SCOPED_TRACE(rate);
    const auto sample = sample_that_agrees("reactions = ['-> A @ " + rate +
                                               "', 'C -> @ 0*C']\ninitial.C = 2\nstart = 100\n" +
                                               "times = [100.75]",
                                           20'000);
    expect_law(at_end(sample, "A"), [mean = mean](double k) { return poisson_mass(k, mean); });
  }
}

TEST(ReactionSampling, ARateMayBeInfiniteAtOneMoment) {
  expect_mean(
      at_end(sample_that_agrees("reactions = ['-> A @ 1/sqrt(t)']\ntimes = [1]", 1000), "A"), 2);
}

TEST(ReactionSampling, ATimetableComesFromData) {
  const auto sample = sample_that_agrees(
      R"x(reactions = ['-> A @ sum(r*(t >= a)*(t < b))', '-> B @ sum(r*C*(t >= a)*(t < b))']
          data = { a = [0.5, 2], b = [1, 2.001], r = [4, 3000] }
          initial.C = 2
          times = [3])x",
      20'000);
  expect_mean(at_end(sample, "A"), 5);
  expect_mean(at_end(sample, "B"), 10);
}

TEST(ReactionSampling, BoundsOfRatesHoldOverAPiece) {
  for (const char* text :
       {"X*sin(X*t)", "(t - X)^2", "(X - t)^3", "abs(t - X)", "X/(1 + t*X)", "if(t > X, -t, t*X)",
        "X^t - t^X", "sqrt(t*X) - log(t + X)", "-lgamma(t*X + 0.1)", "lgamma(t + X)",
        "min(X, t) - (t == X)", "-abs(X - t)*cos(t - X)", "(t <= X) - floor(t*X)", "1/(X - t)"}) {
    Graph graph;
    const Formula formula = parse_formula(text, {{"X", "t"}}, "rate");
    const Formula bound = graph.formula(upper_bound_of(
        graph.add(formula), {{graph.variable(1), {graph.variable(2), graph.variable(3)}}}, 1));
    for (int k = 0; k < 4 * 6 * 9; ++k) {
      const double x = k % 4;
      const double low = 0.25 + 0.5 * (k / 4 % 6);  // NOLINT(bugprone-integer-division)
      const double t = low + (k / 24) / 16.0;       // NOLINT(bugprone-integer-division)
      EXPECT_LE(formula({x, t}), bound({x, NAN, low, low + 0.5}) + 1e-12) << text << " " << k;
    }
  }
}

TEST(ReactionSampling, AnObservationSeesTheTriggersOfItsMoment) {
  const auto sample = sample_that_agrees(
      R"(reactions = ['A -> B @ 0*A']
         initial = { A = 1, B = 2 }
         triggers = ['t >= 1: A = B, B = A', 't > 1: A = 7', 'A == 7: B = 30', 'B == 2: A = 4']
         times = [0, 1, 2])",
      20);
  for (const auto& [time, a, b] : {std::tuple{0, 4, 2}, {1, 2, 4}, {2, 7, 30}}) {
    EXPECT_EQ(sample.quantities[0][time].mean, a);
    EXPECT_EQ(sample.quantities[1][time].mean, b);
  }
}

TEST(ReactionSampling, ATriggerFiresEachTimeAndMayChangeAParameter) {
  const auto sample = sample_that_agrees(
      R"(reactions = ['-> A @ rate']
         triggers = ['A == 3: A = 0, Laps = Laps + 1', 't >= 1: k = 0']
         define = ['made = A + 3*Laps']
         initial.Laps = 0
         times = [4]
         parameters = { k = 4, rate = '2*k' })",
      20'000);
  expect_law(at_end(sample, "made"), [](double k) { return poisson_mass(k, 8); });
  EXPECT_EQ(at_end(sample, "A").highest, 2);
}

TEST(ReactionSampling, OutcomesOfAPureDeathProcess) {
  const auto sample = sample_that_agrees(
      R"x(reactions = ['death: A -> @ 2*A']
          initial.A = 3
          stop_when = 'A == 1'
          times = [40]
          [outcomes]
          wait = 'first(A == 1)'
          never = 'first(A == 0)'
          deaths = 'count(death)'
          area = 'integral(A - 1)'
          top = 'highest(A/2)'
          bottom = 'lowest(-A)'
          end = 'last(A + t)')x",
      50'000);
  const auto& outcomes = sample.outcomes;
  expect_mean(outcomes[0], 1.0 / 6 + 1.0 / 4);
  // The wait is the median of three exponentials, whose own median is that of one.
  EXPECT_NEAR(outcomes[0].quantiles[2], std::numbers::ln2 / 2, 0.008);
  EXPECT_EQ(outcomes[0].share, 1);
  EXPECT_EQ(outcomes[1].share, 0);
  EXPECT_EQ(outcomes[2].mean, 2);
  expect_mean(outcomes[3], 2.0 / 6 + 1.0 / 4);
  EXPECT_EQ(outcomes[4].quantiles[1], 1.5);
  EXPECT_EQ(outcomes[5].mean, -3);
  EXPECT_EQ(outcomes[6].mean, 41);
}

TEST(ReactionSampling, GivenLimitsTheOutcomesButNotTheSpecies) {
  const auto sample = sample_that_agrees(
      "reactions = ['-> A @ 1']\ntimes = [1]\noutcomes = { n = 'last(A)' }\ngiven = 'n > 0'",
      50'000);
  EXPECT_NEAR(*sample.given, 1 - std::exp(-1), 0.01);
  expect_mean(sample.outcomes[0], 1 / (1 - std::exp(-1)));
  expect_mean(at_end(sample, "A"), 1);
}

TEST(ReactionSampling, FormulasFollowTheUncertainParameters) {
  const auto sample = sample_that_agrees(
      R"x(reactions = ['-> A @ rate', 'B -> @ 0*B']
          uncertain = ['k ~ gamma(3, 1)', 'n ~ poisson(k)']
          initial.B = 'n'
          times = [2]
          parameters = { rate = '2*k' })x",
      30'000);
  expect_law(at_end(sample, "A"), [](double k) { return negative_binomial_mass(k, 3, 12); });
  expect_law(at_end(sample, "B"), [](double k) { return negative_binomial_mass(k, 3, 3); });
}

TEST(ReactionSampling, ATableGivesWholeRowsOfParameters) {
  ReactionNetwork network = network_of({"-> A @ a*b"});
  network.uncertain.draws = std::make_shared<DataTable>(
      DataTable{{"z[1]", "a", "note", "b"}, {{0, 0}, {1, 4}, {NAN, NAN}, {2, 3}}});
  const auto result = std::get<ReactionResult>(run(ReactionStudy{network, {{1}, 30'000}}));
  EXPECT_EQ(result.verdict->status, Verdict::Status::agrees);
  expect_law(at_end(*result.empirical, "A"),
             [](double k) { return (poisson_mass(k, 2) + poisson_mass(k, 12)) / 2; });
  network.reactions[0].rate = "a*B";
  network.parameters = {{"B", 1}};
  EXPECT_THAT([&] { run(ReactionStudy{network, {{1}, 10}}); },
              fails_with("draws b, but the formulas have B"));
}

// Each trajectory comes near enough to the limit for one of them to be tried alone.
TEST(ReactionSampling, ALookForARunawayChangesNoCount) {
  const std::string keys = "reactions = ['-> A @ 1e5', 'A -> @ A']\ntimes = [0.5, 1]\n";
  EXPECT_EQ(sampled_text(keys + "max_events = 200_000", 40, {Backend::cpu, 1}),
            sampled_text(keys, 40, {Backend::cpu, 1}));
}

TEST(ReactionSampling, CountsDependNeitherOnThreadsNorOnTheInstructionSet) {
  for (const std::string& keys : varied_networks()) {
    SCOPED_TRACE(keys);
    const std::string expected = sampled_text(keys, 301, {Backend::cpu, 3});
    on_every_instruction_set(
        [&] { EXPECT_EQ(sampled_text(keys, 301, {Backend::cpu, 1}), expected); });
  }
}

TEST(ReactionSampling, AnOutcomeLeavesTheTrajectoriesAsTheyWere) {
  const std::string keys = "model = 'lotka-volterra'\ntimes = [2]\n";
  const auto plain = sample_that_agrees(keys, 200);
  const auto watched = sample_that_agrees(keys + "outcomes.top = 'highest(prey)'", 200);
  EXPECT_EQ(at_end(plain, "prey").distribution.values, at_end(watched, "prey").distribution.values);
}

// The factor B, which is 1, keeps the second rate out of the table.
TEST(ReactionSampling, TabledRatesAreThoseOfTheFormulaAlsoPastTheTable) {
  const auto counts = [](const std::string& rate) {
    const std::string keys = "reactions = ['-> A @ " + rate + "', 'B -> @ 0*B']\n";
    const auto sample =
        sample_that_agrees(keys + "initial = { A = 8100, B = 1 }\ntimes = [1]", 300);
    return at_end(sample, "A").distribution.values;
  };
  EXPECT_EQ(counts("A^0.5"), counts("A^0.5*B"));
}

TEST(ReactionSampling, PathsAreThoseOfTheRun) {
  const auto sample = sample_that_agrees("model = 'telegraph'\ntimes = [4]\npaths = 20", 20);
  double total = 0;
  for (const ReactionPath& path : sample.paths) {
    EXPECT_TRUE(std::ranges::is_sorted(path.times));
    EXPECT_EQ(path.times.front(), 0);
    total += static_cast<double>(path.states[2].back());
  }
  EXPECT_DOUBLE_EQ(total / 20, at_end(sample, "M").mean);
}

TEST(ReactionSampling, TalliesOfRangesMergeToTheWholeAcrossTwoToThe32) {
  ReactionNetwork network = ReactionNetwork::named("telegraph");
  const ReactionModel model(network, {.times = {1}, .outcomes = {{"area", "integral(M - 1)"}}});
  const ReactionSampler sampler(model, {5}, 1000);
  const auto words_of = [&](std::initializer_list<Range> ranges) {
    ReactionTally total{ReactionCounts(model)};
    for (const Range range : ranges) {
      const auto worker = sampler.make_worker({});
      worker->run(range);
      Words saved;
      worker->take()->save(saved);
      ReactionTally loaded{ReactionCounts(model)};
      WordReader reader(saved);
      loaded.load(reader);
      total.merge(loaded);
    }
    Words words;
    total.save(words);
    return words;
  };
  constexpr std::uint64_t edge = std::uint64_t{1} << 32;
  EXPECT_EQ(words_of({{edge - 100, edge + 100}}),
            words_of({{edge + 7, edge + 100}, {edge - 100, edge - 95}, {edge - 95, edge + 7}}));
  EXPECT_NE(words_of({{edge + 20'000, edge + 20'100}}), words_of({{20'000, 20'100}}));
}

}  // namespace
}  // namespace tallywalk
