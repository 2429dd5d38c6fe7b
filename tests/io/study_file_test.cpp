#include "tallywalk/study_file.hpp"

#include "tests/support/errors.hpp"

namespace tallywalk {
namespace {

const std::string study = R"(kind = "birth-death"
birth = "r*n"
times = [1.0]
trajectories = 10
)";
const std::string parameters = "[parameters]\nr = 0.5\n";

BirthDeathResult solved(const std::string& text, const std::vector<std::string>& overrides = {}) {
  return std::get<BirthDeathResult>(StudyFile::parse(text, overrides).exact().result());
}

std::vector<double> grid(const std::string& times) {
  return solved(study + parameters, {"times=" + times}).times;
}

TEST(StudyFile, GridsIncludeBothEnds) {
  EXPECT_EQ(grid("{ from = 0, to = 1, count = 11 }")[3], 0.3);
  EXPECT_EQ(grid("{ from = 2, to = 4 }"), (std::vector{2.0, 3.0, 4.0}));
  EXPECT_EQ(grid("{ from = 0.01, to = 10, count = 4, log = true }"),
            (std::vector{0.01, 0.1, 1.0, 10.0}));
  EXPECT_EQ(grid("2.5"), std::vector{2.5});
}

TEST(StudyFile, ErrorNamesTheLineTheValueAndTheCure) {
  EXPECT_THAT([] { solved(study + "initail = 3\n" + parameters); },
              fails_with("study:5: initail", "initail = 3", "did you mean initial?"));
  EXPECT_THAT([] { solved(study); }, fails_with("study:2: birth uses r", "[parameters]"));
  EXPECT_THAT([] { solved(study + "death = mu*n\n"); }, fails_with("study:5", "in quotes"));
  EXPECT_THAT([] { solved(study + "seed\u00A0= 1\n"); }, fails_with("study:5", "no-break space"));
}

TEST(StudyFile, BadValuesAreRefused) {
  for (const auto& [assignment, words] : std::map<std::string, std::string>{
           {"kind=birth-deth", "did you mean birth-death?"},
           {"times=[-1]", "not negative"},
           {"times=[2, 1]", "increasing"},
           {"times={ from = 0, to = 1, count = 1e12 }", "limit"},
           {"times={ from = 0, to = 0.5 }", "count"},
           {"times={ from = 0, to = 1, count = 3, log = true }", "above 0"},
           {"trajectories=2.5", "whole number"},
           {"trajectories=-1", "from 0"},
           {"initial=r", "0.5, which is no whole number"},
           {"initial={ states = [1, 2], weights = [1] }", "one weight for each"},
           {"initial={ poison = 2 }", "did you mean poisson?"},
           {"method=fast", "one of auto, events, direct"},
           {"model=linear", "keep one or the other"},
           {"parameters.r=nan", "a number"},
           {"parameters.rr=1", "did you mean r?"},
           {"data=none.csv", "there is no file"}}) {
    EXPECT_THAT([override = assignment] { solved(study + parameters, {override}); },
                fails_with("--set " + assignment, words));
  }
}

TEST(StudyFile, KeyThatSlippedUnderParametersIsAnError) {
  EXPECT_THAT([] { solved(study + parameters + "initial = 5\n"); },
              fails_with("study:7", "move it above [parameters]"));
}

TEST(StudyFile, UnusedParameterGetsANote) {
  EXPECT_THAT(solved(study + parameters + "k = 5\n").notes,
              testing::Contains("No formula uses the parameter k."));
}

}  // namespace
}  // namespace tallywalk
