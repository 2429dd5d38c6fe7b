// Studies with indexed variables, from the file to the summary and the report.
#include <fmt/format.h>

#include "tests/support/program.hpp"

namespace tallywalk {
namespace {

using testing::HasSubstr;
using testing::Not;

using GroupedStudy = ProgramTest;

TEST_F(GroupedStudy, OfManyGroupsHasAShortSummaryAndAnIntervalPlot) {
  std::string rows = "site,y\n";
  for (int k = 0; k < 150; ++k) {
    rows += fmt::format("<s{}>,{}\n", k, k == 70 ? 900 : k);
  }
  write("rows.csv", rows);
  write("study.toml",
        "kind = 'metropolis'\ndata = 'rows.csv'\npriors = ['a[site] ~ flat()']\n"
        "define = ['twice[site] = 2*a[site]']\nlikelihood = ['y ~ normal(a[site], 1)']\n"
        "initial = { a = 0 }\nchains = 16\n");
  const auto ended = shell("tallywalk run study.toml --out out --threads 1");
  ASSERT_EQ(ended.status, 0) << ended.err;
  EXPECT_LT(std::ranges::count(ended.out, '\n'), 70);
  EXPECT_THAT(ended.out, testing::ContainsRegex("twice.<s70>. +(1799|1800)"));
  EXPECT_THAT(ended.out, HasSubstr("of 300 variables"));
  const std::string page = contents(folder / "out/report.html");
  EXPECT_THAT(page, HasSubstr("twice by site"));
  EXPECT_THAT(page, Not(HasSubstr("<s70>")));
}

TEST_F(GroupedStudy, NamesAMissingValueInTheFirstRow) {
  write("rows.csv", "site,y\nNorth,NA\nSouth,2\nNorth,3\n");
  write("study.toml",
        "kind = 'metropolis'\ndata = 'rows.csv'\npriors = ['a[site] ~ flat()']\n"
        "likelihood = ['y ~ normal(a[site], 1)']\n");
  EXPECT_THAT(shell("tallywalk run study.toml").err, HasSubstr("rows.csv:2: the column y"));
}

}  // namespace
}  // namespace tallywalk
