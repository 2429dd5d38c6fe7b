#include "host/io/labels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <cctype>
#include <numeric>
#include <unordered_map>

#include "host/base/wording.hpp"
#include "host/io/number.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// Longer labels are not searched for a stray character, which takes quadratic time.
constexpr std::size_t longest_checked_label = 100;

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

std::string unchanged(const std::string& label) {
  return label;
}

/// Returns one spelling for labels that differ only in letter case, or in how a number is written.
std::string normal_spelling(const std::string& label) {
  const auto value = parse_number(label);
  return value ? fmt::to_string(*value) : lower_case(label);
}

/// Returns the label as R's make.names writes it in a header, in lower case.
std::string r_spelling(const std::string& label) {
  const auto is_letter = [](unsigned char c) { return c >= 0x80 || std::isalpha(c) != 0; };
  std::string name = lower_case(label);
  if (name.empty() || (!is_letter(name[0]) && (name[0] != '.' || is_digit(name[1])))) {
    name.insert(0, "x");
  }
  std::ranges::replace_if(
      name, [&](char c) { return !is_letter(c) && !is_digit(c) && c != '_'; }, '.');
  return name;
}

using Spelling = std::string (*)(const std::string&);
using Matches = std::vector<std::optional<std::uint32_t>>;

/// Pairs each label that has no match yet with the free name that is spelled like it, unless
/// another such label or name shares that spelling.
void add_matches(const std::vector<std::string>& labels, Spelling spell_label,
                 const std::vector<std::string>& names, Spelling spell_name, Matches& matches) {
  struct Group {
    std::vector<std::uint32_t> labels;
    std::vector<std::uint32_t> names;
  };
  std::unordered_map<std::string, Group> groups;
  std::vector<bool> taken(names.size());
  for (std::uint32_t i = 0; i < labels.size(); ++i) {
    if (matches[i]) {
      taken[*matches[i]] = true;
    } else {
      groups[spell_label(labels[i])].labels.push_back(i);
    }
  }
  for (std::uint32_t j = 0; j < names.size(); ++j) {
    if (!taken[j]) {
      groups[spell_name(names[j])].names.push_back(j);
    }
  }
  for (const auto& [spelling, group] : groups) {
    if (group.labels.size() == 1 && group.names.size() == 1) {
      matches[group.labels[0]] = group.names[0];
    }
  }
}

bool counts_from(const std::vector<std::string>& labels, std::size_t first, std::string_view prefix,
                 std::string_view suffix = "") {
  return std::ranges::all_of(labels, [&](const std::string& label) {
    return label == fmt::format("{}{}{}", prefix, first++, suffix);
  });
}

/// Returns whether R made up these column names, for a data frame or for a printed matrix.
bool is_r_header(const std::vector<std::string>& labels) {
  return counts_from(labels, 1, "V") || counts_from(labels, 1, "[,", "]");
}

/// Returns each text that is left when one character other than a digit is taken out of `label`.
std::vector<std::string> without_one_character(const std::string& label) {
  std::vector<std::string> shorter;
  for (std::size_t at = 0, end = 0; at < label.size() && label.size() <= longest_checked_label;
       at = end) {
    // A character of UTF-8 goes on while the bytes are 10xxxxxx.
    for (end = at + 1; (label[end] & 0xC0) == 0x80;) {
      ++end;
    }
    const bool in_number = at > 0 && is_digit(label[at - 1]) && is_digit(label[end]);
    if (!is_digit(label[at]) && !in_number) {
      shorter.push_back(label.substr(0, at) + label.substr(end));
    }
  }
  return shorter;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(),
                         [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
  return lower;
}

bool is_missing_value(std::string_view cell) {
  constexpr std::array spellings = {"",     "NA",  "<NA>", "N/A", "n/a",
                                    "#N/A", "nan", "-nan", "NaN", "NAN"};
  return std::ranges::find(spellings, cell) != spellings.end();
}

Matches find_labels(const std::vector<std::string>& labels, const std::vector<std::string>& names) {
  Matches matches(labels.size());
  add_matches(labels, unchanged, names, unchanged, matches);
  add_matches(labels, normal_spelling, names, normal_spelling, matches);
  // Only one side is put in R's spelling at a time, or "A+" would stand for "A-".
  add_matches(labels, r_spelling, names, normal_spelling, matches);
  add_matches(labels, normal_spelling, names, r_spelling, matches);
  return matches;
}

bool is_numbering(const std::vector<std::string>& labels) {
  return counts_from(labels, 0, "") || counts_from(labels, 1, "") ||
         counts_from(labels, 1, "[", ",]") || is_r_header(labels);
}

std::vector<std::uint32_t> match_labels(const std::vector<std::string>& row_labels,
                                        const std::vector<std::string>& column_labels,
                                        const std::string& key) {
  assert(row_labels.size() == column_labels.size());
  std::vector<std::uint32_t> columns(row_labels.size());
  std::iota(columns.begin(), columns.end(), 0);
  if (row_labels == column_labels) {
    return columns;
  }
  const Matches matches = find_labels(row_labels, column_labels);
  const auto unmatched = std::ranges::find_if(matches, [](const auto& match) { return !match; });
  if (unmatched == matches.end()) {
    std::ranges::transform(matches, columns.begin(), [](const auto& match) { return *match; });
  } else if (!is_numbering(row_labels) && !is_r_header(column_labels)) {
    const std::string& label = row_labels[unmatched - matches.begin()];
    throw InputError(
        std::ranges::count(row_labels, label) > 1
            ? fmt::format("two rows have the label \"{}\"", shortened(label))
            : fmt::format("the row \"{}\" matches none of the columns {}", shortened(label),
                          shortened(fmt::to_string(fmt::join(column_labels, ", ")))),
        key, "give the rows and the columns the same labels, or label only one of the two");
  }
  return columns;
}

LabelColumn::LabelColumn(const DataTable& table, std::size_t column) {
  std::unordered_map<std::string, std::uint32_t> known;
  codes.reserve(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    std::string label = table.text(column, row);
    if (row > 0 && label == labels[codes.back()]) {
      codes.push_back(codes.back());
      continue;
    }
    const auto [entry, is_new] = known.try_emplace(std::move(label), labels.size());
    if (is_new) {
      labels.push_back(entry->first);
    }
    codes.push_back(entry->second);
  }
}

std::size_t LabelColumn::first_row(const std::string& label) const {
  const auto code = std::ranges::find(labels, label) - labels.begin();
  return std::ranges::find(codes, code) - codes.begin();
}

std::optional<Misspelling> find_misspelling(const std::map<std::string, std::size_t>& rows) {
  std::unordered_map<std::string, const std::string*> by_lower_case;
  for (const auto& [label, count] : rows) {
    if (const auto [other, is_new] = by_lower_case.try_emplace(lower_case(label), &label);
        !is_new) {
      const bool is_rarer = count <= rows.at(*other->second);
      return {{is_rarer ? label : *other->second, is_rarer ? *other->second : label, true}};
    }
  }
  for (const auto& [label, count] : rows) {
    for (const std::string& shorter : without_one_character(lower_case(label))) {
      const auto other = by_lower_case.find(shorter);
      if (other != by_lower_case.end() && (count == 1 || rows.at(*other->second) == 1)) {
        return {{count == 1 ? label : *other->second, count == 1 ? *other->second : label}};
      }
    }
  }
  return std::nullopt;
}

}  // namespace tallywalk
