// Writes files whole or not at all.
#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

namespace tallywalk {

/// Writes to a temporary file beside `path`, which `commit` renames. A failure throws a `RunError`,
/// and leaves any earlier file of that name as it was.
class OutputFile {
 public:
  /// Processes that may write one path at the same time each give their own `writer`.
  explicit OutputFile(std::filesystem::path path, const std::string& writer = {});
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text);
  /// Puts the text on the disk, after which `commit` needs no more room.
  void close();
  /// Renames the file, and syncs its folder so that the new name survives a crash.
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path partial_;
  std::FILE* file_;
};

/// Throws a `RunError` that gives the reason in `errno`, unless `succeeded`.
void check_writing(bool succeeded, const std::filesystem::path& path);

/// Creates a folder with its parents, or throws a `RunError`.
void make_folder(const std::filesystem::path& folder);

}  // namespace tallywalk
