#include "host/io/number.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <utility>
#include "host/base/trimmed.hpp"

namespace tallywalk {
namespace {

constexpr std::size_t longest_number = 400;

/// Word processors and spreadsheets put these in place of a minus sign, a space or an apostrophe.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> typographic = {
    {{"\u2212", "-"}, {"\u00a0", " "}, {"\u202f", " "}, {"\u2019", "'"}}};

double plain_number(std::string_view text) {
  const char* const begin = text.begin();
  double value = 0;
  auto outcome = std::from_chars(begin, text.end(), value);
  if (outcome.ec == std::errc::result_out_of_range) {
    // 1e-400 is 0 in double.
    long double wide = 0;
    outcome = std::from_chars(begin, text.end(), wide);
    value = std::abs(wide) < 1 ? 0 : NAN;
  }
  const bool whole = outcome.ec == std::errc() && outcome.ptr == text.end();
  return whole ? value : NAN;
}

/// Removes the separators from a whole part such as 12,345,678, if they stand where they should.
void ungroup(std::string& text, char mark) {
  const std::size_t begin = text.starts_with('-') ? 1 : 0;
  const std::size_t end = std::min(text.find(mark), text.size());
  const std::size_t first = text.find_first_of(",. '", begin);
  if (first >= end || first == begin || first > begin + 3 || text[begin] == '0' ||
      (end - first) % 4 != 0) {
    return;
  }
  std::string digits = text.substr(0, first);
  for (std::size_t at = first; at < end; at += 4) {
    if (text[at] != text[first]) {
      return;
    }
    digits.append(text, at + 1, 3);
  }
  text.replace(0, end, digits);
}

double decimal(std::string_view written, char mark) {
  written = trimmed(written);
  // A comma at either end is a separator beside an empty cell.
  if (written.starts_with(',') || written.ends_with(',')) {
    return NAN;
  }
  std::string text(written.substr(written.starts_with('+') ? 1 : 0));
  ungroup(text, mark);
  std::ranges::replace(text, mark, '.');
  // Fortran writes 1.0D+00. Without a point or a sign, as in 3D1, it is more likely a label.
  const std::size_t exponent = text.find_first_of("dD");
  if (exponent != std::string::npos && text.find_first_of(".+-") != std::string::npos) {
    text[exponent] = 'e';
  }
  return plain_number(text);
}

double written_number(std::string text, char mark) {
  for (const auto& [fancy, plain] : typographic) {
    for (std::size_t at = 0; (at = text.find(fancy, at)) != std::string::npos;) {
      text.replace(at, fancy.size(), plain);
    }
  }
  const std::string_view rest = trimmed(text);
  if (rest.ends_with('%')) {
    return decimal(rest.substr(0, rest.size() - 1), mark) / 100;
  }
  if (const std::size_t slash = rest.find('/'); slash != std::string_view::npos) {
    const double ratio =
        decimal(rest.substr(0, slash), mark) / decimal(rest.substr(slash + 1), mark);
    return std::isfinite(ratio) ? ratio : NAN;
  }
  return decimal(rest, mark);
}

}  // namespace

double number_or_nan(std::string_view text, char mark) {
  if (mark == '.' || text.find('.') == std::string_view::npos) {
    if (const double value = plain_number(text); !std::isnan(value)) {
      return value;
    }
  }
  const bool is_word = !text.empty() && text.front() >= 'A' && text.front() <= 'z';
  if (text.empty() || is_word || text.size() > longest_number) {
    return NAN;
  }
  return written_number(std::string(text), mark);
}

bool looks_like_date(std::string_view text) {
  // Most numbers show within their first characters that they are none.
  if (text.size() < 3 || text[1] == '.' || text[2] == '.') {
    return false;
  }
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos ||
      text.find_first_not_of("0123456789/ ") != std::string_view::npos) {
    return false;
  }
  const std::string_view left = trimmed(text.substr(0, slash));
  const std::string_view right = trimmed(text.substr(slash + 1));
  const auto is_padded = [](std::string_view part) { return part.size() == 2 && part[0] == '0'; };
  const auto is_year = [](std::string_view part) {
    return part.size() == 4 && part >= "1600" && part < "2200";
  };
  constexpr double weeks_in_year = 53;
  return is_padded(left) || is_padded(right) ||
         (is_year(left) && (right.size() <= 2 || is_year(right))) ||
         (is_year(right) && plain_number(left) >= 1 && plain_number(left) <= weeks_in_year);
}

}  // namespace tallywalk
