#include "host/base/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace tallywalk {
namespace {

constexpr std::size_t longest_excerpt = 100;

bool same_letter(unsigned char a, unsigned char b) {
  return std::tolower(a) == std::tolower(b);
}

/// Levenshtein's distance, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + (same_letter(letter, b[j - 1]) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string suggest(std::string_view word, const std::vector<std::string>& known) {
  if (known.empty()) {
    return "none is defined";
  }
  word = word.substr(0, longest_excerpt);
  const std::string& nearest = *std::ranges::min_element(
      known, {}, [&](const std::string& name) { return edit_distance(word, name); });
  if (2 * edit_distance(word, nearest) <= std::max(word.size(), nearest.size())) {
    return fmt::format("did you mean {}?", nearest);
  }
  constexpr std::size_t most_listed = 24;
  const auto end = known.begin() + std::min(known.size(), most_listed);
  return fmt::format("the known ones are {}{}", fmt::join(known.begin(), end, ", "),
                     end == known.end() ? "" : ", ...");
}

std::string shortened(std::string_view text) {
  if (text.size() <= longest_excerpt) {
    return std::string(text);
  }
  std::size_t end = longest_excerpt;
  while (end > 0 && (text[end] & 0xC0) == 0x80) {  // Keep UTF-8 characters whole.
    --end;
  }
  return std::string(text.substr(0, end)) + "...";
}

}  // namespace tallywalk
