#include "host/io/table.hpp"

#include <gmock/gmock.h>

#include <fstream>

#include "host/formula/parse.hpp"
#include "host/io/data_table.hpp"
#include "host/io/number.hpp"
#include "host/io/text_file.hpp"
#include "tests/support/errors.hpp"

namespace tallywalk {
namespace {

using testing::ElementsAre;

DataTable data_of(std::string_view text) {
  return data_table(Table(text, "counts.csv"));
}

std::string saved(const std::string& name, std::string_view bytes) {
  std::string path = testing::TempDir() + "tallywalk-" + name;
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

TEST(Number, ReadsWhatPeopleWrite) {
  for (const char* text : {"0.25", ".25", "+2.5E-01", "25%", "25 %", "1/4", "1 / 4"}) {
    EXPECT_EQ(parse_number(text), 0.25) << text;
  }
  EXPECT_EQ(parse_number("\u22121,234,567.5"), -1234567.5);
  EXPECT_EQ(parse_number("1.234,5", ','), 1234.5);
  EXPECT_EQ(parse_number("1\u00a0234", ','), 1234);
  EXPECT_EQ(parse_number("1e-400"), 0);
  for (const char* text : {"", "nan", "NA", "1/0", "1,23", "0,123", "1.2.3", "1 2", "1e400", "%"}) {
    EXPECT_EQ(parse_number(text), std::nullopt) << text;
  }
}

TEST(Table, EveryFormGivesTheSameData) {
  for (const char* text : {
           "time,count\n0.5,3\n1.5,40",
           "Birds, 2020\r\n\r\ntime,count\r\n0.5,3\r\n,\r\n1.5,40\r\n\r\nSource: a survey\r\n",
           "Exported,2020\ntime,count\n0.5,3\n1.5,40",
           "time,count\n(years),-\n0.5,3\n1.5,40",
           "sep=;\ntime;count;\n0,5;3;\n1,5;40;\n",
           "time\tcount\r0,5\t3\r1,5\t40\r",
           "  time   count\n   0.5       3\n   1.5      40\n",
           "# time count\n5e-1 3\n# a remark\n1.5 40\n",
           "\"time\",\"count\"\n\"0,5\",\"3\"\n\"1,5\",\"40\"\n",
           ",time,count\n0,0.5,3\n1,1.5,40\n",
           "\"time\" \"count\"\n\"1\" 0.5 3\n\"2\" 1.5 40\n",
           ",,\n,time, count\n,1/2, 3\n,3/2, 40,a good year\n",
       }) {
    SCOPED_TRACE(text);
    const DataTable data = data_of(text);
    EXPECT_THAT(data.names, ElementsAre("time", "count"));
    EXPECT_THAT(data.columns, ElementsAre(ElementsAre(0.5, 1.5), ElementsAre(3, 40)));
  }
}

TEST(Table, KeepsTextColumnsAndLines) {
  const DataTable data =
      data_of("Title\r\n\r\nSeries,count\r\n\"north\r\nshore\",1\r\n\r\nb,2\r\n");
  EXPECT_EQ(data.find("series"), 0);
  EXPECT_EQ(data.text(0, 1), "b");
  EXPECT_EQ(data.text(1, 1), "2");
  EXPECT_THAT(data.lines, ElementsAre(4, 7));
}

TEST(Table, AnEmptyColumnIsNoDecimalComma) {
  EXPECT_THAT(data_of("time,count\n1,\n2,\n").names, ElementsAre("time", "count"));
  EXPECT_THAT(data_of(",count\n,1\n,2\n").columns, ElementsAre(ElementsAre(1, 2)));
}

TEST(Table, FormulaOnAColumnWithAGapNamesTheLine) {
  const Scope scope{.data = std::make_shared<DataTable>(data_of("time,count\n1,2\n2,NA\n3,4\n"))};
  EXPECT_EQ(parse_formula("sum(time)", scope, "prior").constant(), 6);
  EXPECT_THAT([&] { parse_formula("sum(count)", scope, "prior"); },
              fails_with("counts.csv:3", "count", "NA"));
}

TEST(Table, OtherCellsSettleWhatACommaMeans) {
  EXPECT_EQ(data_of("a;b\n1,234;0,5\n").columns[0][0], 1.234);
  EXPECT_EQ(data_of("a;b\n1,234;0.5\n").columns[0][0], 1234);
  EXPECT_THAT([] { data_of("a;b\n1;2\n1,234;5\n"); }, fails_with("counts.csv:3", "1234", "1.234"));
}

TEST(Table, RefusesWhatItCannotRead) {
  EXPECT_THAT([] { data_of("\n,,\n"); }, fails_with("empty"));
  EXPECT_THAT([] { data_of("1,2\n3,4\n"); }, fails_with("column names"));
  EXPECT_THAT([] { data_of("a,a\n1,2\n"); }, fails_with("two columns"));
  EXPECT_THAT([] { data_of("a,b\n1,2\n3,4,5\n"); }, fails_with("counts.csv:3", "3 cells"));
  EXPECT_THAT([] { data_of("a,b\nx,2\nTotal,2\n"); }, fails_with("counts.csv:3", "totals"));
  EXPECT_THAT([] { data_of("x\n1,5\n2,5\n"); }, fails_with("decimal comma"));
  EXPECT_THAT([] { data_of("a,b\n1,2\n\"3,4\n5,6\n"); }, fails_with("counts.csv:3", "quote"));
}

TEST(TextFile, IsUtf8WithinALimit) {
  EXPECT_EQ(read_text_file(saved("mark.csv", "\ufeffcaf\u00e9"), 100), "caf\u00e9");
  EXPECT_THAT([] { read_text_file(saved("latin.csv", "a\ncaf\xE9\n"), 100); },
              fails_with("latin.csv:2", "UTF-8"));
  EXPECT_THAT([] { read_text_file(saved("long.csv", "12345"), 4); }, fails_with("limit"));
  EXPECT_THAT([] { read_text_file("no-such.csv", 4); }, fails_with("no-such.csv", "No such file"));
  EXPECT_THAT([] { read_text_file("tests", 1 << 20); }, fails_with("directory"));
}

}  // namespace
}  // namespace tallywalk
