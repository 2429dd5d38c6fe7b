// Reading reaction studies, refusing bad ones, and writing their results.
#include <nlohmann/json.hpp>

#include "tests/kinds/reactions/support.hpp"

namespace tallywalk {
namespace {

auto running(const std::string& keys) {
  return [keys] { run_network("times = [10]\n" + keys, 100); };
}

TEST(ReactionLines, AreReadAsPeopleTypeThem) {
  for (const auto& [typed, clean] : std::vector<std::pair<std::string, std::string>>{
           {"grow:S+I->2I@b*S*I", "grow: S + I -> 2 I @ b*S*I"},
           {" 0 --> 2*X2 @ 1 ", "-> 2 X2 @ 1"},
           {"α → ∅ @ α", "α -> @ α"},
           {"binomial(X + 1, 0.5)X -> (a + b) Y @ X >= 1",
            "binomial(X + 1, 0.5) X -> (a + b) Y @ X >= 1"}}) {
    EXPECT_EQ(Reaction::parse(typed).text(), clean);
  }
}

TEST(ReactionInput, BadReactionsAreExplained) {
  for (const auto& [line, words] : std::vector<std::pair<std::string, std::string>>{
           {"A -> B", "no rate"},
           {"A => B @ A", "exactly one ->"},
           {"A <-> B @ A", "each direction"},
           {"A + -> B @ A", "no species"},
           {"A + B -> @ 0.5", "0.5*A*B for mass action, or 0.5*(A > 0)"},
           {"A B -> A @ A", "has no +"},
           {"0.5 A -> B @ A", "whole number"},
           {"-> normal(1, 1) A @ 1", "fractions"},
           {"A + poisson(1) A -> @ A", "twice"},
           {"A -> t @ A", "both the time and a species"},
           {"decay: A -> @ k*A", "the reaction decay uses k"}}) {
    EXPECT_THAT(running("reactions = ['" + line + "']"), fails_with(words)) << line;
  }
}

TEST(ReactionInput, BadKeysAreExplained) {
  for (const auto& [keys, words] : std::vector<std::pair<std::string, std::string>>{
           {"initial.a = 5", "initial names a"},
           {"initial.A = -1", "initial gives A = -1"},
           {"initial = { A = 'B', B = 'A' }", "in terms of itself"},
           {"parameters.A = 1", "both a species and a parameter"},
           {"define = ['a b = A']", "where a name belongs"},
           {"start = 11", "out of turn"},
           {"triggers = ['A > 1: C = 1']", "assigns to C"},
           {"triggers = ['t > A: A = 1']", "changes between events"},
           {"outcomes.x = 'last(A) + last(B)'", "nothing around it"},
           {"outcomes.x = 'count(decay)'", "exactly one reaction"},
           {"outcomes.x = 'last(A)'\ngiven = 'A > 1'", "no condition on the outcomes"},
           {"uncertain = ['k ~ gamma(1, 1)']", "no formula uses"},
           {"model = 'sir'", "keep one or the other"}}) {
    EXPECT_THAT(running("reactions = ['A -> B @ A']\n" + keys), fails_with(words)) << keys;
  }
  EXPECT_THAT(running("model = 'sir'\nparameters.Beta = 1"), fails_with("did you mean beta"));
  EXPECT_THAT(running("model = 'sri'"), fails_with("sir"));
  EXPECT_THAT(running(ring_network(201, 201)), fails_with("limit of 200 species"));
  EXPECT_THAT(running(ring_network(10, 1001)), fails_with("the limit is 1000"));
}

TEST(ReactionInput, FaultsMetWhileRunningAreExplained) {
  EXPECT_THAT(running("reactions = ['-> A @ 2.5 - A']"),
              fails_with("is -0.5 at A = 3", "negative"));
  EXPECT_THAT(running("reactions = ['-> A @ 5*sin(t)']"), fails_with("negative"));
  EXPECT_THAT(running("reactions = ['-> A @ A/A']"), fails_with("undefined at A = 0"));
  EXPECT_THAT(running("reactions = ['-> A @ 1/A']"), fails_with("infinite at A = 0"));
  EXPECT_THAT(running("reactions = ['-> poisson(A - 1) A @ 1']"), fails_with("mean = -1"));
  EXPECT_THAT(running("reactions = ['-> A @ k']\nuncertain = ['k ~ gamma(-1, 1)']"),
              fails_with("k cannot be drawn"));
  const std::string arrivals = "reactions = ['-> A @ 1']\n";
  EXPECT_THAT(running(arrivals + "triggers = ['A == 1: A = A/2']"), fails_with("set to 0.5"));
  EXPECT_THAT(running(arrivals + "triggers = ['A == 1: A = 2', 'A == 2: A = 1']"),
              fails_with("set each other off"));
  EXPECT_THAT(running("reactions = ['-> A @ 1 + A^2']\nmax_events = 5000"),
              fails_with<RunError>("5000 events"));
  EXPECT_THAT(running("reactions = ['-> (A + 1) A @ 100']"), fails_with<RunError>("2^53"));
}

TEST(ReactionInput, ARateThatMissesZeroByARoundingIsZero) {
  const auto sample = sample_that_agrees("reactions = ['-> A @ 0.3 - 0.1*A']\ntimes = [400]", 100);
  EXPECT_EQ(at_end(sample, "A").mean, 3);
}

TEST(ReactionInput, AFormulaInAnUncertainParameterIsWorkedOutOnlyForItsDraws) {
  const auto sample = sample_that_agrees(R"x(reactions = ['-> A @ k']
                                             uncertain = ['x ~ uniform(100, 101)']
                                             times = [1]
                                             parameters.k = 'sqrt(x - 100)')x",
                                         20'000);
  expect_mean(at_end(sample, "A"), 2.0 / 3);
}

TEST(ReactionInput, EveryBuiltInNetworkRunsAndTakesTheStudysValues) {
  for (const BuiltInNetwork& entry : built_in_networks()) {
    sample_that_agrees("model = '" + entry.name + "'\ntimes = [2]", 200);
  }
  const auto sample = sample_that_agrees(
      "model = 'SEIR'\ntimes = [0]\ninitial.E = 4\nparameters.N = '2*n'\nparameters.n = 25", 2);
  EXPECT_EQ(sample.species, (std::vector<std::string>{"S", "E", "I", "R"}));
  EXPECT_EQ(at_end(sample, "S").mean, 45);
}

TEST(ReactionOutput, HasItsFieldsTablesAndPlots) {
  const Report report = network_file(varied_networks()[1], 500).run({Backend::cpu, 1});
  const auto json = nlohmann::json::parse(report.json());
  EXPECT_EQ(json["species"], (std::vector<std::string>{"A", "B", "share", "gap"}));
  EXPECT_EQ(json["empirical"]["quantiles"]["0.5"][3].size(), 2U);
  EXPECT_TRUE(json["empirical"]["distribution"][2][1].is_null());
  EXPECT_GT(json["empirical"]["outcomes"]["wait"]["share"], 0);
  EXPECT_THAT(report.summary(), testing::HasSubstr("that met given"));
  EXPECT_THAT(report.html(),
              testing::AllOf(testing::HasSubstr("A over time"), testing::HasSubstr("B against A"),
                             testing::HasSubstr("The outcome pairs"),
                             testing::HasSubstr("outcome_distribution")));
}

TEST(ReactionOutput, ASweepFollowsFormulasInTheParameters) {
  const Report report = network_file(R"(reactions = ['-> A @ 0*A']
                                        initial.A = 'n'
                                        times = [1]
                                        parameters = { n = '2*m' }
                                        sweep = { m = [1, 4] })",
                                     10)
                            .run({Backend::cpu, 1});
  const auto points = nlohmann::json::parse(report.json())["points"];
  EXPECT_EQ(points[1]["empirical"]["mean"][0][0], 8);
}

}  // namespace
}  // namespace tallywalk
