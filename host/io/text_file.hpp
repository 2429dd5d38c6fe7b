// Reads the text files that users bring.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace tallywalk {

/// Returns a file's UTF-8 text without a byte order mark. Throws an `InputError` if it cannot be
/// read, is longer than `max_bytes`, or is no such text.
std::string read_text_file(const std::filesystem::path& path, std::size_t max_bytes);

/// Throws an `InputError` placed at a line of a file. Line 0 stands for the whole file.
[[noreturn]] void fail_in_file(const std::string& file, std::size_t line, std::string message,
                               std::string hint);

}  // namespace tallywalk
