// The implementation of `Report`, for a single study and for a sweep.
#pragma once

#include "host/batch/folder.hpp"
#include "host/batch/reading.hpp"
#include "host/batch/sweep_run.hpp"
#include "host/io/tidy_tables.hpp"

namespace tallywalk {

/// A study as given and as understood, at its sample size.
struct RunContext {
  std::shared_ptr<const StudySource> source;
  ResolvedStudy study;
  std::uint64_t size = 0;

  Folder open_folder(const std::filesystem::path& path, bool overwrite,
                     std::optional<Shard> shard = {}) const;
  /// The fields that every result begins with.
  Json heading(const Outcome& outcome) const;
};

/// The JSON of a single study's result.
Json result_tree(const RunContext& context, const Result& result);

class ReportData {
 public:
  explicit ReportData(RunContext context) : context_(std::move(context)) {}
  virtual ~ReportData() = default;

  const RunContext& context() const { return context_; }
  virtual const Outcome& outcome() const = 0;
  virtual const SweepOutcome* sweep() const { return nullptr; }
  virtual const Result* result() const { return nullptr; }
  virtual void json(const TextSink& sink) const = 0;
  virtual std::string summary() const = 0;
  virtual std::string html() const = 0;
  /// Gives the rows of every table to `tables`.
  virtual void add_tables(TidyTables& tables) const = 0;

  /// Writes all the results, and publishes them.
  void write(Folder& folder) const;

 protected:
  /// Tables whose rows go to the folder's files NAME.csv.
  static TidyTables csv_files(Folder& folder);

 private:
  virtual void write_tables(Folder& folder) const;

  RunContext context_;
};

/// The `job` that sampled the result, if one did, replays its paths for the page.
std::shared_ptr<const ReportData> make_report_data(RunContext context, Result result,
                                                   std::shared_ptr<const Job> job = {});

/// The words of each point's `PointRecord`.
using Records = std::function<Words(std::uint64_t point)>;

std::shared_ptr<const ReportData> make_report_data(RunContext context, const SweepTotals& totals,
                                                   RunInfo run, Records records, Detail detail);

/// Adds the text of a point to its record, as `PointRecorder::write` does.
void write_point(const ResolvedStudy& study, const StudyReading& reading, Detail detail,
                 PointRecord& record, const Result* result, std::optional<double> own_p_value);

}  // namespace tallywalk
