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

/// Which numbers of a figure any point has.
struct FigureColumns {
  std::string name;
  bool sampled = false;
  bool standard_error = false;
  bool exact = false;
};

/// What the points of a sweep come to. The order in which they are added changes nothing but
/// that of the columns.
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
  /// One for each of the columns.
  std::vector<Figure> figures_of(const PointSummary& point) const;

 private:
  /// How many points have some trait, and which is the first.
  struct Census {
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
  Census unchecked_;
  Census unconverged_;
  bool has_convergence_ = false;
  std::optional<PointSummary> least_likely_;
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

  /// The recorder must outlive the plan's run.
  void serve(Plan& plan);

 private:
  Words finish(std::uint64_t point, const Job& job, const Tally& tally);
  Words fail(std::uint64_t point, Error& error);
  Words publish(PointSummary summary, std::optional<Result> result,
                std::optional<double> own_p_value);
};

/// Only rank 0 gets the outcome.
std::optional<SweepOutcome> run_sweep(const SweepStudy& study, bool sampled,
                                      const PointCallback& on_point, Options options,
                                      Communicator* ranks);

}  // namespace tallywalk
