#include <cmath>

#include "host/formula/linear.hpp"
#include "host/formula/parse.hpp"
#include "tests/support/errors.hpp"

namespace tallywalk {
namespace {

Formula parsed(const std::string& text) {
  const auto data = std::make_shared<DataTable>(DataTable{{"y", "w"}, {{1, 2, 6}, {1, 0, 2}}});
  return parse_formula(text, {{"x", "t"}, {{"k", 10}, {"λ", 0.5}}, data}, "birth");
}

double at_three(const std::string& text) {
  return parsed(text)({3, 0});
}

TEST(Formula, FollowsTheUsualPrecedence) {
  for (const auto& [text, value] : std::map<std::string, double>{{"-x^2", -9},
                                                                 {"2^x^2", 512},
                                                                 {"2**-1", 0.5},
                                                                 {"1/2", 0.5},
                                                                 {"k - x - 1", 6},
                                                                 {"k/2/5", 1},
                                                                 {" 1 + 2*x ", 7},
                                                                 {"(1 + 2)*x", 9},
                                                                 {"x*-x", -9},
                                                                 {"1 + x > 3", 1},
                                                                 {"x >= 4", 0},
                                                                 {"x <= 3", 1},
                                                                 {"x == 3", 1},
                                                                 {"x != 3", 0},
                                                                 {"1_000 + .5e1", 1005},
                                                                 {"λ*x", 1.5}}) {
    EXPECT_EQ(at_three(text), value) << text;
  }
}

TEST(Formula, HasEveryFunction) {
  for (const auto& [text, value] : std::map<std::string, double>{{"if(x < 2, 5, 7)", 7},
                                                                 {"min(x, 2)", 2},
                                                                 {"max(1, x, 2)", 3},
                                                                 {"abs(-x)", 3},
                                                                 {"sqrt(x*x)", 3},
                                                                 {"log(exp(x))", 3},
                                                                 {"log1p(expm1(x))", 3},
                                                                 {"exp(lgamma(x + 1))", 6},
                                                                 {"sin(pi/2/x)", 0.5},
                                                                 {"cos(pi/x)", 0.5},
                                                                 {"floor(-x/2)", -2}}) {
    EXPECT_NEAR(at_three(text), value, 1e-14) << text;
  }
}

TEST(Formula, OperationsAreListedInTheOrderOfTheirCodes) {
  for (const Operation& entry : operations()) {
    EXPECT_EQ(&operation(entry.op), &entry);
  }
}

TEST(Formula, SumsOverRows) {
  EXPECT_EQ(at_three("1 + sum(w*(y - x)^2)"), 23);
  EXPECT_EQ(at_three("sum(x)"), 9);
  EXPECT_EQ(parsed("sum((y - sum(y)/sum(1))^2)").constant(), 14);
}

TEST(Formula, FoldsConstants) {
  EXPECT_EQ(parsed("x*(k + sqrt(4))").nodes().size(), 3);
  EXPECT_TRUE(parsed("x + t").depends_on(1));
  EXPECT_FALSE(parsed("x + k").depends_on(1));
}

TEST(Formula, NeverHidesAnUndefinedValue) {
  EXPECT_TRUE(std::isnan(at_three("max(0, log(-x))")));
  EXPECT_TRUE(std::isnan(at_three("min(log(-x), 0)")));
  EXPECT_EQ(at_three("if(x > 0, 1, log(-x))"), 1);
}

TEST(Formula, ErrorsSayWhatIsWrong) {
  for (const auto& [text, words] :
       std::map<std::string, std::string>{{"0.9*(x", "closing )"},
                                          {"2x", "write 2*n"},
                                          {"x +", "ends too early"},
                                          {"1 − x", "plain ASCII"},
                                          {"", "ends too early"},
                                          {"kk*x", "did you mean k?"},
                                          {"sqr(x)", "did you mean sqrt?"},
                                          {"k(x)", "write k*(...)"},
                                          {"exp(0,5)", "takes 1"},
                                          {"y", "outside a sum"},
                                          {"1 < x < 4", "(a < b)*(b < c)"},
                                          {"1e999", "cannot represent"},
                                          {std::string(1000, '(') + "x", "deeper"},
                                          {std::string(300'000, '1'), "limit"}}) {
    EXPECT_THAT([formula = text] { parsed(formula); }, fails_with("birth", words));
  }
}

TEST(Formula, NameWithTwoMeaningsIsRefused) {
  EXPECT_THAT([] { parse_formula("n", {{"n"}, {{"n", 1}}}, "death"); }, fails_with("both"));
}

TEST(Formula, LinearFormsAreRecognised) {
  EXPECT_EQ(as_line(parsed("3*x*(1 - 0*x)"), 0).value().slope, 3);
  const auto line = as_line(parsed("max(0, (x + 1)*k/4 - -x^1) + sum(w*x)"), 0);
  ASSERT_TRUE(line);
  EXPECT_EQ(line->slope, 6.5);
  EXPECT_EQ(line->intercept, 2.5);
  for (const char* text : {"x*x", "1/x", "min(x, 1e9)", "x*t", "max(0, x - 1)", "x*(x < 5)"}) {
    EXPECT_FALSE(as_line(parsed(text), 0)) << text;
  }
}

}  // namespace
}  // namespace tallywalk
