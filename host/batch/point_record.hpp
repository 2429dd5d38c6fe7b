// A finished point of a sweep as text, which is stored and sent without its job.
#pragma once

#include "host/base/words.hpp"
#include "host/io/figure.hpp"

namespace tallywalk {

struct PointRecord {
  /// The point's rows of one table, as CSV.
  struct Rows {
    std::string file;
    std::string header;
    std::string text;
    /// A letter for each column, as `read_csv_lines` takes them. Version 0.1.0 stored none.
    std::string types = {};
  };

  PointSummary summary;
  /// The point's entry in the result's `points`.
  std::string json = {};
  std::vector<Rows> tables = {};

  Words words() const;
  static PointRecord read(std::span<const std::uint64_t> words);
  /// Reads the summary without copying the rest.
  static PointSummary read_summary(std::span<const std::uint64_t> words);
};

}  // namespace tallywalk
