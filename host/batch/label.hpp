// Labels, which say which study a folder or a checkpoint belongs to.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>
#include "host/batch/reading.hpp"

namespace tallywalk {

/// The CRC-64/XZ of the bytes.
std::uint64_t checksum(std::string_view bytes);

/// Makes a label: JSON with the format, the versions, the seed, the study as understood, its sample
/// size and the checksums of its input files.
std::string make_label(const ResolvedStudy& study, std::uint64_t size);

/// The relation of work labelled `theirs` to the study labelled `ours`. Both studies have today's
/// defaults filled in before they are compared, so a new key leaves stored work usable.
struct Compatibility {
  /// Why the work cannot go into our result, as the object of "holds". It is empty if it can.
  std::string objection;
  /// Whether the work is only the reference of our study, which our result will have too.
  bool is_reference = false;
  /// Whether the work has our sample size.
  bool same_size = false;
  /// Whether a version with older samplers was the last to use the work.
  bool is_older = false;
};
Compatibility compatibility(std::string_view theirs, std::string_view ours);

/// The defaults with which the work labelled `theirs` was done, for the keys that `study` also
/// leaves out and whose defaults have since changed.
Defaults changed_defaults(std::string_view theirs, const ResolvedStudy& study);

/// The contents of tallywalk.json, which says which study a folder belongs to.
struct Manifest {
  std::string label;
  /// The results in the folder that tallywalk wrote.
  std::vector<std::string> files = {};
  /// The study as given, for a merge to read again.
  std::string text = {};
  std::string path = {};
  std::vector<std::string> overrides = {};

  std::string json() const;
  /// A damaged text gives an empty label.
  static Manifest parse(const std::string& json);
};

}  // namespace tallywalk
