#include "host/io/dates.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "host/io/data_table.hpp"
#include "tests/support/errors.hpp"

namespace tallywalk {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Optional;

/// Python's date(2020, 2, 1).toordinal() - date(1970, 1, 1).toordinal().
constexpr double february = 18'293;

std::optional<std::vector<double>> days(const std::vector<std::string>& cells) {
  std::string text = "time,count\n";
  for (const std::string& cell : cells) {
    text += "\"" + cell + "\",1\n";
  }
  return read_dates(data_table(Table(text, "dated.csv")), 0);
}

TEST(Dates, ARowWithoutANumberIsNoRemarkIfItContinuesTheDates) {
  const auto rows_in = [](const char* text) { return data_table(Table(text, "dated.csv")).rows(); };
  EXPECT_EQ(rows_in("day,state\n2020-02-01,ill\n\n2020-02-02,well\n"), 2);
  EXPECT_EQ(rows_in("day,state\n2020-02-01,ill\n2020-02-02,well\n\nsource,survey\n"), 2);
  // The search for remarks stops at the first row of data, even if all rows look like remarks.
  EXPECT_EQ(rows_in("title\n\na,b,c\n2020-02-01,x\n2020-02-02,y\n"), 1);
}

TEST(Dates, AreReadInTheUsualSpellings) {
  const std::vector<std::vector<std::string>> spellings = {
      {"2020-02-01", "2020-04-20"},
      {"2020/2/1", "2020/4/20"},
      {"2020.02.01", "2020.04.20"},
      {"20200201", "20200420"},
      {"01.02.2020", "20.04.2020"},
      {"1.2.20", "20.4.20"},
      {"01/02/2020", "20/04/2020"},
      {"2/1/2020", "4/20/2020"},
      {"2/1/20", "4/20/20"},
      {"01-02-2020 00:00:00", "20-04-2020 00:00:00"},
      {"1-Feb-20", "20-Apr-20"},
      {"01FEB2020", "20APR2020"},
      {"Feb 1, 2020", "Monday, April 20th, 2020"},
      {"2020-02-01T00:00:00Z", "2020-04-20T02:00:00.000+02:00"},
      {"2/1/2020 12:00 AM", "4/20/2020 0:00"}};
  for (const auto& cells : spellings) {
    EXPECT_THAT(days(cells), Optional(ElementsAre(february, february + 79))) << cells[0];
  }
  EXPECT_THAT(days({"13/02/2020", "2020-02-01"}), Optional(ElementsAre(february + 12, february)));
  EXPECT_THAT(days({"2020-02", "2020-03"}), Optional(ElementsAre(february, february + 29)));
  EXPECT_THAT(days({"Feb 2020", "March 2020"}), Optional(ElementsAre(february, february + 29)));
}

TEST(Dates, MakeARowWithoutNumbersData) {
  const DataTable table =
      data_table(Table("Survey of 1 May 2020\ntime,count\n1/2/2020,NA\n1/3/2020,4\n", "dated.csv"));
  EXPECT_THAT(table.names, ElementsAre("time", "count"));
  EXPECT_EQ(table.rows(), 2U);
}

TEST(Dates, KeepTheTimeOfDay) {
  EXPECT_THAT(parse_date("2020-02-01 6:00 pm"), Optional(DoubleNear(february + 0.75, 1e-9)));
  EXPECT_EQ(format_date(february + 0.75), "2020-02-01 18:00:00");
  EXPECT_EQ(format_date(-1), "1969-12-31");
}

TEST(Dates, AreNotGuessed) {
  EXPECT_THAT([] { days({"01/01/2020", "01/02/2020", "01/03/2020"}); },
              fails_with("dated.csv:3", "2020-02-01 or 2020-01-02", "year first"));
  EXPECT_THAT([] { days({"13/01/2020", "01/14/2020"}); }, fails_with("dated.csv:3", "order"));
  EXPECT_EQ(parse_date("01/02/2020"), std::nullopt);
  EXPECT_EQ(parse_date("2021-02-29"), std::nullopt);
  EXPECT_TRUE(std::isnan(days({"2020-02-01", "2020-02-30"})->back()));
}

TEST(Dates, AreNotNumbersOrSeasons) {
  for (const auto& cells : std::vector<std::vector<std::string>>{{"1989", "1990"},
                                                                 {"2001.02", "2001.03"},
                                                                 {"20200201", "20200299"},
                                                                 {"2001/02", "2002/03"},
                                                                 {"2011-12", "2012-13"},
                                                                 {"3/12", "4/12"}}) {
    EXPECT_EQ(days(cells), std::nullopt) << cells[0];
  }
}

}  // namespace
}  // namespace tallywalk
