// Studies written in TOML, and their results as JSON, text and tables.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tallywalk/sweep.hpp"

namespace tallywalk {

class ReportData;
struct StudySource;

/// Gets a long text piece by piece.
using TextSink = std::function<void(std::string_view)>;

/// The result of a study or of a sweep, together with the study as it was understood.
class Report {
 public:
  explicit Report(std::shared_ptr<const ReportData> report_data);

  /// The notes, the verdict and the timing.
  const Outcome& outcome() const;
  /// The totals of a sweep, or null if the study is none.
  const SweepOutcome* sweep() const;
  /// The typed result. Throws an `InputError` for a sweep, whose points go to `Batch::on_point`.
  const Result& result() const;

  std::string json() const;
  /// The same text, without holding all of it.
  void json(const TextSink& sink) const;
  /// The text that the command line prints for people.
  std::string summary() const;
  /// A page with plots that needs no other file.
  std::string html() const;
  /// Writes what a run into `folder` does, but for the checkpoint.
  void write(const std::filesystem::path& folder, bool overwrite = false) const;

  const ReportData& report_data() const { return *report_data_; }

 private:
  std::shared_ptr<const ReportData> report_data_;
};

/// What a report can give of the points of a sweep. Each level includes those before it.
enum class Detail { summary, json, tables };

/// Where a run's results go.
struct Batch {
  /// If given, the run keeps a checkpoint there, resumes from it, and writes its results there.
  std::filesystem::path folder = {};
  /// Whether to replace another study's results in the folder, which is otherwise refused.
  bool overwrite = false;
  /// Gets the points of a sweep that this call finishes, but not those in the checkpoint.
  PointCallback on_point = {};
  /// Without a folder, the report holds this much of every point in memory.
  Detail detail = Detail::tables;
};

/// One of `count` parts of a run. The `index` counts from 0.
struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;
};

/// A study in TOML. The errors of its functions name the file and the line.
class StudyFile {
 public:
  explicit StudyFile(std::shared_ptr<const StudySource> source);

  /// Reads a study file. Each override is KEY=VALUE, as in "parameters.mu=0.5".
  static StudyFile load(const std::filesystem::path& path,
                        const std::vector<std::string>& overrides = {});
  /// Reads a study from text. Paths in `text` are relative to the working directory.
  static StudyFile parse(const std::string& text, const std::vector<std::string>& overrides = {});

  Report run(const Options& options = {}, const Batch& batch = {}) const;
  Report exact(const Options& options = {}, const Batch& batch = {}) const;
  /// Runs one part into the batch's folder, for `merge_shards`. Parts may run at the same time.
  void run_shard(const Shard& shard, const Options& options, const Batch& batch) const;

  /// The study as it was given, which only the library itself reads.
  const std::shared_ptr<const StudySource>& source() const { return source_; }

 private:
  std::shared_ptr<const StudySource> source_;
};

/// Joins the shards in `folder`, and writes the result there. Throws an `InputError` that names
/// those that are missing or unfinished.
Report merge_shards(const std::filesystem::path& folder, const Options& options = {});

}  // namespace tallywalk
