// Turns the points of a sweep into records, and the records into one outcome.
#pragma once

#include <map>
#include <mutex>

#include "host/batch/point_notes.hpp"
#include "host/batch/point_record.hpp"
#include "host/schedule/communicator.hpp"
#include "host/schedule/plan.hpp"
#include "tallywalk/sweep.hpp"

namespace tallywalk {

/// A figure, and which of its three numbers some point has.
struct FigureColumns {
  std::string name;
  bool sampled = false;
  bool standard_error = false;
  bool exact = false;
};

/// The totals over a sweep's points. The order in which they are added changes only the order of
/// the columns.
class SweepTotals {
 public:
  SweepTotals(const Sweep& sweep, bool sampled) : sweep_(sweep), sampled_(sampled) {}

  void add(const PointSummary& point);
  SweepOutcome outcome(RunInfo run) const;
  std::uint64_t unconverged() const { return unconverged_.count; }
  bool has_convergence() const { return has_convergence_; }
  bool has_notes() const { return !notes_.empty(); }
  /// The figures for which some point has a number.
  const std::vector<FigureColumns>& columns() const { return columns_; }
  /// A point's figures, with one for each entry of `columns()`.
  std::vector<Figure> figures_of(const PointSummary& point) const;

 private:
  /// The number of points with some property, and the first of them with its reason.
  struct PointCount {
    std::uint64_t count = 0;
    std::uint64_t first = UINT64_MAX;
    std::string reason;

    void add(std::uint64_t point, const std::string& why);
  };

  void add_columns(const Figure& figure);
  Verdict verdict() const;

  const Sweep& sweep_;
  bool sampled_;
  std::uint64_t work_ = 0;
  std::uint64_t failed_ = 0;
  std::map<std::uint64_t, std::string> failures_;
  PointCount unchecked_;
  PointCount unconverged_;
  bool has_convergence_ = false;
  bool is_unreliable_ = false;
  std::optional<PointSummary> smallest_p_value_;
  std::vector<FigureColumns> columns_;
  std::map<std::string, std::size_t> column_index_;
  PointNotes notes_;
};

/// Makes the record of each point, on the thread that finished it.
struct PointRecorder {
  const Sweep& sweep;
  bool sampled;
  PointCallback on_point = {};
  /// Adds the text of a point. The result is null if the point failed. `own_p_value` is not
  /// corrected for the other points.
  std::function<void(PointRecord& record, const Result* result, std::optional<double> own_p_value)>
      write = {};
  std::function<void(Error& error)> locate = {};
  std::mutex callback_mutex = {};

  /// Sets the plan's `finish` and `fail`. The recorder must outlive the plan's run.
  void attach_to(Plan& plan);

 private:
  Words finish(std::uint64_t point, const Job& job, const Tally& tally);
  Words fail(std::uint64_t point, Error& error);
  Words publish(PointSummary summary, std::optional<Result> result,
                std::optional<double> own_p_value);
};

/// Runs a sweep across the ranks, if there are any. Only rank 0 gets the outcome.
std::optional<SweepOutcome> run_sweep(const SweepStudy& study, bool sampled,
                                      const PointCallback& on_point, Options options,
                                      Communicator* ranks);

}  // namespace tallywalk
