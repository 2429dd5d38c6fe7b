// A finished point of a sweep as text, which is stored and sent without its job.
#pragma once

#include "host/base/words.hpp"
#include "host/io/figure.hpp"

namespace tallywalk {

struct PointRecord {
  /// The point's rows of one table.
  struct Rows {
    std::string file;
    std::string header;
    std::string text;
  };

  PointSummary summary;
  /// Its entry in the result's `points`.
  std::string json = {};
  std::vector<Rows> tables = {};

  Words words() const;
  static PointRecord read(std::span<const std::uint64_t> words);
  static PointSummary read_summary(std::span<const std::uint64_t> words);
};

}  // namespace tallywalk
