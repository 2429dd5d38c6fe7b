#include <cmath>
#include <numbers>

#include "host/kinds/finite_chain/input/matrix_file.hpp"
#include "host/kinds/finite_chain/model/chain_model.hpp"
#include "tests/support/chains.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/program.hpp"

namespace tallywalk {
namespace {

using testing::Contains;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

ChainModel model_in(std::string_view text, CurrentState current = CurrentState::automatic) {
  TransitionMatrix matrix = text.starts_with("%%") ? parse_matrix_market(text, "walk.mtx")
                                                   : matrix_in_table(Table(text, "walk.csv"));
  matrix.current_state = current;
  return make_chain_model(MarkovChain{matrix}, {});
}

void expect_weather(std::string_view text, const std::string& first_label) {
  SCOPED_TRACE(text);
  const ChainModel model = model_in(text);
  EXPECT_THAT(model.matrix.value, testing::Pointwise(DoubleNear(1e-15), {0.9, 0.1, 0.3, 0.7}));
  EXPECT_EQ(model.states.label(0), first_label);
}

TEST(MatrixFile, EveryFormGivesTheSameChain) {
  for (const char* text : {
           "0.9,0.1\n0.3,0.7",
           "0.9,0.3\n0.1,0.7",
           "0,9;0,1\n0,3;0,7\n",
           "90%\t10%\n30%\t70%\n",
           "90 10\n30 70\n",
           "9/10, 1/10\n3/10, 7/10\n",
           "Weather\n\n0.9,0.1\n0.3,0.7\n\nSource: a guess, 2020 edition\n",
           "\"1\" \"2\"\n\"1\" .9 .1\n\"2\" .3 .7",
           "%%MatrixMarket matrix array real general\n% by columns\n2 2\n.9\n.3\n.1\n.7\n",
           "%%MatrixMarket matrix array real general\n2 2\n9.0D-01 3.0d-01 0.1D+00 7D-1\n",
           "%%MatrixMarket matrix array unsigned-integer general\n2 2\n90 30 10 70\n",
       }) {
    expect_weather(text, "1");
  }
  const std::string banner = "%%MatrixMarket matrix coordinate integer general\r\n";
  expect_weather(banner + "2 2 4\r\n2 2 70\r\n1 1 90\r\n2 1 30\r\n1 2 10", "1");
  for (const char* text :
       {",Sun,Rain\nSun,0.9,0.1\nRain,0.3,0.7\n,,\n", "Sun,Rain\n0.9,0.1\n0.3,0.7",
        "Sun,0.9,0.1\nRain,0.3,0.7", "from/to,Sun,Rain\nRain,0.3,0.7\nSun,0.9,0.1",
        ",Sun,Rain\nrain,0.3,0.7\nsun,0.9,0.1", "to,Sun,Rain\nfrom,,\nRain,0.3,0.7\nSun,0.9,0.1",
        ",Sun,Rain\n0,0.9,0.1\n1,0.3,0.7", "Sun Rain\nSun 0.9 0.1\nRain 0.3 0.7"}) {
    expect_weather(text, "Sun");
  }
  for (const char* text :
       {"0,1\n0.9,0.1\n0.3,0.7", ",0,1\n0,0.9,0.1\n1,0.3,0.7", "from,0,1\n0,0.9,0.1\n1,0.3,0.7"}) {
    expect_weather(text, "0");
  }
  expect_weather("none,1\n0.9,0.1\n0.3,0.7", "none");
}

TEST(MatrixFile, BlanksAreZerosAndSymmetricFilesAreMirrored) {
  EXPECT_THAT(model_in(",0.3,0.7\n1,,\n-,1,\n").matrix.column, ElementsAre(1, 2, 0, 1));
  for (const char* text :
       {"%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 .25\n2 1 .75\n2 2 .25",
        "%%MatrixMarket matrix array real symmetric\n2 2\n.25 .75 .25"}) {
    EXPECT_THAT(model_in(text).matrix.value, ElementsAre(0.25, 0.75, 0.75, 0.25));
  }
}

TEST(MatrixFile, ErrorsNameTheLine) {
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  EXPECT_THAT([] { model_in(".5,.5,0\n.2,O.8,0\n0,0,1"); }, fails_with("walk.csv:2", "O.8"));
  EXPECT_THAT([] { model_in(".5,.25,.25\n.2,.8,0"); }, fails_with("2 rows and 3 columns"));
  EXPECT_THAT([] { model_in("1,0\n.5,.5\n.2,.8\n.1,.9"); }, fails_with("4 rows and 2 columns"));
  EXPECT_THAT([] { model_in("a,a\n.5,.5\n.2,.8"); }, fails_with("two states"));
  EXPECT_THAT([&] { model_in(banner + "2 2 2\n1 1 1\n0 1 1"); },
              fails_with("walk.mtx:4", "from 1 to 2"));
  EXPECT_THAT([&] { model_in(banner + "2 2 2\n1 1 1\n"); }, fails_with("ends before"));
  EXPECT_THAT([&] { model_in(banner + "1 1 1\n1 1 1\n1 1 1"); }, fails_with("goes on"));
  EXPECT_THAT([&] { model_in(banner + "99999999999 99999999999 1"); }, fails_with("2097152"));
  EXPECT_THAT([] { model_in("%%MatrixMarket matrix coordinate complex general"); },
              fails_with("complex"));
  EXPECT_THAT([] { model_in(",Sun,Rain\nSun,.3,.7\nwet,.9,.1"); }, fails_with("walk.csv:3", "wet"));
}

TEST(MatrixFile, APatternIsARandomWalkOnItsGraph) {
  const std::string banner = "%%MatrixMarket matrix coordinate pattern ";
  EXPECT_THAT(model_in(banner + "symmetric\n3 3 2\n2 1\n3 2\n").matrix.value,
              ElementsAre(1, 0.5, 0.5, 1));
  const std::string directed = banner + "general\n2 2 3\n1 2\n2 1\n1 1\n";
  EXPECT_THAT(model_in(directed).matrix.value, ElementsAre(0.5, 0.5, 1));
  const std::string cycle = banner + "general\n3 3 3\n1 2\n2 3\n3 1\n";
  EXPECT_THAT([&] { model_in(cycle); }, fails_with("current_state"));
  EXPECT_EQ(model_in(cycle, CurrentState::rows).matrix.at(0, 1), 1);
}

TEST(Proposal, ItsLabelsMustBeTheStates) {
  DiscreteMetropolis model{.states = States{.names = {"wet", "dry"}}, .target = {1, 1}};
  const auto first_entry = [&](std::vector<std::string> labels) {
    TransitionMatrix matrix = by_rows({{0.5, 0.5}, {0.25, 0.75}}).matrix;
    matrix.labels = std::move(labels);
    model.proposal = matrix;
    return make_chain_model(model, {}).matrix.at(0, 0);
  };
  EXPECT_EQ(first_entry({"Dry", "Wet"}), 0.75);
  EXPECT_EQ(first_entry({"V1", "V2"}), 0.5);
  EXPECT_THAT([&] { first_entry({"dry", "rain"}); }, fails_with("\"wet\""));
  model.states = States{.values = {0.1 + 0.2, 1}};
  EXPECT_EQ(first_entry({"1", "0.3"}), 0.75);
}

TEST(MatrixSums, MayMissOneByTheirRoundingOnly) {
  const ChainModel thirds = model_in(".33,.33,.33\n0,.5,.5\n0,0,1");
  EXPECT_DOUBLE_EQ(thirds.matrix.value[0], 1 / 3.0);
  EXPECT_THAT(thirds.notes, Contains(HasSubstr("0.99")));
  EXPECT_NO_THROW(model_in(".333,.666,1.23e-5\n0,.5,.5\n0,0,1"));
  EXPECT_THAT([] { model_in(".3300,.3300,.3300\n0,.5,.5\n0,0,1"); }, fails_with("row 1", "0.99"));
  EXPECT_THAT([] { model_in(".5,.4\n.2,.8"); }, fails_with("0.9"));
  EXPECT_THAT([] { model_in("1.1,-.1\n.2,.8"); }, fails_with("-0.1"));
}

TEST(MatrixSums, SettleTheCurrentStateOrAskForIt) {
  const char* const cycle = "0,1,0\n0,0,1\n1,0,0";
  EXPECT_THAT([&] { model_in(cycle); }, fails_with("current_state"));
  EXPECT_EQ(model_in(cycle, CurrentState::rows).matrix.at(0, 1), 1);
  EXPECT_EQ(model_in(cycle, CurrentState::columns).matrix.at(0, 2), 1);
  EXPECT_EQ(model_in(".99,.01\n.02,.98").matrix.at(0, 1), 0.01);
  EXPECT_THAT([] { model_in(".9,.1\n.3,.7", CurrentState::columns); }, fails_with("the rows do"));
}

TEST(DiscreteTarget, FollowsAnInfiniteSetAsFarAsItMatters) {
  DiscreteMetropolis poisson{.states = IntegersFrom{0},
                             .prior = "5000^theta / exp(lgamma(theta + 1))"};
  const FiniteChainExact exact = solve(poisson);
  EXPECT_NEAR(*exact.mean, 5000, 1e-6);
  EXPECT_LT(exact.error_bound, 1e-10);
  poisson.prior = "7^theta / exp(lgamma(theta + 1))";
  EXPECT_LT(states_of(poisson).size(), 50);
  EXPECT_GT(states_of(poisson, {.initial = 300.0}).size(), 303);
  poisson.prior = "exp(-theta) + exp(-(theta/1000 - 40)^2)";
  EXPECT_GT(states_of(poisson).size(), 44'000);
}

TEST(DiscreteTarget, FindsANarrowPeakFarOut) {
  DiscreteMetropolis model{.states = IntegersFrom{0}, .prior = "0.5^theta + 2*(theta == 54321)"};
  EXPECT_NEAR(solve(model).target.at(54'321), 0.5, 1e-9);
  model.prior = "0.5^theta + exp(-(theta - 123456789)^2)";
  EXPECT_THAT([&] { states_of(model); }, fails_with("lies past theta"));
}

// The sum of 1/k^2 past n is 1/n, and the whole of it is pi^2/6.
TEST(DiscreteTarget, EstimatesAHeavyTailAndRefusesAnImproperOne) {
  DiscreteMetropolis model{.states = IntegersFrom{1}, .prior = "1/theta^2"};
  const double rest = 6 / std::pow(std::numbers::pi, 2) / max_states;
  EXPECT_NEAR(make_chain_model(model, {}).tail.mass, rest, 0.05 * rest);
  model.prior = "1/theta";
  EXPECT_THAT([&] { states_of(model); }, fails_with("proper"));
}

// The mean of k^-s is zeta(s - 1)/zeta(s), and is infinite for s up to 2.
TEST(DiscreteTarget, GivesNoMeanThatTheTailCouldMove) {
  const auto solved = [](const std::string& prior) {
    return solve(DiscreteMetropolis{.states = IntegersFrom{1}, .prior = prior});
  };
  for (const char* prior : {"theta^-3", "0.5^theta + 1e-30/theta^2"}) {
    const FiniteChainExact exact = solved(prior);
    EXPECT_EQ(exact.mean, std::nullopt) << prior;
    EXPECT_THAT(exact.notes, Contains(HasSubstr("mean is left out")));
  }
  const FiniteChainExact steep = solved("theta^-4.5");
  EXPECT_NEAR(steep.mean.value(), std::riemann_zeta(3.5) / std::riemann_zeta(4.5), 1e-6);
  EXPECT_EQ(steep.autocorrelation_time, std::nullopt);
  const FiniteChainExact geometric = solved("0.99^theta");
  EXPECT_NEAR(geometric.mean.value(), 100, 1e-6);
  EXPECT_TRUE(geometric.autocorrelation_time);
}

TEST(DiscreteTarget, RefusesWhatIsNoPosterior) {
  EXPECT_THAT([] { states_of(on_integers(5, "log(3 - theta)", {})); }, fails_with("theta = 4"));
  EXPECT_THAT([] { states_of(on_integers(5, "log(0)", {})); }, fails_with("probability 0"));
  EXPECT_THAT([] { states_of(DiscreteMetropolis{.target = {1, -2}}); }, fails_with("-2"));
  EXPECT_THAT([] { states_of(DiscreteMetropolis{.target = {1, 0}}, {.initial = 2.0}); },
              fails_with("probability 0"));
  EXPECT_THAT([] { states_of(lazy_walk(), {.initial = 0.0}); }, fails_with("from 1 to 4"));
  EXPECT_THAT(solve(on_integers(20, "theta/5", {})).notes, Contains(HasSubstr("theta = 20")));
  EXPECT_THAT(solve(on_integers(20, "-(theta - 9)^2", {})).notes,
              Not(Contains(HasSubstr("heavy"))));
}

using ChainStudy = ProgramTest;

TEST_F(ChainStudy, RunsFromFilesToTables) {
  write("h.csv", ",dry,wet\ndry,0.5,0.5\nwet,0.25,0.75\n");
  write("study.toml", R"(kind = "discrete-metropolis"
states = ["wet", "dry"]
target = ["w", 1]
proposal = "h.csv"
initial = "dry"
chains = 1e3
steps = 5
parameters = { w = 4 })");
  const Ended ended = shell("tallywalk run study.toml --backend cpu --out out");
  EXPECT_EQ(ended.status, 0) << ended.err;
  EXPECT_THAT(ended.out, HasSubstr("Convergence: FAILED"));
  EXPECT_THAT(contents(folder / "out/transitions.csv"), HasSubstr("wet,dry,0.5,0.125\n"));
  EXPECT_THAT(contents(folder / "out/result.json"), HasSubstr(R"("target":[0.8,0.2])"));
  EXPECT_THAT(shell("tallywalk exact study.toml --set proposal=neigbour").err,
              HasSubstr("neighbour"));
}

TEST_F(ChainStudy, TakesASparseMatrixInline) {
  write("study.toml", R"(kind = "markov-chain"
matrix = { size = 2, rows = [0, 0, 1], columns = [0, 1, 0], values = ["3/4", 0.25, 1] }
initial = "k + 1"
parameters = { k = 1 })");
  EXPECT_THAT(shell("tallywalk exact study.toml --json").out, HasSubstr(R"("limit":[0.8,0.2])"));
  EXPECT_THAT(shell("tallywalk exact study.toml --set 'matrix.rows=[0, 0, 2]'").err,
              HasSubstr("under 2"));
}

}  // namespace
}  // namespace tallywalk
