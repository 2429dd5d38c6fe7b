// The form in which tallies are stored and sent: a list of 64-bit words.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tallywalk/errors.hpp"
#include "tallywalk/outcome.hpp"

namespace tallywalk {

using Words = std::vector<std::uint64_t>;

/// Appends the length of `list`, then its entries.
inline void append_list(Words& words, std::span<const std::uint64_t> list) {
  words.push_back(list.size());
  words.insert(words.end(), list.begin(), list.end());
}

/// Appends the length of `text` in bytes, then the bytes, padded with zeros to whole words.
inline void append_text(Words& words, std::string_view text) {
  words.push_back(text.size());
  const std::size_t start = words.size();
  words.resize(start + (text.size() + 7) / 8);
  text.copy(reinterpret_cast<char*>(words.data() + start), text.size());
}

/// Reads words in order. Anything that does not fit throws an `InputError`.
class WordReader {
 public:
  explicit WordReader(std::span<const std::uint64_t> words, int version = sampler_version)
      : rest_(words), version_(version) {}

  /// The `sampler_version` of the release that wrote the words, which decides a tally's layout.
  int version() const { return version_; }

  static void expect(bool condition) {
    if (!condition) {
      throw InputError("the saved counts are damaged, or belong to another study");
    }
  }

  std::span<const std::uint64_t> take(std::uint64_t count) {
    expect(count <= rest_.size());
    const auto taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }
  std::uint64_t word() { return take(1)[0]; }
  /// Reads what `append_list` wrote.
  std::span<const std::uint64_t> list() { return take(word()); }
  /// Reads what `append_text` wrote.
  std::string_view text() {
    const std::uint64_t bytes = word();
    return {reinterpret_cast<const char*>(take(bytes / 8 + (bytes % 8 == 0 ? 0 : 1)).data()),
            bytes};
  }
  /// Reads the length of a list whose entries take at least a word each.
  std::uint64_t length() {
    const std::uint64_t count = word();
    expect(count <= rest_.size());
    return count;
  }
  bool finished() const { return rest_.empty(); }

 private:
  std::span<const std::uint64_t> rest_;
  int version_;
};

}  // namespace tallywalk
