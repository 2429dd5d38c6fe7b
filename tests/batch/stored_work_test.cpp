// Folders that released versions wrote, one for each kind of study, must open in this one.
#include <nlohmann/json.hpp>

#include "tallywalk/study_file.hpp"
#include "tests/support/program.hpp"

namespace tallywalk {
namespace {

class StoredWork : public ProgramTest, public testing::WithParamInterface<const char*> {
 protected:
  StoredWork() {
    std::filesystem::copy(std::filesystem::path("tests/batch/stored/format_1") / GetParam(), folder,
                          std::filesystem::copy_options::recursive);
    stored_ = nlohmann::json::parse(contents(folder / "finished/result.json"))["empirical"];
  }

  void expect_stored_means(const Report& report) const {
    const auto means = nlohmann::json::parse(report.json())["empirical"]["mean"].flatten();
    const auto stored = stored_["mean"].flatten();
    ASSERT_EQ(means.size(), stored.size());
    for (const auto& [place, mean] : stored.items()) {
      EXPECT_NEAR(means[place].get<double>(), mean.get<double>(), 1e-12) << place;
    }
  }

 private:
  nlohmann::json stored_;
};

TEST_P(StoredWork, AFinishedResultComesBack) {
  expect_stored_means(StudyFile::load(folder / "study.toml").run({}, {folder / "finished"}));
}

TEST_P(StoredWork, FinishedShardsMerge) {
  expect_stored_means(merge_shards(folder / "shards"));
}

INSTANTIATE_TEST_SUITE_P(FormatOne, StoredWork,
                         testing::Values("birth-death", "seasons", "markov-chain",
                                         "discrete-metropolis", "metropolis", "gibbs", "fit"));

}  // namespace
}  // namespace tallywalk
