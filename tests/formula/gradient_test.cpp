// Gradient programs against difference quotients of the formula's own evaluation.
#include <gmock/gmock.h>

#include <cmath>
#include <cstring>

#include "host/formula/compile.hpp"
#include "host/formula/cuda_source.hpp"
#include "host/formula/graph.hpp"
#include "host/formula/log_space.hpp"
#include "host/formula/parse.hpp"
#include "tests/support/instruction_sets.hpp"

namespace tallywalk {
namespace {

using kernels::block_points;
using Point = std::vector<double>;

Formula with_data(const std::string& text, std::size_t rows = 3) {
  DataTable data{.names = {"u", "v", "w", "hit"}, .columns = {{}, {}, {}, {}}};
  for (std::size_t row = 0; row < rows; ++row) {
    data.columns[0].push_back(std::sin(static_cast<double>(row)));
    data.columns[1].push_back(static_cast<double>(row % 7));
    data.columns[2].push_back(std::cos(static_cast<double>(3 * row)));
    data.columns[3].push_back(row % 3 == 0 ? 1 : 0);
  }
  return parse_formula(text, {{"x", "y", "z"}, {}, std::make_shared<DataTable>(data)}, "formula");
}

Point point_number(int number, int variables) {
  Point point(variables);
  for (int k = 0; k < variables; ++k) {
    point[k] = 0.5 + 0.35 * std::sin(1.0 + number + 2.3 * k);
  }
  return point;
}

/// The results at the last of `count` points, which is the point with this number.
Point results(const kernels::Program& program, int variables, int number, int count) {
  std::vector<double> inputs(std::size_t{block_points} * variables);
  for (int lane = 0; lane < count; ++lane) {
    const Point point = point_number(number + count - 1 - lane, variables);
    for (int k = 0; k < variables; ++k) {
      inputs[k * block_points + lane] = point[k];
    }
  }
  kernels::Interpreter interpreter;
  interpreter.run(program, inputs.data(), block_points, count);
  Point values;
  for (const kernels::Operand result : program.results) {
    values.push_back(interpreter.values(result)[count - 1]);
  }
  return values;
}

void expect_gradient(const Formula& formula, int variables = 3, GradientOptions options = {}) {
  const kernels::Program program = lower_gradient(formula, variables, options);
  const Point got = results(program, variables, 5, 1);
  const Point point = point_number(5, variables);
  const double size = 1 + std::abs(formula(point));
  EXPECT_NEAR(got[0], options.with_value ? formula(point) : 0, 1e-12 * size);
  for (int k = 0; k < variables; ++k) {
    Point above = point;
    Point below = point;
    above[k] += 1e-6;
    below[k] -= 1e-6;
    const double quotient = (formula(above) - formula(below)) / 2e-6;
    const double tolerance = (options.single_precision ? 1e-5 : 1e-7) * (size + std::abs(quotient));
    EXPECT_NEAR(got[k + 1], quotient, tolerance) << "variable " << k;
  }
  on_every_instruction_set([&] {
    for (const int count : {1, 3, 13, 16, 21, 64}) {
      ASSERT_EQ(results(program, variables, 5, count), got) << count << " points";
    }
  });
}

TEST(Gradient, CoversEveryOperation) {
  for (const char* text :
       {"x", "3", "x*y - z/x + x^3 - y^-2", "x^y + 2^z + z^0.3", "abs(x - y) + sqrt(z) + exp(x*y)",
        "log(x) + log1p(y) + expm1(z) + lgamma(x + y) + lgamma(-x) + lgamma(20*z)",
        "sin(x)*cos(y) + floor(z)", "tanh(x) + erf(2*y) + logistic(z) + logit(x)",
        "min(x, y)^2 + max(x, z)^3 + if(x < y, x*z, y*y)"}) {
    SCOPED_TRACE(text);
    expect_gradient(with_data(text));
  }
}

TEST(Gradient, IgnoresABranchThatIsUndefinedAndNotTaken) {
  expect_gradient(with_data("if(x > 5, sqrt(x - 5)*log(y - 5), y*z)"));
  expect_gradient(with_data("sum(if(u > 0, sqrt(u*x), y*u))", 100));
}

TEST(Gradient, PassesThroughSumsOfAnyLength) {
  for (const std::size_t rows : {1, 20, 48, 255, 256, 300, 1000}) {
    for (const char* text : {"sum((v - x - y*u)^2)/z", "sum(u*lgamma(v + x) + (w - y*sin(v*z))^2)",
                             "log(sum(exp(u*x + y)))*z", "sum(exp(u*x/4)*sum(w*sin(u*y)))/100",
                             "sum(hit*(x*u + y*v + z*w + x) - log(1 + exp(x*u + y*v + z*w + x)))",
                             "sum(log(z*exp(-(u - x)^2) + (1 - z)*exp(-(u + y)^2)))",
                             "sum(abs(v - x*u*w - y*v/9 - z*w)/z)"}) {
      SCOPED_TRACE(testing::Message() << text << " over " << rows);
      const std::vector<Bounds> bounds(3, {0, 1});
      const Formula formula = with_data(text, rows);
      expect_gradient(formula);
      expect_gradient(unconstrained(in_log_space(formula, bounds), bounds));
    }
  }
}

TEST(Gradient, OfARegressionIsTwoProductsWithOneMatrix) {
  const Formula formula = with_data("sum(-log1p(exp(x + y*u + z*v + x*y*w)))", 200);
  for (const bool single : {false, true}) {
    const GradientOptions options{.with_value = false, .single_precision = single};
    expect_gradient(formula, 3, options);
    const kernels::Program program = lower_gradient(formula, 3, options);
    ASSERT_EQ(program.sums.size(), 1);
    EXPECT_EQ(program.sums[0].matrices.size(), 1);
    EXPECT_EQ(program.sums[0].dots.size(), 1);
    EXPECT_EQ(program.sums[0].transposed.size(), 1);
    EXPECT_TRUE(program.sums[0].totals.empty());
  }
}

/// The sum over the rows of term(data, the row's group effect, variable 0).
Formula grouped(int groups, int rows,
                const std::function<Expression(Expression, Expression, Expression)>& term) {
  Graph graph;
  std::vector<double> slots(rows);
  std::vector<double> data(rows);
  for (int row = 0; row < rows; ++row) {
    slots[row] = 1 + row * 7 % groups;
    data[row] = std::sin(row);
  }
  const int index = graph.add_column(slots);
  const Expression value = term(graph.apply(Op::column, {}, graph.add_column(data)),
                                graph.apply(Op::indexed, {}, index), graph.variable(0));
  return graph.formula(graph.apply(Op::sum, {value}, index) + power(graph.variable(2), 3));
}

TEST(Gradient, OfABinomialRegressionTakesOneLogisticARow) {
  const Formula formula = in_log_space(
      with_data("sum(v*log(logistic(x + y*u)) + (6 - v)*log(1 - logistic(x + y*u)))", 100), {});
  expect_gradient(formula);
  const kernels::Program program = lower_gradient(formula, 3, {.with_value = false});
  EXPECT_EQ(std::ranges::count(program.sums.at(0).body, kernels::Code::logistic,
                               &kernels::Instruction::code),
            1);
}

TEST(Gradient, ReachesEachGroupOfAnIndexedVariable) {
  for (const auto& [groups, rows] : {std::pair{3, 10}, {5, 300}, {60, 70}, {60, 400}}) {
    SCOPED_TRACE(testing::Message() << groups << " groups in " << rows << " rows");
    expect_gradient(grouped(groups, rows,
                            [](Expression y, Expression a, Expression s) {
                              return power((y - a - s * y * y) / s, 2) + y * a -
                                     call(Op::exp, a * s) + call(Op::sin, y * a);
                            }),
                    groups + 1);
  }
}

TEST(Gradient, OfManyGroupsCostsByTheRowAndPrintsBriefly) {
  const kernels::Program program = lower_gradient(
      grouped(1000, 5000,
              [](Expression y, Expression a, Expression s) { return call(Op::sin, y * a) / s; }),
      1001);
  EXPECT_LT(program.cost(), 20 * 5000);
  std::vector<double> data;
  EXPECT_LT(print_function("gradient", program, data).size(), 5000);
}

TEST(Gradient, ExistsUnlessAVariableMakesTheDensityJump) {
  for (const char* text : {"-abs(x) - max(y, z)", "if(x < y, -x^2 - y^2, -inf)", "sum((u > 0)*x)",
                           "log((x > 0)*(y > 0)) - x - y"}) {
    EXPECT_TRUE(has_gradient(with_data(text))) << text;
  }
  for (const char* text :
       {"-floor(x)^2", "sum((u > x)*v)", "if(x < 0, 1, 2) - x^2", "if(abs(x) < 1, 0, -inf)"}) {
    EXPECT_FALSE(has_gradient(with_data(text))) << text;
  }
}

}  // namespace
}  // namespace tallywalk
