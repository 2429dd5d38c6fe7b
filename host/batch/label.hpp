// Says which study a file belongs to.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace tallywalk {

struct StudySource;
struct ResolvedStudy;

/// CRC-64/XZ.
std::uint64_t checksum(std::string_view bytes);

/// JSON with the format, the versions, the seed, the study as understood, its sample size and the
/// checksums of its input files.
std::string make_label(const ResolvedStudy& study, std::uint64_t size);

/// How work labelled `theirs` stands to the study labelled `ours`.
struct Compatibility {
  /// Empty if the work can go into our result. Otherwise it follows "holds".
  std::string objection;
  /// Whether it is only the reference of our study, which our result will have too.
  bool is_reference = false;
  /// Whether it has our sample size.
  bool same_size = false;
};
Compatibility compatibility(std::string_view theirs, std::string_view ours);

/// What a folder says of itself.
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
