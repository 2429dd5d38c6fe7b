// Compares the labels that people give to rows, columns and groups of rows.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tallywalk/inputs.hpp"

namespace tallywalk {

/// Returns `text` with its ASCII letters in lower case.
std::string lower_case(std::string_view text);

/// Returns whether a cell is how R, pandas, MATLAB, Stan or a spreadsheet writes a missing value.
bool is_missing_value(std::string_view cell);

/// Returns, for each of `labels`, the index of the entry of `names` that it stands for. A label
/// stands for a name that is equal to it, or else for the only one that differs from it in letter
/// case, in how a number is written, or in R's changes to column names ("No.claim", "X2nd"). A
/// label that stands for none gets no index, and no index is given twice.
std::vector<std::optional<std::uint32_t>> find_labels(const std::vector<std::string>& labels,
                                                      const std::vector<std::string>& names);

/// Returns whether the labels only count the rows or columns, as programs do that were given no
/// names: 0, 1, ... or 1, 2, ... or R's V1, V2, ...
bool is_numbering(const std::vector<std::string>& labels);

/// Returns, for each row of a square matrix, the index of the column with the same state, by the
/// rule of `find_labels`. Rows that are only numbered keep their order. Throws an `InputError`
/// about `key` if a row names no column.
std::vector<std::uint32_t> match_labels(const std::vector<std::string>& row_labels,
                                        const std::vector<std::string>& column_labels,
                                        const std::string& key);

/// A column of labels, stored as its distinct labels in order of appearance and a code for each
/// row.
struct LabelColumn {
  LabelColumn(const DataTable& table, std::size_t column);

  /// Returns the first row with this label, or the number of rows.
  std::size_t first_row(const std::string& label) const;

  std::vector<std::string> labels;
  /// Each code is an index into `labels`.
  std::vector<std::uint32_t> codes;
};

/// Two labels that are probably meant to be one.
struct Misspelling {
  std::string rare;
  std::string common;
  /// If this is false, `rare` occurs once and has one character more or less than `common`.
  bool differs_in_case = false;
};

/// Looks for a slip in a column of labels, given how many rows have each label.
std::optional<Misspelling> find_misspelling(const std::map<std::string, std::size_t>& rows);

}  // namespace tallywalk
