// The table of a sweep that has one row a point.
#pragma once

#include "host/batch/sweep_run.hpp"
#include "host/io/tidy_tables.hpp"

namespace tallywalk {

/// Makes the rows from the points' figures. The sweep and its totals must outlive it.
class SweepSummary {
 public:
  SweepSummary(const Sweep& sweep, const SweepTotals& totals, bool sampled)
      : sweep_(sweep), totals_(totals), sampled_(sampled) {}

  /// The columns of summary.csv. A parameter with the name of another column is `parameter_NAME`.
  std::vector<std::string> header() const;
  std::vector<Cell> row(const PointSummary& point) const;
  /// The terminal has room for only the first figure.
  std::vector<std::string> terminal_header() const;
  std::vector<std::string> terminal_row(const PointSummary& point) const;

 private:
  const Sweep& sweep_;
  const SweepTotals& totals_;
  bool sampled_;
};

}  // namespace tallywalk
