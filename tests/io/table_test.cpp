#include "host/io/table.hpp"

#include <gmock/gmock.h>

#include <fstream>

#include "host/formula/parse.hpp"
#include "host/io/data_table.hpp"
#include "host/io/labels.hpp"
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
  for (const char* text :
       {"0.25", ".25", "+2.5E-01", "25%", "25 %", "2.5D-01", "25d-2", "1/4", "1 / 4"}) {
    EXPECT_EQ(parse_number(text), 0.25) << text;
  }
  EXPECT_EQ(parse_number("\u22121,234,567.5"), -1234567.5);
  EXPECT_EQ(parse_number("1.234,5", ','), 1234.5);
  EXPECT_EQ(parse_number("1\u00a0234", ','), 1234);
  EXPECT_EQ(parse_number("1e-400"), 0);
  for (const char* text :
       {"", "nan", "NA", "1/0", "1,23", "0,123", "1.2.3", "1 2", "1e400", "%", "3D1"}) {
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

TEST(Table, APointBetweenSemicolonsMayGroupThousands) {
  EXPECT_THAT([] { data_of("a;b\n0;1.000\n1;2.000\n"); }, fails_with("counts.csv:2", "1 or 1000"));
  EXPECT_EQ(data_of("a;b\n0,5;1.000\n").columns[1][0], 1000);
  EXPECT_EQ(data_of("a;b\n0.5;1.000\n").columns[1][0], 1);
  EXPECT_EQ(data_of("a,b\n0,1.000\n").columns[1][0], 1);
}

TEST(Table, MonthsAndSeasonsAreNotFractions) {
  for (const std::string date : {"2015/16", "2015/2016", "01/2020", "12/2020", "2020/1", "09/10"}) {
    const DataTable data = data_of("when,count\n" + date + ",3\n");
    EXPECT_THAT([&] { data.numbers(0); }, fails_with("counts.csv:2", date));
    EXPECT_THAT(data.numbers(1), ElementsAre(3));
  }
  EXPECT_THAT(data_of("p\n1/1000\n500/2000\n0/4\n").numbers(0), ElementsAre(0.001, 0.25, 0));
}

TEST(Table, LabelsAreKeptAsWritten) {
  const DataTable data = data_of(",series,y\n0,1.1,4\n1,1.10,5\n2,01,6\n");
  EXPECT_EQ(data.text(0, 1), "1.10");
  EXPECT_EQ(data.text(0, 2), "01");
}

TEST(Table, TellsNumberSignsFromComments) {
  EXPECT_EQ(data_of("s,y\nA,1\nA,2\n# 2,3\n# 2,4\n").text(0, 3), "# 2");
  EXPECT_EQ(data_of("s,y\n# 1,1\n# 2,3\n# by Ann\n").rows(), 2);
  EXPECT_THAT(data_of("s,y\nA,1\n# A,2\nA,3\n").columns[1], ElementsAre(1, 3));
  EXPECT_THAT(data_of("t,y\n0,1\n# 1,2\n2,3\n").columns[1], ElementsAre(1, 3));
  for (const char* text : {"s,y\nA,1\nA,2\n# B,3\n", "s,y\n1,1\n1,2\n# 2,3\n"}) {
    EXPECT_THAT([&] { data_of(text); }, fails_with("counts.csv:4", "comment or data"));
  }
}

TEST(Table, RefusesRowsOfTotals) {
  for (const std::string row : {"Grand Total,9", "All,9", ",9", "TOTAL:,10", "a Total,9\nd,1"}) {
    EXPECT_THAT([&] { data_of("id,y\na,1\nb,2\nc,6\n" + row); },
                fails_with("counts.csv:5", "totals"))
        << row;
  }
  EXPECT_THAT([] { data_of("t,y\n1,4\n2,5\nYhteensa,9\n"); }, fails_with("totals"));
  EXPECT_EQ(data_of("id,y\na,1\nb,2\nc,3\n").rows(), 3);
  EXPECT_EQ(data_of("id,y\na,1\ntotal,2\ntotal,3\n").rows(), 3);
}

TEST(Labels, RowsMatchColumnsButForCaseAndRsChanges) {
  EXPECT_THAT(match_labels({"rain", "SUN"}, {"Sun", "Rain"}, ""), ElementsAre(1, 0));
  EXPECT_THAT(match_labels({"a", "A"}, {"A", "a"}, ""), ElementsAre(1, 0));
  EXPECT_THAT(match_labels({"2nd", "No claim"}, {"No.claim", "X2nd"}, ""), ElementsAre(1, 0));
  EXPECT_THAT(match_labels({"2.0", "1.0"}, {"1", "2"}, ""), ElementsAre(1, 0));
  EXPECT_THAT(match_labels({"1", "2"}, {"2", "1"}, ""), ElementsAre(1, 0));
  EXPECT_THAT(match_labels({"0", "1"}, {"Sun", "Rain"}, ""), ElementsAre(0, 1));
  EXPECT_THAT(match_labels({"Sun", "Rain"}, {"V1", "V2"}, ""), ElementsAre(0, 1));
}

TEST(Labels, RowsThatMatchNoColumnOrSeveralAreRefused) {
  EXPECT_THAT([] { match_labels({"wet", "Sun"}, {"Sun", "Rain"}, ""); }, fails_with("\"wet\""));
  EXPECT_THAT([] { match_labels({"A+", "B"}, {"A-", "B"}, ""); }, fails_with("\"A+\""));
  EXPECT_THAT([] { match_labels({"A+", "A-"}, {"A.", "A..1"}, ""); }, fails_with("\"A+\""));
  EXPECT_THAT([] { match_labels({"a", "a"}, {"a", "b"}, ""); }, fails_with("two rows"));
}

TEST(Labels, ALabelThatOccursOnceMayBeASlip) {
  for (const char* slip : {"north.", "'north", "nort", "north\u00a0", "North"}) {
    EXPECT_EQ(find_misspelling({{"north", 5}, {slip, 1}}).value().rare, slip);
  }
  EXPECT_FALSE(find_misspelling({{"1", 5}, {"11", 1}, {"1.1", 1}, {"A", 4}, {"A+", 2}, {"B", 1}}));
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
