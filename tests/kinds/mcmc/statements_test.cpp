// Models written as priors and a likelihood, against the same densities written out by hand.
#include <gmock/gmock.h>

#include <cmath>

#include "host/formula/compile.hpp"
#include "host/formula/log_space.hpp"
#include "host/kinds/mcmc/model/sampler_model.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Lines = std::vector<std::string>;

/// Six rows of three classes in two schools.
std::shared_ptr<const DataTable> pupils() {
  return std::make_shared<DataTable>(
      DataTable{.names = {"class", "school", "rival", "size", "y", "k"},
                .columns = {{NAN, NAN, NAN, NAN, NAN, NAN},
                            {7, 2, 7, 2, 7, 7},
                            {2, 7, 2, 7, 2, 2},
                            {10, 20, 10, 20, 30, 30},
                            {1.5, -2, 0.5, 1, 3, 2},
                            {0, 3, 1, 1, 2, 0}},
                .texts = {{"B", "A, 1", "B", "A, 1", "C", "C"}, {}, {}, {}, {}, {}},
                .file = "pupils.csv",
                .lines = {2, 3, 4, 5, 6, 7}});
}

Metropolis stated(Lines priors, Lines likelihood = {}, Lines define = {}) {
  return {.data = pupils(),
          .priors = std::move(priors),
          .define = std::move(define),
          .likelihood = std::move(likelihood)};
}

std::vector<double> trial_point(int size, double shift) {
  std::vector<double> point(size);
  for (int k = 0; k < size; ++k) {
    point[k] = 0.5 + 0.3 * std::sin(shift + 1.7 * k);
  }
  return point;
}

/// The two must differ by a constant. The formula calls the variables v0, v1 and so on.
void expect_density(const Metropolis& model, const std::string& formula) {
  const SamplerModel lowered(model);
  Scope scope{.data = model.data};
  for (int k = 0; k < lowered.size(); ++k) {
    scope.variables.push_back("v" + std::to_string(k));
  }
  const Formula expected = parse_formula(formula, scope, "expected");
  const auto gap = [&](double shift) {
    const std::vector<double> point = trial_point(lowered.size(), shift);
    return (*lowered.density)(point)-expected(point);
  };
  EXPECT_NEAR(gap(0), gap(1), 1e-10) << formula;
  EXPECT_NEAR(gap(0), gap(2.5), 1e-10) << formula;
}

std::string refusal_of(const Metropolis& model) {
  try {
    const SamplerModel lowered(model);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Statements, IndexAVariableInOrderOfFirstAppearance) {
  const Metropolis model = stated(
      {"mu ~ normal(0, 5)", "z[class] ~ normal(0, 1)"}, {"y ~ normal(theta[class], 2)"},
      {"theta[class] = mu + 3*z[class]", "gap = theta[C] - theta[A, 1]", "fit = mu*y", "two = 2"});
  const SamplerModel lowered(model);
  EXPECT_THAT(lowered.scope.variables, ElementsAre("mu", "z[B]", "z[A, 1]", "z[C]"));
  EXPECT_THAT(lowered.derived_names, ElementsAre("theta[B]", "theta[A, 1]", "theta[C]", "gap"));
  EXPECT_EQ(lowered.indexed.at(1).first, 4);
  expect_density(model,
                 "-v0^2/50 - (v1^2 + v2^2 + v3^2)/2 - sum((y - v0 - 3*(v1*(size == 10) + v2*(size "
                 "== 20) + v3*(size == 30)))^2)/8");

  const kernels::Program program = lower_formulas(lowered.derived);
  std::vector<double> block;
  for (const double x : {10, 1, 2, 4}) {
    block.insert(block.end(), kernels::block_step, x);
  }
  kernels::Interpreter interpreter;
  interpreter.run(program, block.data(), kernels::block_step, 1);
  std::vector<double> derived;
  derived.reserve(program.results.size());
  for (const kernels::Operand result : program.results) {
    derived.push_back(*interpreter.values(result));
  }
  EXPECT_THAT(derived, ElementsAre(13, 16, 22, 6));
  EXPECT_THAT(lowered.with_elements({{"z", 1.0}, {"z[C]", 2.0}}),
              testing::Eq(StartingPoint{{"z[B]", 1.0}, {"z[A, 1]", 1.0}, {"z[C]", 2.0}}));
}

TEST(Statements, NestGroupsAndLookLabelsUpInAnotherColumn) {
  expect_density(stated({"b[school] ~ flat()", "a[class] ~ normal(b[school] + size/10, 1)"}),
                 "-((v2 - v0 - 1)^2 + (v3 - v1 - 2)^2 + (v4 - v0 - 3)^2)/2");
  expect_density(
      stated({"b[school] ~ flat()"}, {"k ~ poisson(rate)"}, {"rate = exp(b[school] - 2*b[rival])"}),
      "sum(k*if(school == 7, v0 - 2*v1, v1 - 2*v0) - exp(if(school == 7, v0 - 2*v1, v1 - 2*v0)))");
}

TEST(Statements, NoteALabelThatMayBeMisspelt) {
  Metropolis model = stated({"a[class] ~ normal(0, 1)"});
  EXPECT_TRUE(SamplerModel(model).notes.empty());
  DataTable data = *model.data;
  data.texts[0][2] = "b";
  model.data = std::make_shared<DataTable>(data);
  EXPECT_THAT(SamplerModel(model).notes, ElementsAre(HasSubstr("\"b\" at pupils.csv:4")));
}

TEST(Statements, AddALogDensityAndSeveralLikelihoods) {
  Metropolis model = stated(
      {"p ~ beta(2, 3)"}, {"k ~ binomial(size, p)", "k > 0 ~ bernoulli(p)", "sum(k) ~ poisson(m)"});
  model.variables = {"m"};
  model.log_density = "-sum(m*k)";
  expect_density(model, "(1 + 7 + 4)*log(v1) + (2 + 113 + 2)*log(1 - v1) + 7*log(v0) - 8*v0");
}

TEST(Statements, TakeBoundsFromSupportsAndFromWhereAnUnknownIsUsed) {
  Metropolis model = stated({"a ~ gamma(2, 1)", "b ~ uniform(-1, 4)", "s ~ cauchy(0, 1)",
                             "top ~ flat()", "c[school] ~ uniform(0, b)", "m ~ normal(0, 1)"},
                            {"y ~ normal(m, s)", "k ~ uniform(0, top)"});
  model.bounds = {{"b", {-5, 2}}};
  std::vector<std::pair<double, double>> ends;
  for (const auto [low, high] : SamplerModel(model).bounds) {
    ends.emplace_back(low, high);
  }
  const auto pair = [](double low, double high) { return std::pair(low, high); };
  EXPECT_THAT(ends, ElementsAre(pair(0, INFINITY), pair(0, 2), pair(0, INFINITY), pair(3, INFINITY),
                                pair(0, 2), pair(0, 2), pair(-INFINITY, INFINITY)));
  EXPECT_EQ((*SamplerModel(model).density)({1, 1, 1, 4, 0.5, 1.5, 0}), -INFINITY);
  EXPECT_TRUE(std::isfinite((*SamplerModel(model).density)({1, 1, 1, 4, 0.5, 0.9, 0})));
}

TEST(Statements, GiveNoMassWhereAParameterIsInvalid) {
  // The mean is negative only in a row whose count is 0, where the formula alone would be finite.
  const SamplerModel lowered(stated({"a ~ flat()"}, {"k ~ poisson(a + k)"}));
  EXPECT_EQ((*lowered.density)({-0.5}), -INFINITY);
  EXPECT_TRUE(has_gradient(unconstrained(*lowered.density, lowered.bounds)));
}

TEST(Statements, KeepALogisticLikelihoodFiniteFarOut) {
  const SamplerModel lowered(stated(
      {"b ~ flat()"}, {"k > 0 ~ bernoulli(logistic(b))", "k ~ binomial(3, 1/(1 + exp(-b)))"}));
  EXPECT_NEAR((*lowered.density)({2000}) - (*lowered.density)({1000}), -1000 * (2 + 11), 1e-6);
}

TEST(Statements, NameTheRowOfDataOutsideASupport) {
  const std::pair<const char*, const char*> cases[] = {
      {"y ~ poisson(a)", "pupils.csv:2"},        {"y ~ gamma(a, 1)", "pupils.csv:3"},
      {"k ~ bernoulli(a)", "pupils.csv:3"},      {"k ~ binomial(2, a)", "pupils.csv:3"},
      {"log(k) ~ normal(a, 1)", "pupils.csv:2"}, {"k ~ normal(a, y)", "pupils.csv:3"},
      {"y ~ uniform(-a, 2.5)", "pupils.csv:6"},  {"y ~ normal(a*log(3 - k), 1)", "pupils.csv:3"},
      {"class ~ normal(a, 1)", "pupils.csv:2"}};
  for (const auto& [line, row] : cases) {
    EXPECT_THAT(refusal_of(stated({"a ~ exponential(1)"}, {line})), HasSubstr(row)) << line;
  }
  EXPECT_THAT(refusal_of(stated({"a[class] ~ normal(y, 1)"})), HasSubstr("pupils.csv:4"));
  EXPECT_THAT(refusal_of(stated({"a[class] ~ normal(0, 1)"}, {"y ~ normal(a[school], 1)"})),
              HasSubstr("no a[7]"));
}

TEST(Statements, RefuseWhatIsNoModel) {
  const Lines one = {"a ~ normal(0, 1)"};
  const std::pair<Metropolis, const char*> cases[] = {
      {stated({"a ~ poisson(1)"}), "whole numbers"},
      {stated({"a ~ inv_gamma(1, 1)"}), "inverse_gamma(shape, scale)"},
      {stated({"a ~ normal(0, -1)"}), "sd is -1"},
      {stated({"a ~ flat()", "a ~ flat()"}), "twice"},
      {stated({"2a ~ flat()"}), "where a name belongs"},
      {stated({"a[klass] ~ flat()"}), "did you mean class"},
      {stated({"a ~ normal(y, 1)"}), "not about rows"},
      {stated({"a[class] ~ flat()"}, {"y ~ normal(a, 1)"}), "write a[class]"},
      {stated({"y ~ flat()"}, {"k ~ normal(y, 1)"}), "rename"},
      {stated(one, {"a ~ normal(y, 1)"}), "unknown on the left"},
      {stated(one, {"y ~ normal(b, 1)"}), "give it a prior"},
      {stated(one, {"k ~ binomial(a, 0.5)"}), "depends on an unknown"},
      {stated(one, {"k > 0 ~ bernoulli(inv_logit(a))"}), "did you mean logistic"},
      {stated(one, {}, {"u = v + a", "v = u"}), "in terms of itself"},
      {stated(one, {}, {"u ~ a"}), "no ="},
      {stated({}, {"y ~ normal(0, 1)"}), "no unknowns"}};
  for (const auto& [model, words] : cases) {
    EXPECT_THAT(refusal_of(model), HasSubstr(words));
  }
}

TEST(Statements, RefuseDefinitionsThatDoubleAtEachLevel) {
  Lines define = {"d0 = a*y"};
  for (int k = 1; k < 60; ++k) {
    define.push_back("d" + std::to_string(k) + " = sin(d" + std::to_string(k - 1) + ")*d" +
                     std::to_string(k - 1));
  }
  EXPECT_THAT(refusal_of(stated({"a ~ flat()"}, {"y ~ normal(d59, 1)"}, define)),
              HasSubstr("operations"));
}

}  // namespace
}  // namespace tallywalk
