// Programs against the formula's own evaluation in double.
#include "host/formula/compile.hpp"

#include <cmath>

#include "host/formula/log_space.hpp"
#include "host/formula/parse.hpp"
#include "tests/support/instruction_sets.hpp"

namespace tallywalk {
namespace {

Formula in_scope(const std::string& text, std::size_t rows = 3) {
  DataTable data{.names = {"u", "v"}, .columns = {{}, {}}};
  for (std::size_t row = 0; row < rows; ++row) {
    data.columns[0].push_back(std::sin(static_cast<double>(row)));
    data.columns[1].push_back(static_cast<double>(row % 7));
  }
  return parse_formula(text, {{"x", "y"}, {}, std::make_shared<DataTable>(data)}, "formula");
}

void expect_formula(const Formula& formula, Rounding rounding, double tolerance) {
  constexpr int count = 37;
  std::vector<double> inputs(2 * kernels::block_points);
  for (int k = 0; k < count; ++k) {
    inputs[k] = 0.25 + k;
    inputs[kernels::block_points + k] = 49 - 0.5 * k;
  }
  const kernels::Program program = lower_formulas({&formula, 1}, rounding);
  on_every_instruction_set([&] {
    kernels::Interpreter interpreter;
    interpreter.run(program, inputs.data(), kernels::block_points, count);
    for (int k = 0; k < count; ++k) {
      const double expected = formula({inputs[k], inputs[kernels::block_points + k]});
      ASSERT_NEAR(interpreter.values(program.results[0])[k], expected,
                  tolerance * std::abs(expected));
    }
  });
}

TEST(Program, ArithmeticAsWrittenKeepsItsBits) {
  for (const char* text : {"x", "2.5", "0.1*x + y/3 - 7", "3 - x*x/(y - 0.3)^2", "-(x - y)*(x - y)",
                           "if(x < y, min(x, 3), max(floor(y), abs(-x)))", "sqrt(x)*(x != y)"}) {
    SCOPED_TRACE(text);
    expect_formula(in_scope(text), Rounding::as_written, 0);
  }
}

TEST(Program, RelaxedArithmeticKeepsItsValue) {
  for (const char* text :
       {"-(x^2 - 1.8*x*y + y^2)/0.38", "x^3*y^-2 + 2*x*y*x*3", "(x/1e-200*1e-199)^2", "0*x + 1 - y",
        "log(x) + exp(-y/9) + lgamma(x) + sin(x)*cos(y) + log1p(x) + expm1(1/y) + x^0.3"}) {
    SCOPED_TRACE(text);
    expect_formula(in_scope(text), Rounding::relaxed, 1e-13);
  }
}

TEST(Program, RelaxedArithmeticDoesNotMoveJumps) {
  // 49 * (1/49) is less than 1.
  expect_formula(in_scope("floor(y/49) + (y/49 == 1)"), Rounding::relaxed, 0);
}

TEST(Program, SumsCoverEveryRowOnce) {
  for (const std::size_t rows : {1, 5, 47, 48, 64, 65, 1000}) {
    for (const char* text : {"sum(x)", "sum((v - x - y*u)^2)/y", "sum(v*log(x) - lgamma(v + 1))",
                             "sum(exp(u*x/40) * sum(v + u*y)) + sum(abs(u - x))"}) {
      SCOPED_TRACE(testing::Message() << text << " over " << rows);
      expect_formula(in_scope(text, rows), Rounding::as_written, 1e-11);
      expect_formula(in_scope(text, rows), Rounding::relaxed, 1e-11);
    }
  }
}

// The third has factors of 2, whose product would overflow, and the fourth has only tiny terms.
TEST(Program, SoftplusSumsKeepTheirDigitsWithOneLogarithm) {
  for (const std::size_t rows : {49, 250, 17'000}) {
    for (const char* text : {"-sum(log1p(exp(x*u + v/y))/2)", "sum(log1p(exp(100*x*u)))",
                             "sum(log1p(exp(1e-9*x*u)))", "sum(log1p(exp(u - 10*y)))"}) {
      SCOPED_TRACE(testing::Message() << text << " over " << rows);
      const Formula formula = in_log_space(in_scope(text, rows), {});
      EXPECT_EQ(lower_formulas({&formula, 1}, Rounding::relaxed).sums.at(0).softplus_totals.size(),
                1);
      expect_formula(formula, Rounding::relaxed, 1e-12);
    }
  }
}

TEST(Program, SumsHoistWhatDoesNotNeedBothRowAndVariables) {
  const Formula formula = in_scope("sum(lgamma(v + 1)*log(x + y))", 100);
  EXPECT_EQ(lower_formulas({&formula, 1}, Rounding::relaxed).sums.at(0).body.size(), 1);
}

}  // namespace
}  // namespace tallywalk
