// The table of distributions: its formulas, the densities on lanes and the draws describe one law.
#include "host/formula/distributions.hpp"

#include <gmock/gmock.h>

#include <boost/math/distributions/cauchy.hpp>
#include <boost/math/distributions/inverse_gamma.hpp>
#include <boost/math/distributions/laplace.hpp>
#include <boost/math/distributions/negative_binomial.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/distributions/weibull.hpp>

#include "host/formula/graph.hpp"
#include "kernels/random/one_lane.hpp"

namespace tallywalk {
namespace {

namespace math = boost::math;
using testing::HasSubstr;

TEST(Distributions, FormulasMatchTheDensitiesOnLanes) {
  for (int number = 0; number <= static_cast<int>(Distribution::flat); ++number) {
    const auto distribution = static_cast<Distribution>(number);
    const DistributionInfo& law = info(distribution);
    EXPECT_EQ(find_distribution(law.name), distribution);
    Arguments<double> values = {0.3, 1.7, 2.5};
    if (distribution == Distribution::binomial) {
      values = {5, 0.3};
    }
    ASSERT_TRUE(law.accepts(values)) << law.name;
    Graph graph;
    const Formula formula = graph.formula(law.log_density(
        graph.variable(3), {graph.variable(0), graph.variable(1), graph.variable(2)}));
    for (const double x : law.is_discrete ? std::array{0.0, 1.0} : std::array{0.4, 0.9}) {
      EXPECT_NEAR(formula({values[0], values[1], values[2], x}),
                  log_density_at(distribution, x, values), 1e-13)
          << law.name;
    }
  }
}

TEST(Distributions, FormulasReachTheirLimitsAtAHugeShape) {
  Graph graph;
  const auto formula = [&](Distribution distribution, Arguments<Expression> arguments) {
    return graph.formula(info(distribution).log_density(graph.constant(3), arguments));
  };
  const Formula counts =
      formula(Distribution::negative_binomial, {graph.constant(2), graph.variable(0)});
  const Formula errors =
      formula(Distribution::student_t, {graph.variable(0), graph.constant(1), graph.constant(2)});
  for (const double shape : {999.0, 2500.0, 1e9}) {
    EXPECT_NEAR(counts({shape}), log_density_at(Distribution::negative_binomial, 3, {2, shape}),
                1e-10);
    EXPECT_NEAR(errors({shape}), log_density_at(Distribution::student_t, 3, {shape, 1, 2}), 1e-10);
  }
  for (const double shape : {1e15, 4e23, 1e200}) {
    EXPECT_NEAR(counts({shape}), log_density_at(Distribution::poisson, 3, {2}), 1e-10);
    EXPECT_NEAR(errors({shape}), log_density_at(Distribution::normal, 3, {1, 2}), 1e-10);
  }
}

/// Compares the density, and the share of 40,000 draws below some points, with Boost's law of
/// (x - shift)/scale. Each share is tested at 4.5 standard errors.
template <class Law>
void expect_law(Distribution distribution, Arguments<double> values, const Law& law,
                double shift = 0, double scale = 1) {
  SCOPED_TRACE(info(distribution).name);
  auto stream = kernels::one_lane::Stream<kernels::OneLane>::open({7}, 0, kernels::Purpose::steps);
  std::vector<double> draws(40'000);
  for (double& draw : draws) {
    draw = kernels::one_lane::draw_from<kernels::Lane<double>>(distribution, stream, values[0],
                                                               values[1], values[2])
               .value;
  }
  const auto size = static_cast<double>(draws.size());
  for (const double level : {0.01, 0.2, 0.5, 0.8, 0.99}) {
    const double z = quantile(law, level);
    const double x = shift + scale * z;
    EXPECT_NEAR(log_density_at(distribution, x, values), std::log(pdf(law, z) / scale), 1e-11);
    const double chance = cdf(law, z);
    const auto below = std::ranges::count_if(draws, [&](double draw) { return draw <= x; });
    EXPECT_NEAR(static_cast<double>(below) / size, chance,
                4.5 * std::sqrt(chance * (1 - chance) / size) + 1e-12);
  }
}

TEST(Distributions, DerivedOnesMatchAnIndependentLibrary) {
  expect_law(Distribution::cauchy, {1, 2}, math::cauchy(1, 2));
  expect_law(Distribution::student_t, {3, -1, 2}, math::students_t(3), -1, 2);
  expect_law(Distribution::student_t, {1e6, 0, 1}, math::students_t(1e6));
  expect_law(Distribution::laplace, {1, 2}, math::laplace(1, 2));
  expect_law(Distribution::inverse_gamma, {3, 2}, math::inverse_gamma(3, 2));
  expect_law(Distribution::weibull, {0.7, 2}, math::weibull(0.7, 2));
  expect_law(Distribution::negative_binomial, {6, 2.5}, math::negative_binomial(2.5, 2.5 / 8.5));
  expect_law(Distribution::geometric, {4}, math::negative_binomial(1, 0.2));
}

TEST(Distributions, ASuggestionNeverChangesTheLaw) {
  EXPECT_THAT(suggest_distribution("inv_gamma"), HasSubstr("mean inverse_gamma(shape, scale)?"));
  EXPECT_THAT(suggest_distribution("nromal"), HasSubstr("mean normal("));
  EXPECT_THAT(suggest_distribution("log_normal"), HasSubstr("mean lognormal("));
  EXPECT_THAT(suggest_distribution("half_normal"), HasSubstr("bounds"));
  for (const char* other :
       {"igamma", "zeta", "beta_binomial", "skew_normal", "multinomial", "loggamma", ""}) {
    EXPECT_THAT(suggest_distribution(other), HasSubstr("the known ones")) << other;
  }
}

}  // namespace
}  // namespace tallywalk
