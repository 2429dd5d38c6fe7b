// The syntax of CSV: cells, quotes and rows.
#pragma once

#include <functional>
#include <string_view>

namespace tallywalk {

struct CsvDialect {
  char separator = ',';
  /// Whether spaces and tabs around a cell are dropped.
  bool trims = false;
};

/// Reports each cell without its quotes, and the end of each row. The syntax is RFC 4180's, except
/// that a line may end in CR or LF alone, and a quote that neither opens nor closes a cell is text.
/// Returns false if the text ends inside quotes; that cell is reported, and its row is not ended.
bool split_csv(std::string_view text, CsvDialect dialect,
               const std::function<void(std::string_view)>& on_cell,
               const std::function<void()>& on_row);

}  // namespace tallywalk
