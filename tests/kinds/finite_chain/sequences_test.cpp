// Chains that are estimated from observed states.
#include <fmt/format.h>

#include <cmath>

#include "tests/support/chains.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/program.hpp"

namespace tallywalk {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class Sequences : public ProgramTest {
 protected:
  ChainEstimate estimate(const std::string& text, const States& states = {}) const {
    write("days.csv", text);
    return estimate_chain(read_sequences(folder / "days.csv"), states);
  }

  /// Lists the counts as in "sun>rain 2; ".
  std::string counts(const std::string& text, const States& states = {}) const {
    const ChainEstimate found = estimate(text, states);
    std::string list;
    for (const ChainEstimate::Entry& entry : found.entries) {
      list += fmt::format("{}>{} {}; ", found.states.label(entry.from),
                          found.states.label(entry.to), entry.count);
    }
    return list;
  }
};

TEST_F(Sequences, GiveSharesOfCountsWithBinomialErrors) {
  const ChainEstimate found = estimate("state\na\na\na\nb\na\n");
  ASSERT_EQ(found.entries.size(), 3);
  EXPECT_DOUBLE_EQ(found.entries[1].p, 1 / 3.0);
  EXPECT_DOUBLE_EQ(found.entries[1].se, std::sqrt(2 / 27.0));
  EXPECT_THAT(found.notes, testing::IsEmpty());
}

TEST_F(Sequences, EveryFormGivesTheSameCounts) {
  for (const char* text : {
           "state\nsun\nsun\nwet day\nsun\n",
           "The state of the weather\r\n\r\nState\r\nsun\r\nsun\r\nwet day\r\nsun\r\n",
           "series;state\nx;sun\ny;wet day\nx;sun\ny;sun\nx;wet day\n\nSource: a diary\n",
           "series,state\n# 1,sun\n# 1,sun\n# 1,wet day\n# 2,wet day\n# 2,sun\n",
           "series,state\n1.1,sun\n1.1,sun\n1.1,wet day\n1.10,wet day\n1.10,sun\n",
           "time\tstate\n0,3\tsun\n0,2\twet day\n0\tsun\n0,1\tsun\n",
           "time state\n1 5 sun\n2 10 sun\n3 15 \"wet day\"\n4 20 sun\n",
           "time,state\n2021-01-31,sun\n2021-02-28,sun\n2021-03-31,wet day\n2021-04-30,sun\n",
           "time,state\n2020-02-28,sun\n2020-02-29,sun\n2020-03-01,wet day\n2020-03-02,sun\n",
       }) {
    EXPECT_EQ(counts(text), "sun>sun 1; sun>wet day 1; wet day>sun 1; ") << text;
  }
}

TEST_F(Sequences, NothingIsCountedAcrossAGap) {
  const char* const gap_in_time = "time,state\n1,a\n2,b\n5,b\n6,a\n";
  EXPECT_EQ(counts(gap_in_time), "a>b 1; b>a 1; ");
  EXPECT_THAT(estimate(gap_in_time).notes, ElementsAre(HasSubstr("longer gap: 1 in all")));
  const char* const missing_state = "state\na\nb\nNA\nb\na\n";
  EXPECT_EQ(counts(missing_state), "a>b 1; b>a 1; ");
  EXPECT_THAT(estimate(missing_state).notes, ElementsAre(HasSubstr("without a state")));
  EXPECT_THAT(estimate("series,state\nx,a\ny,a\nx,a\n").notes,
              ElementsAre(HasSubstr("days.csv:3")));
}

TEST_F(Sequences, AStateThatIsNeverLeftAbsorbs) {
  const ChainEstimate found = estimate("state\n10\n10\n2\n");
  EXPECT_THAT(found.states.values, ElementsAre(2, 10));
  EXPECT_EQ(found.entries[0].p, 1);
  EXPECT_TRUE(std::isnan(found.entries[0].se));
  EXPECT_THAT(found.notes, Contains(HasSubstr("the state 2")));
  EXPECT_EQ(counts("state\nA\na\nA\n", {.names = {"a", "A", "b"}}), "a>A 1; A>a 1; b>b 0; ");
}

TEST_F(Sequences, ErrorsNameTheRow) {
  const auto reading = [&](const char* text) { return [=, this] { estimate(text); }; };
  EXPECT_THAT(reading("weather\nsun\nrain\n"), fails_with("no column called state"));
  EXPECT_THAT(reading("state\nsun\n"), fails_with("no transition"));
  EXPECT_THAT(reading("state\nsun\nSun\nsun\n"), fails_with("days.csv:3", "look alike"));
  EXPECT_THAT(reading("series,state\nx,a\nx.,b\nx,a\n"), fails_with("days.csv:3", "look alike"));
  EXPECT_THAT(reading("state\na\nb\n\na\nb\n"), fails_with("days.csv:5", "missing state"));
  EXPECT_THAT(reading("time,state\n1,a\n1,b\n"), fails_with("days.csv:3", "series"));
  EXPECT_THAT(reading("time,state\n0,a\n7,b\n14,a\n16,b\n23,a\n"),
              fails_with("days.csv:5", "equal steps"));
  EXPECT_THAT([&] { estimate("state\na\nc\n", {.names = {"a", "b"}}); },
              fails_with("days.csv:3", "\"c\""));
}

TEST_F(Sequences, TheStudyRunsOnTheEstimate) {
  write("study.toml", R"(kind = "markov-chain"
sequences = [["s", "s", "s", "s", "r"], ["r", "s"]]
chains = 100
steps = 10)");
  const Ended ended = shell("tallywalk run study.toml --backend cpu --out out");
  EXPECT_THAT(ended.out, HasSubstr("estimated from 5 observed steps")) << ended.err;
  const std::string json = contents(folder / "out/result.json");
  EXPECT_THAT(json, HasSubstr(R"("counts":[[3,1],[1,0]])"));
  EXPECT_THAT(json, HasSubstr(R"("limit":[0.8,0.2])"));
  EXPECT_THAT(contents(folder / "out/estimate.csv"), HasSubstr("\nr,s,1,1,0\n"));
  EXPECT_THAT(shell("tallywalk exact study.toml --set 'matrix=[[1]]'").err, HasSubstr("both"));
}

// Each state is left in 50 of 100 steps. By the delta method, the long-run share b/(a + b) then has
// a standard error of 0.05/sqrt(2), and the mean wait 1/a has one of 0.2.
TEST_F(Sequences, ANoteGivesTheErrorsThatTheEstimatePassesOn) {
  std::string days = "state\n";
  for (int k = 0; k < 50; ++k) {
    days += "s\ns\nr\nr\n";
  }
  write("days.csv", days + "s\n");
  write("study.toml", "kind = 'markov-chain'\nsequences = 'days.csv'\nchains = 1\nsteps = 1");
  const auto error = [&](const std::string& options, const std::string& answer) {
    const std::string text = shell("tallywalk exact study.toml --json " + options).out;
    const std::size_t end = text.find(" in " + answer);
    return end == std::string::npos ? NAN : std::stod(text.substr(text.rfind(' ', end - 1)));
  };
  // With 64 replicates, an error is itself uncertain by a tenth.
  EXPECT_NEAR(error("", "a long-run share"), 0.0354, 0.01);
  EXPECT_NEAR(error("--set 'stop_at=\"r\"'", "the mean steps to arrival"), 0.2, 0.06);
}

}  // namespace
}  // namespace tallywalk
