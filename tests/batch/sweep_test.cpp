#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "host/batch/point_notes.hpp"
#include "tallywalk/tallywalk.hpp"
#include "tests/batch/linear_study.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/program.hpp"

namespace tallywalk {
namespace {

using nlohmann::json;
using testing::HasSubstr;

using SweepProgram = ProgramTest;

TEST(Sweep, RunsEveryCombinationWithTheLastAxisFastestAndStreamsOfItsOwn) {
  const SweepResult sweep =
      run(linear_sweep(Sweep::grid({{"mu", {0.5, 1.5}}, {"lambda", {1, 1, 2}}})));
  const std::vector<double> growth = {0.5, 0.5, 1.5, -0.5, -0.5, 0.5};
  std::set<double> sampled_means;
  for (const PointResult& point : sweep.results) {
    const auto& result = std::get<BirthDeathResult>(*point.result);
    EXPECT_NEAR(result.exact->mean[0], 10 * std::exp(growth[point.index]), 1e-9);
    sampled_means.insert(result.empirical->mean[0]);
  }
  EXPECT_EQ(sampled_means.size(), 6);
  EXPECT_EQ(sweep.verdict->status, Verdict::Status::agrees);
}

TEST(Sweep, CorrectsItsVerdictForTheNumberOfPoints) {
  const json result = numbers(StudyFile::parse(linear_grid).run());
  double least = 1;
  for (const json& point : result["points"]) {
    least = std::min(least, point["verdict"]["own_p_value"].get<double>());
  }
  EXPECT_DOUBLE_EQ(result["verdict"]["p_value"], std::min(1.0, 6 * least));
}

TEST(Sweep, NamesAFailedPointAndFinishesTheOthers) {
  const SweepResult sweep = run(linear_sweep(Sweep::table({{"lambda", {-1, 1}}, {"mu", {1, 2}}})));
  EXPECT_EQ(sweep.failed, 1);
  EXPECT_THAT(sweep.failures.at(0), testing::StartsWith("at lambda = -1, mu = 1: birth"));
  EXPECT_TRUE(!sweep.results[0].result && sweep.results[1].result);
}

TEST(Sweep, RefusesMistakesThatAreTheWholeStudys) {
  const auto running = [](const std::string& text) {
    return [text] { StudyFile::parse(text).run(); };
  };
  EXPECT_THAT(running(linear_grid + "trajectorys = 5"), fails_with("study:9", "trajectories?"));
  EXPECT_THAT(running(linear + "sweep = { lamda = [1, 2] }"), fails_with("study:8", "lambda?"));
  EXPECT_THAT(running(linear + "sweep = { seed = [1, 2] }"), fails_with("only parameters"));
  EXPECT_THAT(
      running(linear + "sweep = { mu = {from = 1, to = 9000}, lambda = {from = 1, to = 9000} }"),
      fails_with("81000000 points", "limit"));
}

TEST(Sweep, IsFollowedByParametersThatAreFormulas) {
  const json points = numbers(
      StudyFile::parse(linear, {"parameters.mu='2*half'", "sweep.half=[0.25, 1]"}).run())["points"];
  EXPECT_EQ(points[1]["parameters"]["mu"], 2);
  EXPECT_NEAR(points[0]["exact"]["mean"][1], 10 * std::exp(0.5), 1e-9);
  EXPECT_NEAR(points[1]["exact"]["mean"][1], 10 * std::exp(-1), 1e-9);
}

TEST(Sweep, GivesEachNoteOnceWithItsPoints) {
  const Sweep sweep = Sweep::grid({{"a", {1, 2, 3, 4, 5, 6, 7, 8}}});
  PointNotes notes;
  for (std::uint64_t point = sweep.size(); point-- > 1;) {
    notes.add(point, {"Same.", "It is " + std::to_string(point) + ".5e-3 off."});
  }
  notes.add(0, {"Same.", "x1 is odd.", "x2 is odd.", "State 3 traps.", "State 4 traps."});
  EXPECT_THAT(notes.sentences(sweep),
              testing::ElementsAre(
                  "At every point: Same.", "At a = 1: x1 is odd.", "At a = 1: x2 is odd.",
                  "At a = 1: State 3 traps.", "At a = 1: State 4 traps.",
                  "At 7 of 8 points (a = 2; a = 3; a = 4; a = 5; a = 6; ...), with the numbers of "
                  "a = 2: It is 1.5e-3 off."));
}

TEST_F(SweepProgram, APointsNoteReachesTheTerminalTheSummaryAndThePage) {
  write("study.toml", R"(kind = "birth-death"
model = "mm1"
times = [1]
stationary = true
parameters = { mu = 2 }
sweep = { lambda = [1, 3] })");
  EXPECT_THAT(shell("tallywalk exact study.toml --out out").err,
              testing::ContainsRegex("note: At lambda = 3: [^\n]*no stationary law"));
  EXPECT_THAT(contents(folder / "out/summary.csv"),
              testing::ContainsRegex("exact_stationary_mean.*\n1,3,[^\n]*no stationary law"));
  EXPECT_THAT(contents(folder / "out/report.html"), HasSubstr("At lambda = 3: "));
}

TEST_F(SweepProgram, TheProgramWritesASummaryAndFailsIfAPointDoes) {
  write("study.toml", linear + "sweep = { mu = [1, -1] }\n");
  const Ended ended = shell("tallywalk run study.toml --out out");
  EXPECT_EQ(ended.status, 1);
  EXPECT_THAT(ended.err, HasSubstr("error: at mu = -1: study.toml:3: death"));
  EXPECT_THAT(
      contents(folder / "out/summary.csv"),
      testing::MatchesRegex("point,mu,mean,mean_se,exact_mean,.*,verdict,p_value,work,error\n"
                            "0,1,.*,agrees,[^\n]*\n1,-1,,,.*,failed,,0,[^\n]*death[^\n]*\n"));
}

TEST_F(SweepProgram, TheProgramSweepsReferencesAlone) {
  write("study.toml", linear_grid);
  const json points = json::parse(shell("tallywalk exact study.toml --json").out)["points"];
  EXPECT_NEAR(points.at(5)["exact"]["mean"][1], 10 * std::exp(0.5), 1e-9);
  EXPECT_FALSE(points[5].contains("empirical"));
}

}  // namespace
}  // namespace tallywalk
