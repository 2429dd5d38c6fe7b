#include "host/io/text_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Returns whether all bytes are from 1 to 127. Without an early exit, the loop is vectorised.
bool is_ascii(std::string_view bytes) {
  unsigned char high_bits = 0;
  for (const unsigned char byte : bytes) {
    high_bits |= byte | (byte - 1);
  }
  return high_bits < 128;
}

/// Returns the length of the longest prefix that is UTF-8 without a zero byte.
std::size_t text_length(std::string_view bytes) {
  namespace utf = boost::locale::utf;
  for (const char *next = bytes.data(), *end = next + bytes.size(); next != end;) {
    if (constexpr std::ptrdiff_t block = 64; end - next >= block && is_ascii({next, block})) {
      next += block;
      continue;
    }
    const std::size_t length = next - bytes.data();
    if (const auto code = utf::utf_traits<char>::decode(next, end);
        code == 0 || !utf::is_valid_codepoint(code)) {
      return length;
    }
  }
  return bytes.size();
}

std::string read_bytes(const std::filesystem::path& path, std::size_t max_bytes) {
  const auto refuse_over_limit = [&](std::size_t size) {
    if (size > max_bytes) {
      fail_in_file(path, 0, fmt::format("the file is over the limit of {} MiB", max_bytes >> 20),
                   "");
    }
  };
  // A pipe has no size, and is read in pieces.
  std::error_code no_size;
  const std::size_t size = std::filesystem::file_size(path, no_size);
  const std::size_t piece = no_size ? std::size_t{1} << 20 : size + 1;
  refuse_over_limit(no_size ? 0 : size);
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  while (file) {
    const std::size_t before = bytes.size();
    bytes.resize(before + piece);
    file.read(&bytes[before], static_cast<std::streamsize>(piece));
    bytes.resize(before + file.gcount());
    refuse_over_limit(bytes.size());
  }
  if (!file.eof()) {
    throw InputError(
        fmt::format("cannot read {}: {}", path.string(), std::generic_category().message(errno)));
  }
  return bytes;
}

}  // namespace

std::string read_text_file(const std::filesystem::path& path, std::size_t max_bytes) {
  std::string text = read_bytes(path, max_bytes);
  if (const std::size_t length = text_length(text); length < text.size()) {
    fail_in_file(path, 1 + std::count(text.data(), &text[length], '\n'),
                 "the file is not UTF-8 text",
                 "save it as UTF-8; in a spreadsheet, choose the type \"CSV UTF-8\"");
  }
  if (text.starts_with(byte_order_mark)) {
    text.erase(0, byte_order_mark.size());
  }
  return text;
}

void fail_in_file(const std::string& file, std::size_t line, std::string message,
                  std::string hint) {
  InputError error(std::move(message), "", std::move(hint));
  error.locate(line == 0 ? file : fmt::format("{}:{}", file, line));
  throw InputError(error);
}

}  // namespace tallywalk
