// Work that earlier versions stored must stay usable, whatever keys, defaults and samplers change.
#include <nlohmann/json.hpp>

#include "host/batch/checkpoint.hpp"
#include "host/batch/label.hpp"
#include "host/batch/point_record.hpp"
#include "tallywalk/study_file.hpp"
#include "tests/support/errors.hpp"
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

TEST_P(StoredWork, TheStoredResultIsKeptAsItWas) {
  const std::string stored = contents(folder / "finished/result.json");
  for (int run = 0; run < 2; ++run) {
    StudyFile::load(folder / "study.toml").run({}, {folder / "finished"});
    EXPECT_EQ(contents(folder / "finished/earlier-result.json"), stored);
  }
}

TEST_P(StoredWork, FinishedShardsMerge) {
  expect_stored_means(merge_shards(folder / "shards"));
}

TEST_P(StoredWork, AMissingShardCanBeRunAndMerged) {
  std::filesystem::remove(folder / "shards/tallywalk-1-of-2.checkpoint");
  StudyFile::load(folder / "study.toml").run_shard({1, 2}, {}, {folder / "shards"});
  const Report merged = merge_shards(folder / "shards");
  EXPECT_NE(merged.outcome().verdict->status, Verdict::Status::disagrees);
}

INSTANTIATE_TEST_SUITE_P(FormatOne, StoredWork,
                         testing::Values("birth-death", "seasons", "markov-chain",
                                         "discrete-metropolis", "metropolis", "gibbs", "fit"));

/// Makes a folder look as another version would have left it.
class OtherVersion : public ProgramTest {
 protected:
  using Edit = std::function<void(nlohmann::json& label)>;

  Report run_queue(const std::vector<std::string>& overrides = {}, bool overwrite = false) const {
    return StudyFile::parse("kind = 'birth-death'\nbirth = '1'\ntimes = [1]\ntrajectories = 50",
                            overrides)
        .run({}, {folder, overwrite});
  }

  void edit_labels(const Edit& edit) const {
    const auto edited = [&](const std::string& text) {
      nlohmann::json label = nlohmann::json::parse(text);
      edit(label);
      return label.dump();
    };
    write("tallywalk.json", edited(contents(folder / "tallywalk.json")));
    CheckpointHead head = Checkpoint::read_head(folder / "tallywalk.checkpoint");
    head.label = edited(head.label);
    write("tallywalk.checkpoint", std::string(bytes_of(head.words())));
  }

  /// The ranges that come back of these parts, for real-valued chains of version 2.
  std::pair<Ranges, bool> recalled(const Parts& parts, Range goal) const {
    Checkpoint checkpoint(folder / "chains", "{}", 10);
    checkpoint.keep(0, parts, {});
    checkpoint.keep_versions_apart(2, Ranges(goal));
    Parts kept = checkpoint.recall(0);
    return {keep_usable(kept, 10), checkpoint.has_restarted()};
  }

  /// Copies a folder of version 0.1.0, and returns the version of the sampler that it needs now.
  int copy_stored(const std::string& kind) const {
    std::filesystem::copy("tests/batch/stored/format_1/" + kind, folder,
                          std::filesystem::copy_options::recursive);
    return StudyFile::load(folder / "study.toml").run().outcome().run->sampler_version;
  }
};

nlohmann::json study_of(const Report& report) {
  return nlohmann::json::parse(report.json())["study"];
}

auto has_note(const std::string& words) {
  return testing::Contains(testing::HasSubstr(words));
}

TEST_F(OtherVersion, AKeyThatItLackedCountsAsItsDefault) {
  run_queue();
  edit_labels([](nlohmann::json& label) { label["study"].erase("paths"); });
  EXPECT_THAT([&] { run_queue({"paths=1"}); }, fails_with("its paths differs"));
  EXPECT_THAT(run_queue({"reference=true"}).outcome().notes, testing::IsEmpty());
}

TEST_F(OtherVersion, AStudyThatLeavesAKeyOutKeepsTheDefaultOfItsFolder) {
  run_queue({"max_events=5000"});
  EXPECT_THAT([&] { run_queue(); }, fails_with("its max_events differs"));
  edit_labels([](nlohmann::json& label) { label["defaults"].push_back("max_events"); });
  for (const char* size : {"trajectories=50", "trajectories=60"}) {
    const Report report = run_queue({size});
    EXPECT_EQ(study_of(report)["max_events"], 5000);
    EXPECT_THAT(report.outcome().notes, has_note("max_events = 5000"));
  }
  EXPECT_THAT([&] { run_queue({"max_events=6000"}); }, fails_with("its max_events differs"));
  EXPECT_EQ(study_of(run_queue({"seed=1"}, true))["max_events"], Ensemble().max_events);
}

TEST_F(OtherVersion, AReferenceAloneBindsNoLaterRunToItsDefaults) {
  StudyFile::parse("kind = 'birth-death'\nbirth = '1'\ntimes = [1]\nmax_events = 5000")
      .exact({}, {folder});
  nlohmann::json manifest = nlohmann::json::parse(contents(folder / "tallywalk.json"));
  manifest["defaults"].push_back("max_events");
  write("tallywalk.json", manifest.dump());
  EXPECT_EQ(study_of(run_queue())["max_events"], Ensemble().max_events);
}

TEST_F(OtherVersion, TheWorkOfANewerOneIsRefused) {
  run_queue();
  edit_labels([](nlohmann::json& label) { label["sampler_version"] = sampler_version + 1; });
  EXPECT_THAT([&] { run_queue(); }, fails_with("a newer tallywalk"));
}

TEST_F(OtherVersion, OlderChainsAreKeptOnlyIfTheyAreAllThatIsWanted) {
  const auto part = [](Range range, int version) {
    return Part{.ranges = Ranges(range), .drawn_by = version};
  };
  using Kept = std::pair<Ranges, bool>;
  EXPECT_EQ(recalled({part({0, 4}, 1), part({4, 10}, 1)}, {0, 10}), Kept(Ranges({0, 10}), false));
  EXPECT_EQ(recalled({part({0, 4}, 1)}, {0, 4}), Kept(Ranges({0, 4}), false));
  EXPECT_EQ(recalled({part({0, 4}, 1)}, {0, 10}), Kept(Ranges(), true));
  EXPECT_EQ(recalled({part({0, 6}, 1), part({6, 10}, 2)}, {0, 10}), Kept(Ranges({6, 10}), true));
}

TEST_F(OtherVersion, CountsOfAnOlderExactSamplerAreAddedToWithANote) {
  const bool has_changed = copy_stored("birth-death") > 1;
  const auto last_counts = [](const std::string& text) {
    return nlohmann::json::parse(text)["empirical"]["distribution"].back()["counts"];
  };
  const nlohmann::json before = last_counts(contents(folder / "finished/result.json"));
  const int size = nlohmann::json::parse(contents(folder / "finished/tallywalk.json"))["size"];
  const StudyFile larger =
      StudyFile::load(folder / "study.toml", {"trajectories=" + std::to_string(size + 1)});
  // The second run reads what the first one saved, which must still know its oldest counts.
  for (int pass = 0; pass < 2; ++pass) {
    const Report report = larger.run({}, {folder / "finished"});
    EXPECT_EQ(nlohmann::json::diff(before, last_counts(report.json())).size(), 1);
    EXPECT_EQ(report.outcome().run->sampler_version, 1);
    EXPECT_EQ(testing::Value(report.outcome().notes, has_note("older version")), has_changed);
  }
}

TEST_F(OtherVersion, MoreChainsOfAChangedSamplerStartAgainWithANote) {
  const bool has_changed = copy_stored("metropolis") > 1;
  const StudyFile larger = StudyFile::load(folder / "study.toml", {"chains=300"});
  const Report report = larger.run({}, {folder / "finished"});
  EXPECT_EQ(testing::Value(report.outcome().notes, has_note("were run again")), has_changed);
  const std::string proposal = "proposal=" + study_of(report)["proposal"].dump();
  const Report fresh = StudyFile::load(folder / "study.toml", {"chains=300", proposal}).run();
  EXPECT_EQ(std::get<SamplerResult>(report.result()).empirical->mean,
            std::get<SamplerResult>(fresh.result()).empirical->mean);
}

TEST_F(OtherVersion, ItsPointsKeepTheirNotesAndTheirOwnColumns) {
  run_queue({"birth='a'", "sweep.a=[1, 2]"});
  const std::filesystem::path path = folder / "tallywalk.checkpoint";
  Checkpoint checkpoint(path, Checkpoint::read_head(path).label, 50);
  PointRecord record = PointRecord::read(checkpoint.record(1));
  record.json = R"({"parameters":{"notes":2},"notes":["An old note."],"exact":{"notes":[1]}})";
  record.tables = {{"moments.csv", "point,old\n", "1,7\n"}};
  Words words = record.words();
  // Version 0.1.0 stored no notes, types or flag of reliability after the tables.
  words.resize(words.size() - 3);
  checkpoint.keep(1, checkpoint.recall(1), words);
  checkpoint.save({});

  EXPECT_THAT(run_queue({"birth='a'", "sweep.a=[1, 2]"}).outcome().notes,
              testing::ElementsAre("At a = 2: An old note."));
  EXPECT_EQ(contents(folder / "moments_2.csv"), "point,old\n1,7\n");
  EXPECT_THAT(contents(folder / "moments.csv"), testing::Not(testing::HasSubstr("1,7\n")));
}

TEST(StoredParts, KnowTheVersionsThatWroteAndDrewThem) {
  Words words;
  append_parts(words, {{.ranges = Ranges({0, 4}), .drawn_by = 1}});
  WordReader reader(words);
  const Part part = read_parts(reader).at(0);
  EXPECT_EQ(part.written_by, sampler_version);
  EXPECT_EQ(part.drawn_by, 1);
}

}  // namespace
}  // namespace tallywalk
