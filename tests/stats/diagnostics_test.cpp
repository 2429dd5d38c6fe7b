#include "tallywalk/diagnostics.hpp"

#include <cmath>
#include <random>

#include "tests/support/errors.hpp"

namespace tallywalk {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

/// x_t = phi x_(t-1) + u_t for uniform u_t. Chain c is moved by c*shift.
struct Series {
  std::size_t chains;
  std::size_t length;
  double phi;
  double shift = 0;
  bool rounded = false;

  Draws draws() const {
    std::minstd_rand source(12345);
    Draws result{{"x"}, chains, length, {{}}};
    for (std::size_t chain = 0; chain < chains; ++chain) {
      double x = 0;
      for (std::size_t t = 0; t < length; ++t) {
        x = phi * x + (static_cast<double>(source()) / 2147483647 - 0.5);
        result.values[0].push_back(rounded ? std::floor(2 * x) : x + shift * chain);
      }
    }
    return result;
  }
};

void expect_statistics(const Diagnostics& found, std::array<double, 4> expected) {
  EXPECT_NEAR(found.rhat[0] / expected[0], 1, 1e-9);
  EXPECT_NEAR(found.ess_bulk[0] / expected[1], 1, 1e-9);
  EXPECT_NEAR(found.ess_tail[0] / expected[2], 1, 1e-9);
  EXPECT_NEAR(found.mcse_mean[0] / expected[3], 1, 1e-9);
}

// The values are those of ArviZ 0.23.4 on the same draws.
TEST(Diagnostics, EqualArviZ) {
  const std::pair<Series, std::array<double, 4>> cases[] = {
      {{4, 1000, 0.9}, {1.01137214682, 255.982542978, 459.137774363, 0.0413123436592}},
      {{3, 501, -0.6}, {1.00029663325, 4764.13688858, 1110.38966889, 0.00545792183103}},
      {{4, 300, 0.5, 0.4}, {1.73033232676, 6.34966536379, 38.1777549777, 0.224609830541}},
      {{5, 201, 0.7, 0, true}, {1.02016069131, 216.081705955, 307.872968652, 0.0572040922095}},
      {{2, 6000, 0.995}, {1.04082068530, 49.2968037466, 120.286480552, 0.361669509931}},
      {{3, 4, 0}, {1.01104364257, 12.9501749526, 12.9501749526, 0.0688728493115}},
      {{3, 11, 0.3}, {1.56320333889, 10.9474163361, 22.5563909774, 0.112047031693}}};
  for (const auto& [series, expected] : cases) {
    SCOPED_TRACE(series.length);
    expect_statistics(diagnose(series.draws()), expected);
  }
}

TEST(Diagnostics, DoNotDependOnScale) {
  const Draws draws = Series{4, 200, 0.8}.draws();
  const Diagnostics plain = diagnose(draws);
  for (const double scale : {0x1p-800, 0x1p800}) {
    Draws scaled = draws;
    for (double& x : scaled.values[0]) {
      x *= scale;
    }
    expect_statistics(diagnose(scaled), {plain.rhat[0], plain.ess_bulk[0], plain.ess_tail[0],
                                         plain.mcse_mean[0] * scale});
  }
}

TEST(Diagnostics, ConstantVariableIsUndefinedAndSparesTheOthers) {
  Draws draws = Series{4, 100, 0.5}.draws();
  draws.variables.emplace_back("still");
  draws.values.emplace_back(400, 2.5);
  const Diagnostics found = diagnose(draws);
  EXPECT_THAT(found.ess_bulk, ElementsAre(testing::Gt(50), IsNan()));
  EXPECT_THAT(found.notes, ElementsAre(HasSubstr("still is constant")));
}

TEST(Diagnostics, OneStuckChainAmongOthersRaisesRhat) {
  Draws draws = Series{4, 100, 0.5}.draws();
  std::fill_n(draws.values[0].begin(), 100, 3.0);
  EXPECT_GT(diagnose(draws).rhat[0], 1.3);
}

TEST(Diagnostics, NestedRhatFollowsItsDefinition) {
  // Chain means 1, 3, 6, 10 and variances 2: B = var(2, 8) = 18, and W = (2 + 8)/2 + 2.
  const Draws draws{{"x"}, 4, 2, {{0, 2, 2, 4, 5, 7, 9, 11}}};
  EXPECT_DOUBLE_EQ(diagnose(draws, 2).nested_rhat[0], std::sqrt(1 + 18.0 / 7));
  EXPECT_THAT([&] { diagnose(draws, 3); }, fails_with("superchains"));
}

}  // namespace
}  // namespace tallywalk
