#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/program.hpp"

namespace tallywalk {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

class CommandLine : public ProgramTest {
 protected:
  CommandLine() {
    write("study.toml", R"(kind = "birth-death"
model = "linear"
initial = 10
times = { from = 0, to = 1, count = 3 }
trajectories = 1e4
[parameters]
lambda = 1.0
mu = 0.5
)");
  }

  nlohmann::json result_of(const std::string& command) const {
    const Ended ended = shell(command + " --json");
    EXPECT_EQ(ended.status, 0) << ended.err;
    return nlohmann::json::parse(ended.out);
  }
};

TEST_F(CommandLine, SummaryShowsBothMeansAPlotAndTheVerdict) {
  const Ended ended = shell("tallywalk run study.toml");
  EXPECT_EQ(ended.status, 0);
  EXPECT_THAT(ended.out, AllOf(HasSubstr("16.48721"), HasSubstr("████"), HasSubstr("grows"),
                               HasSubstr("Verdict: agrees")));
  EXPECT_EQ(ended.err, "");
}

TEST_F(CommandLine, JsonHasTheStudyWithItsDefaults) {
  const auto result = result_of("tallywalk run study.toml --backend cpu --threads 2");
  EXPECT_EQ(result["format"], 1);
  EXPECT_EQ(result["study"]["seed"], 0);
  EXPECT_EQ(result["study"]["trajectories"].dump(), "10000");
  EXPECT_EQ(result["times"], (std::vector{0.0, 0.5, 1.0}));
  EXPECT_EQ(result["empirical"]["distribution"][0].dump(),
            R"({"counts":[10000],"first":10,"width":1})");
  EXPECT_EQ(result["run"]["threads"], 2);
}

TEST_F(CommandLine, SetOverridesKeys) {
  const auto result =
      result_of("tallywalk exact --set parameters.mu=1 study.toml --set initial=2*lambda");
  EXPECT_EQ(result["exact"]["mean"][2], 2);
  EXPECT_FALSE(result.contains("run"));
}

TEST_F(CommandLine, OutWritesTheResultAndTidyTables) {
  const auto result = result_of("tallywalk run study.toml --set paths=2 --out results");
  EXPECT_EQ(nlohmann::json::parse(contents(folder / "results/result.json")), result);
  EXPECT_THAT(contents(folder / "results/moments.csv"), HasSubstr("\n0,empirical,10,0,0,0,10,"));
  EXPECT_THAT(contents(folder / "results/distribution.csv"),
              StartsWith("time,state,width,count,exact_p\n0,10,1,10000,1\n"));
  EXPECT_THAT(contents(folder / "results/paths.csv"),
              AllOf(StartsWith("trajectory,time,state\n0,0,10\n"), HasSubstr("\n1,0,10\n")));
}

TEST_F(CommandLine, AnotherStudysResultsAreKeptUnlessOverwritten) {
  result_of("tallywalk run study.toml --out results");
  const std::string before = contents(folder / "results/result.json");
  EXPECT_EQ(shell("tallywalk run study.toml --set seed=1 --out results").status, 2);
  EXPECT_EQ(contents(folder / "results/result.json"), before);
  result_of("tallywalk run study.toml --set seed=1 --out results --overwrite");
  EXPECT_NE(contents(folder / "results/result.json"), before);
}

TEST_F(CommandLine, ExitStatusTellsBadInputFromAFailedRun) {
  EXPECT_EQ(shell("tallywalk run missing.toml").status, 2);
  EXPECT_EQ(shell("tallywalk run study.toml --thread 2").status, 2);
  const Ended limited = shell("tallywalk run study.toml --set max_events=3 --set method=events");
  EXPECT_EQ(limited.status, 1);
  EXPECT_EQ(limited.out, "");
  EXPECT_EQ(shell("tallywalk run study.toml >/dev/full").status, 1);
  EXPECT_EQ(shell("CUDA_VISIBLE_DEVICES= tallywalk run study.toml --backend cuda").status, 1);
}

TEST_F(CommandLine, InterruptEndsWithStatus130) {
  const std::string endless = "tallywalk run study.toml --set trajectories=1e15";
  EXPECT_EQ(shell("timeout --preserve-status -s INT 1 " + endless).status, 130);
}

TEST_F(CommandLine, ListsModelsAndDevices) {
  EXPECT_THAT(shell("tallywalk models").out, HasSubstr("birth = \"lambda*n + a\""));
  EXPECT_EQ(result_of("tallywalk devices")[0]["backend"], "cpu");
}

TEST_F(CommandLine, AClosedOrBrokenDescriptorCostsNoResult) {
  write("noted.toml", contents(folder / "study.toml") + "unused = 1\n");
  const auto whole = result_of("tallywalk run noted.toml");
  ASSERT_EQ(whole["notes"].size(), 1);
  for (const std::string closing : {"2>&-", "2>/dev/full", "<&- 2>&-"}) {
    EXPECT_EQ(result_of("tallywalk run noted.toml " + closing)["empirical"], whole["empirical"]);
  }
  // Without standard output the run fails, but no text strays into the folder's files.
  EXPECT_EQ(shell("tallywalk run noted.toml --out out <&- >&- 2>&-").status, 1);
  EXPECT_EQ(nlohmann::json::parse(contents(folder / "out/result.json"))["empirical"],
            whole["empirical"]);
  EXPECT_EQ(contents(folder / "out/tallywalk.lock"), "");
}

}  // namespace
}  // namespace tallywalk
