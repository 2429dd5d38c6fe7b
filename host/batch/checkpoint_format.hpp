// The bytes of a checkpoint, which docs/formats.md lays out. Reading throws an `InputError` at any
// damage, and takes memory in proportion to the bytes.
#pragma once

#include <map>

#include "host/schedule/part.hpp"

namespace tallywalk {

inline constexpr std::uint64_t checkpoint_format = 1;

/// The contents of the checkpoint's main file, which each save replaces.
struct CheckpointHead {
  std::string label;
  /// The sample sizes that the study has been run with, in increasing order.
  Words sizes = {};
  /// Whether the last of them has been reached.
  bool finished = false;
  /// The time of all runs so far.
  double seconds = 0;
  /// How much of the file of finished points counts, and the sum of those entries' checksums.
  std::uint64_t points_bytes = 0;
  std::uint64_t points_checksum = 0;
  /// The parts of each point that has no entry in the file of finished points.
  std::map<std::uint64_t, Parts> parts = {};

  Words words() const;
  static CheckpointHead read(std::string_view bytes);
};

/// An entry in the file of finished points. Its first word is its length in words, and its last is
/// its checksum.
struct FinishedPoint {
  /// Four words precede the record: the entry's length, the point, the size and the record's
  /// length.
  static constexpr std::size_t words_before_record = 4;

  std::uint64_t point = 0;
  std::uint64_t size = 0;
  Words record = {};
  Parts parts = {};

  Words words() const;
  static FinishedPoint read(std::span<const std::uint64_t> words);
};

inline std::string_view bytes_of(std::span<const std::uint64_t> words) {
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

}  // namespace tallywalk
