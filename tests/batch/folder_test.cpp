#include <cmath>
#include <csignal>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "host/batch/checkpoint_format.hpp"
#include "host/batch/label.hpp"
#include "tallywalk/tallywalk.hpp"
#include "tests/batch/linear_study.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/program.hpp"
#include "tests/support/properties.hpp"

namespace tallywalk {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;

/// One small study of each kind, in which the parameter `a` can be swept.
const std::vector<std::string> every_kind = {
    R"x(kind = "birth-death"
birth = "a*n*exp(-n/20)"
death = "0.3*n"
times = [1, 2]
)x",
    R"x(kind = "birth-death"
birth = "a*(1 + sin(t))"
times = [1]
)x",
    R"x(kind = "discrete-metropolis"
states = { from = 0, to = 9 }
log_likelihood = "-a*theta"
steps = 20
)x",
    R"x(kind = "markov-chain"
matrix = [["a", "1 - a"], [0.3, 0.7]]
current_state = "rows"
steps = 10
)x",
    R"x(kind = "fit"
model = "poisson"
data = { time = [0, 1], count = [0, 2] }
priors = ["lambda ~ exponential(a)"]
warmup = 2
steps = 4
)x",
    R"x(kind = "metropolis"
variables = ["x"]
log_density = "-a*x^2"
initial = { x = "uniform(-1, 1)" }
warmup = 50
steps = 30
)x",
    R"x(kind = "gibbs"
updates = ["x ~ normal(a*y/2, 1)", "y ~ normal(x/2, 1)"]
initial = { x = 0, y = 0 }
warmup = 10
steps = 30
)x",
};

/// Everything but the timing and the hardware.
json numbers(const std::string& text) {
  json result = json::parse(text);
  result["run"] = result["run"]["work"];
  return result;
}

json numbers(const Report& report) {
  return numbers(report.json());
}

class BatchTest : public ProgramTest {
 protected:
  Report run_into(const std::string& study, const std::vector<std::string>& overrides = {},
                  bool overwrite = false) const {
    return StudyFile::parse(study, overrides).run({}, {folder / "out", overwrite});
  }

  std::set<std::string> tables() const {
    std::set<std::string> names;
    for (const auto& entry : fs::directory_iterator(folder / "out")) {
      if (entry.path().extension() == ".csv") {
        names.insert(entry.path().filename());
      }
    }
    return names;
  }
};

TEST_F(BatchTest, NoTableHasTwoColumnsOfOneName) {
  run_into(R"x(kind = "gibbs"
updates = ["point ~ normal(a, 1)", "draw ~ normal(0, 1)", "draw_2 ~ normal(0, 1)"]
initial = { point = 0, draw = 0, draw_2 = 0 }
chains = 2
steps = 8
sweep = { a = [1, 2] })x");
  EXPECT_THAT(contents(folder / "out/draws.csv"),
              testing::StartsWith("point,chain,draw,point_2,draw_3,draw_2\n"));
}

TEST_F(BatchTest, EveryKindGivesTheSameSamplesWithoutItsReference) {
  for (const std::string& kind : every_kind) {
    const std::string size = kind.find("birth-death") == kind.npos ? "chains=" : "trajectories=";
    SCOPED_TRACE(kind);
    const json alone =
        numbers(run_into(kind, {"parameters.a=0.9", size + "40", "reference=false"}, true));
    EXPECT_EQ(alone["verdict"]["status"], "unchecked");
    EXPECT_TRUE(alone.at("exact").is_null());
    EXPECT_EQ(
        alone["empirical"],
        numbers(StudyFile::parse(kind, {"parameters.a=0.9", size + "40"}).run())["empirical"]);
    EXPECT_EQ(
        run_into(kind, {"sweep.a=[0.9]", size + "40", "reference=false"}, true).sweep()->failed, 0);
  }
}

TEST(Pieces, MergeToTheResultOfOneRun) {
  const Study study = linear_sweep(Sweep::grid({{"mu", {1}}})).study_at({{"lambda", 1}, {"mu", 1}});
  const PreparedStudy prepared(study);
  const PartialTally early = prepared.sample(0, 700);
  const PartialTally all = prepared.merge(prepared.sample(700, 2000), prepared.merge({}, early));
  EXPECT_EQ(std::get<BirthDeathResult>(prepared.finish(all)).empirical->distribution[0].values,
            std::get<BirthDeathResult>(run(study)).empirical->distribution[0].values);
  EXPECT_THAT([&] { prepared.finish(early); }, fails_with("lacks 1300"));
  EXPECT_THAT([&] { prepared.merge(all, early); }, fails_with("in common"));
  EXPECT_THAT([&] { prepared.sample(0, 2001); }, fails_with("no piece"));
}

TEST_F(BatchTest, EveryKindGivesTheSameNumbersWhenExtendedOrSharded) {
  for (const std::string& kind : every_kind) {
    const std::string size = kind.find("birth-death") == kind.npos ? "chains=" : "trajectories=";
    for (const char* parameter : {"parameters.a=0.9", "sweep.a=[0.8, 0.9]"}) {
      SCOPED_TRACE(kind + parameter);
      const json whole =
          numbers(StudyFile::parse(kind, {parameter, size + "2503"}).run({.threads = 1}));
      run_into(kind, {parameter, size + "1001"}, true);
      EXPECT_EQ(numbers(run_into(kind, {parameter, size + "2503"})), whole);
      for (const char* count : {"1001", "2503"}) {
        for (const std::uint64_t shard : {2, 0, 1}) {
          StudyFile::parse(kind, {parameter, size + count})
              .run_shard({shard, 3}, {}, {folder / "shards", true});
        }
      }
      EXPECT_EQ(numbers(merge_shards(folder / "shards")), whole);
    }
  }
}

TEST_F(BatchTest, AnInterruptedSweepRunsOnlyThePointsThatItLacks) {
  const StudyFile study = StudyFile::parse(linear_grid);
  std::vector<std::uint64_t> finished;
  const auto stop_at_fourth = [&](const PointResult& point) {
    finished.push_back(point.index);
    if (finished.size() == 4) {
      throw Cancelled();
    }
  };
  EXPECT_THROW(study.run({.threads = 1}, {folder / "out", false, stop_at_fourth}), Cancelled);
  EXPECT_FALSE(fs::exists(folder / "out/result.json"));
  // A kill may leave half an entry after the last save.
  std::ofstream(folder / "out/tallywalk.checkpoint-points", std::ios::app) << "half an entry";

  const Report resumed = study.run({.threads = 2}, {folder / "out", false, stop_at_fourth});
  EXPECT_THAT(finished, testing::UnorderedElementsAre(0, 1, 2, 3, 3, 4, 5));
  EXPECT_EQ(numbers(resumed), numbers(study.run()));
  EXPECT_EQ(resumed.json(), contents(folder / "out/result.json"));
}

/// The run is stopped most of the time, so that its first save comes long before its end.
TEST_F(BatchTest, AKilledRunResumesToTheResultOfAnUnbrokenOne) {
  write("study.toml", linear + "method = 'events'\nreference = false\n");
  const std::string command =
      "tallywalk run study.toml --backend cpu --threads 1 --set trajectories=2e7";
  ASSERT_EQ(shell(command + R"( --out out & run=$!
    until [ -e out/tallywalk.checkpoint ]; do
      sleep 0.01; kill -STOP $run || exit; sleep 0.3; kill -CONT $run
    done
    kill -KILL $run; wait $run)")
                .status,
            128 + SIGKILL);
  const CheckpointHead saved = CheckpointHead::read(contents(folder / "out/tallywalk.checkpoint"));
  ASSERT_FALSE(saved.finished);
  ASSERT_THAT(saved.parts.at(0).at(0).ranges.count(), testing::Lt(20'000'000));
  EXPECT_FALSE(fs::exists(folder / "out/result.json"));
  EXPECT_EQ(numbers(shell(command + " --out out --json").out),
            numbers(shell(command + " --json").out));
}

TEST_F(BatchTest, RefusesAnotherStudyAndChangesNothing) {
  write("points.csv", "mu,lambda\n1,2\n");
  const std::string table = "sweep='" + (folder / "points.csv").string() + "'";
  run_into(linear, {table});
  const std::string before = contents(folder / "out/result.json");
  EXPECT_THAT([&] { run_into(linear, {table, "initial=11"}); }, fails_with("its initial differs"));
  EXPECT_THAT([&] { run_into(linear, {table, "trajectories=9"}); }, fails_with("larger sample"));
  write("points.csv", "mu,lambda\n1,3\n");
  EXPECT_THAT([&] { run_into(linear, {table}); }, fails_with("points.csv has changed"));
  EXPECT_EQ(contents(folder / "out/result.json"), before);
}

TEST_F(BatchTest, OverwritingRemovesStaleTablesAndNothingElse) {
  run_into(linear_grid, {"paths=1"});
  write("out/mine.csv", "x\n");
  run_into(linear, {}, true);
  EXPECT_EQ(tables(), (std::set<std::string>{"distribution.csv", "mine.csv", "moments.csv"}));
}

TEST_F(BatchTest, NeverReplacesAFileThatIsNotItsOwn) {
  fs::create_directory(folder / "out");
  write("out/summary.csv", "mu\n1\n");
  EXPECT_THAT([&] { run_into(linear_grid); }, fails_with("summary.csv", "not this study's"));
  const std::string table = "sweep='" + (folder / "out/summary.csv").string() + "'";
  EXPECT_THAT([&] { run_into(linear, {table}, true); }, fails_with("which the study reads"));
  EXPECT_EQ(contents(folder / "out/summary.csv"), "mu\n1\n");
}

TEST_F(BatchTest, RefusesASecondRunOnTheSameFolder) {
  const StudyFile study = StudyFile::parse(linear_grid);
  const auto intrude = [&](const PointResult& /*point*/) {
    EXPECT_THAT([&] { run_into(linear_grid, {}, true); }, fails_with("another process"));
    EXPECT_THAT(([&] { study.run_shard({0, 6}, {}, {folder / "out"}); }),
                fails_with("another process"));
    study.run_shard({1, 6}, {}, {folder / "out"});
  };
  study.run_shard({0, 6}, {}, {folder / "out", false, intrude});
  EXPECT_THAT([&] { merge_shards(folder / "out"); }, fails_with("missing or unfinished: 2-5"));
}

TEST_F(BatchTest, RefusesADamagedCheckpointUntilItIsOverwritten) {
  const json whole = numbers(run_into(linear_grid));
  for (const std::string name : {"out/tallywalk.checkpoint", "out/tallywalk.checkpoint-points"}) {
    const std::string sound = contents(folder / name);
    std::string flipped = sound;
    flipped[sound.size() / 2] ^= 1;
    for (const std::string& damaged : {flipped, sound.substr(0, sound.size() - 8), std::string()}) {
      write(name, damaged);
      EXPECT_THAT([&] { run_into(linear_grid); }, fails_with(name.c_str(), "damaged"));
      EXPECT_EQ(contents(folder / name), damaged);
    }
    EXPECT_EQ(numbers(run_into(linear_grid, {}, true)), whole);
  }
}

TEST_F(BatchTest, ResumesASweepOfFormatOne) {
  const fs::path kept = "tests/batch/stored/format_1/sweep";
  fs::copy(kept / "finished", folder / "out");
  const json stored = numbers(contents(kept / "finished/result.json"));
  const auto fail = [](const PointResult& /*point*/) { ADD_FAILURE() << "a point was run again"; };
  EXPECT_EQ(
      numbers(
          StudyFile::load(kept / "study.toml").run({}, {folder / "out", false, fail}))["points"],
      stored["points"]);
  const StudyFile larger = StudyFile::load(kept / "study.toml", {"trajectories=500"});
  const json grown = numbers(larger.run({}, {folder / "out"}));
  EXPECT_EQ(grown["verdict"]["status"], "agrees");
  for (std::size_t point = 0; point < stored["points"].size(); ++point) {
    const std::vector<int> now =
        grown["points"][point]["empirical"]["distribution"].back()["counts"];
    EXPECT_EQ(std::reduce(now.begin(), now.end()), 500);
    EXPECT_GT(grown["points"][point]["run"]["work"], stored["points"][point]["run"]["work"]);
  }
}

TEST_F(BatchTest, AFullDiskFailsTheRunAndLeavesNoHalfFile) {
  write("study.toml", linear_grid);
  const Ended full = shell("ulimit -f 16; tallywalk run study.toml --out out");
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, HasSubstr("cannot write"));
  EXPECT_FALSE(fs::exists(folder / "out/result.json"));
  EXPECT_EQ(numbers(shell("tallywalk run study.toml --out out --json").out),
            numbers(StudyFile::parse(linear_grid).run()));
}

TEST_F(BatchTest, MpiRanksGiveTheSameNumbersAndShareTheirErrors) {
  if (shell("command -v tallywalk-mpi && command -v mpirun").status != 0) {
    GTEST_SKIP() << "MPI is not built";
  }
  const std::string mpirun = "mpirun --allow-run-as-root --oversubscribe --mca btl self,vader ";
  write("study.toml", linear_grid);
  EXPECT_EQ(numbers(shell(mpirun + "-n 3 tallywalk-mpi run study.toml --json --out out").out),
            numbers(StudyFile::parse(linear_grid).run()));
  const Ended lost =
      shell(mpirun + "-n 1 tallywalk-mpi run study.toml : -n 1 tallywalk-mpi run lost.toml");
  EXPECT_EQ(lost.status, 2);
  EXPECT_THAT(lost.err, HasSubstr("error: cannot read lost.toml"));
}

}  // namespace
}  // namespace tallywalk
