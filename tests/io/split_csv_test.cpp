#include "host/io/split_csv.hpp"

#include <gtest/gtest.h>

#include <string>

namespace tallywalk {
namespace {

/// Shows each cell in brackets, the end of a row as a slash, and an unclosed quote as "...".
std::string split(std::string_view text, CsvDialect dialect = {.trims = true}) {
  std::string shown;
  const auto add_cell = [&](std::string_view cell) { shown += "[" + std::string(cell) + "]"; };
  return split_csv(text, dialect, add_cell, [&] { shown += '/'; }) ? shown : shown + "...";
}

TEST(SplitCsv, RowsEndInAnyLineBreak) {
  EXPECT_EQ(split("a,b\r\n,\n\nc\rd,"), "[a][b]/[][]/[]/[c]/[d][]/");
  EXPECT_EQ(split("a\n"), "[a]/");
  EXPECT_EQ(split(""), "");
}

TEST(SplitCsv, QuotesHoldSeparatorsLineBreaksAndDoubledQuotes) {
  EXPECT_EQ(split("\"a,\nb\",\"\"\"c\"\"\",\"\""), "[a,\nb][\"c\"][]/");
}

TEST(SplitCsv, AStrayQuoteIsText) {
  EXPECT_EQ(split("5\" nail,\"the \"big\" one\""), "[5\" nail][the \"big\" one]/");
}

TEST(SplitCsv, AnUnclosedQuoteEndsNoRow) {
  EXPECT_EQ(split("a\nb,\"c\nd\"\""), "[a]/[b][c\nd\"]...");
}

TEST(SplitCsv, TrimsOnlyBlanksOutsideQuotesThatSeparateNothing) {
  EXPECT_EQ(split(" a b\t, \" c \" "), "[a b][ c ]/");
  EXPECT_EQ(split(" a \t\t\"b\"\t", {.separator = '\t', .trims = true}), "[a][][b][]/");
  EXPECT_EQ(split(" a , \u00e9", {}), "[ a ][ \u00e9]/");
}

}  // namespace
}  // namespace tallywalk
