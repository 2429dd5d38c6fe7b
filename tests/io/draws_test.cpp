#include <gmock/gmock.h>

#include <cmath>

#include "tallywalk/diagnostics.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/program.hpp"

namespace tallywalk {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class DrawsFiles : public ProgramTest {
 protected:
  Draws read(const std::vector<std::string>& texts) const {
    std::vector<std::filesystem::path> paths;
    for (const std::string& text : texts) {
      paths.push_back(folder / ("draws" + std::to_string(paths.size() + 1) + ".csv"));
      write(paths.back().filename(), text);
    }
    return read_draws(paths);
  }
};

TEST_F(DrawsFiles, EveryFormGivesTheSameDraws) {
  const std::vector<std::vector<std::string>> forms = {
      {"chain,draw,a,b\n0,1,2,-2\n0,0,1,-1\n1,0,3,-3\n1,1,4,-4\n"},
      {"a,b\n1,-1\n2,-2\n", "b;a\n-3;3\n-4;4\n"},
      {"chain,a,b\n1,1,-1\n1,2,-2\n", "chain,a,b\n1,3,-3\n1,4,-4\n"},
      {"chain__,iter__,draw__,energy__,a,b\n1,1,1,9,1,-1\n1,2,2,8,2,-2\n2,1,3,7,3,-3\n2,2,4,6,4,-"
       "4\n"},
      {"Iteration,Chain,Parameter,value\n1,1,a,1\n2,1,a,2\n2,2,a,4\n1,2,a,3\n"
       "1,2,b,-3\n2,2,b,-4\n1,1,b,-1\n2,1,b,-2\n"},
      {".variable,.value\na,1\nb,-1\na,2\nb,-2\n", ".variable,.value\na,3\nb,-3\na,4\nb,-4\n"},
  };
  for (const auto& texts : forms) {
    SCOPED_TRACE(texts[0]);
    const Draws draws = read(texts);
    EXPECT_THAT(draws.variables, ElementsAre("a", "b"));
    EXPECT_EQ(draws.chains, 2);
    EXPECT_THAT(draws.values, ElementsAre(ElementsAre(1, 2, 3, 4), ElementsAre(-1, -2, -3, -4)));
  }
}

TEST_F(DrawsFiles, StansWarmUpAndSamplerColumnsAreLeftOut) {
  const std::string head =
      "# stan_version_major = 2\n# method = sample (Default)\n#   num_warmup = 3\n"
      "#   save_warmup = true\n#   thin = 2\nlp__,divergent__,draw\n-9,1,90\n-8,1,80\n";
  const std::string mark = "# Adaptation terminated\n# Step size = 0.9\n# 0.5, 0.7, 0.1\n";
  const Draws draws = read({head + mark + "-1,0,5\n-2,1,5\n# \n#  Elapsed Time: 0.1 seconds\n",
                            head + "-3,0,6\r\n-4,0,7\r\n"});
  EXPECT_THAT(draws.variables, ElementsAre("lp__", "draw"));
  EXPECT_THAT(draws.values[1], ElementsAre(5, 5, 6, 7));
  EXPECT_THAT(draws.notes, ElementsAre(HasSubstr("4 in all"), HasSubstr("1 divergent")));
  EXPECT_THAT(read({"# thin = 1\rlp__;a\r# 1, 2\r-1;0,5\r"}).values[1], ElementsAre(0.5));
  EXPECT_THAT([&] { read({head + mark + "-1,0,5\n#DIV/0!,0,5\n"}); }, fails_with("draws1.csv:13"));
  EXPECT_THAT([&] { read({"# method = optimize\nlp__,mu\n1,2\n"}); }, fails_with("optimize"));
}

TEST_F(DrawsFiles, ANanBlanksOnlyItsOwnVariable) {
  const Diagnostics found = diagnose(read({"x,y,z\n1,nan,nan\n3,2,nan\n2,inf,nan\n5,1,nan\n",
                                           "x,y,z\n4,NA,nan\n1,2,nan\n2,3,nan\n7,1,nan\n"}));
  EXPECT_THAT(found.rhat, ElementsAre(testing::Gt(0), testing::IsNan(), testing::IsNan()));
  EXPECT_THAT(found.notes, ElementsAre(HasSubstr("y has"), HasSubstr("z has")));
}

TEST_F(DrawsFiles, FilesThatDoNotBelongTogetherAreRefused) {
  EXPECT_THAT([&] { read({"a\n1\n2\n", "a\n1\n"}); }, fails_with("draws2.csv", "have 1 draws"));
  EXPECT_THAT([&] { read({"a\n1\n", "a,b\n1,2\n"}); }, fails_with("draws2.csv", "variable b"));
  EXPECT_THAT([&] { read({"a,b\n1,2\n2,O.5\n3,4\n"}); }, fails_with("draws1.csv:3", "O.5"));
  EXPECT_THAT([&] { read({"parameter,value\na,1\na,2\nb,1\n"}); }, fails_with("\"b\" has 1"));
  EXPECT_THAT([&] { read_draws(std::vector(2, folder / "draws2.csv")); }, fails_with("twice"));
}

}  // namespace
}  // namespace tallywalk
