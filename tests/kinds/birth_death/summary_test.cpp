// What the summary of a birth-death study tells a reader.
#include <gmock/gmock.h>

#include "tallywalk/study_file.hpp"

namespace tallywalk {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string summary_of(const std::string& keys) {
  return StudyFile::parse("kind = 'birth-death'\ntrajectories = 2000\n" + keys)
      .run({.backend = Backend::cpu, .threads = 1})
      .summary();
}

TEST(Summary, AnEndemicEquilibriumIsNotCalledShrinking) {
  const std::string text =
      summary_of("birth = '2*n*(1 - n/200)'\ndeath = 'n'\ninitial = 180\ntimes = [20]");
  EXPECT_THAT(text, HasSubstr("The population settles near 9"));
}

// The chance of dying out by t = 1 is (1 - 1/e)^76, or 7e-16.
TEST(Summary, AProbabilityUnderTheErrorBoundIsPrintedAsABound) {
  const std::string text = summary_of("birth = '0'\ndeath = 'abs(n)'\ninitial = 76\ntimes = [1]");
  EXPECT_THAT(text, HasSubstr("<1e-1"));
  EXPECT_THAT(text, Not(HasSubstr("e-16")));
  EXPECT_THAT(summary_of("birth = '0'\ndeath = 'n'\ninitial = 76\ntimes = [1]"),
              HasSubstr("7.258e-16"));
}

}  // namespace
}  // namespace tallywalk
