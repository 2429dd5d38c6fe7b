// The exact references against closed forms, and against each other.
#include "host/kinds/reactions/reference/exact.hpp"
#include "tests/kinds/reactions/support.hpp"

namespace tallywalk {
namespace {

double distance_from(const ExactQuantity& quantity, const std::function<double(double)>& mass) {
  double distance = 0;
  for (int k = 0; k < 2000; ++k) {
    distance += std::abs(quantity.distribution.at(k) - mass(k));
  }
  return distance;
}

TEST(ForwardEquation, FindsAnUnboundedLawWithinItsBound) {
  const ReactionExact exact = solve(network_of({"-> A @ 300", "A -> @ A"}), {.times = {0.5, 3}});
  EXPECT_EQ(exact.method, "forward-equation");
  EXPECT_LT(exact.error_bound, 1e-10);
  EXPECT_LT(distance_from(at_end(exact, "A"),
                          [](double k) { return poisson_mass(k, 300 * (1 - std::exp(-3))); }),
            exact.error_bound + 1e-12);
}

TEST(ForwardEquation, TakesJumpsOfRandomSize) {
  const ReactionExact exact =
      solve(network_of({"-> geometric(1) P @ 2", "P -> @ P"}), {.times = {30}});
  EXPECT_LT(
      distance_from(at_end(exact, "P"), [](double k) { return negative_binomial_mass(k, 2, 2); }),
      1e-10);
}

TEST(ForwardEquation, TakesTriggersAndStepsInTime) {
  ReactionNetwork network = network_of({"-> A @ 3*(t > 2)", "B -> @ B"});
  network.triggers = {Trigger::parse("t >= 1: B = 50")};
  network.define = {{"scaled", "B*t/2"}};
  const ReactionExact exact = solve(network, {.times = {3}});
  EXPECT_LT(distance_from(at_end(exact, "A"), [](double k) { return poisson_mass(k, 3); }), 1e-10);
  EXPECT_NEAR(at_end(exact, "scaled").mean, 75 * std::exp(-2), 1e-9);
}

// One of three is infected. The next event is an infection with probability 2/3, and after that
// 1/2.
TEST(ForwardEquation, GivesTheOutcomesOfASmallOutbreak) {
  const ReactionExact exact =
      solve(ReactionNetwork::named("sir", {{"N", 3}, {"beta", 3}, {"gamma", 1}}),
            {.times = {60},
             .outcomes = {{"peak", "highest(I)"},
                          {"two", "first(I == 2)"},
                          {"cases", "count(infection)"},
                          {"size", "last(R)"}}});
  ASSERT_EQ(exact.outcomes.size(), 4U);
  EXPECT_NEAR(exact.outcomes[0].distribution.at(3), 1.0 / 3, 1e-10);
  EXPECT_NEAR(*exact.outcomes[1].share, 2.0 / 3, 1e-10);
  EXPECT_NEAR(exact.outcomes[2].distribution.at(1), 2.0 / 3 / 4, 1e-10);
  EXPECT_NEAR(exact.outcomes[3].mean, 1 + exact.outcomes[2].mean, 1e-9);
}

TEST(ForwardEquation, RefusesWhatItCannotSolve) {
  const auto solved = [](std::initializer_list<std::string> lines) {
    return [network = network_of(lines)] { solve(network, {.times = {10}}); };
  };
  EXPECT_THAT(solved({"-> A @ 1 + A^2"}), fails_with<RunError>("too many states"));
  EXPECT_THAT(solved({"-> A @ 2.5 - A"}), fails_with<RunError>("negative"));
  EXPECT_THAT(solved({"-> A @ 1/(1 + A*t)"}), fails_with<RunError>("smoothly"));
}

TEST(Moments, MatchTheForwardEquation) {
  ReactionNetwork network = network_of({"Off -> On @ Off", "On -> Off @ 2*On*(t < 1)",
                                        "On -> On + poisson(1.5) M + Off @ 0.3*On", "M -> @ M"});
  network.initial = {{"Off", 1}};
  network.define = {{"mixed", "2*M - On + 1"}, {"curved", "M^2"}};
  const ReactionModel model(network, {.times = {0.5, 1.2}});
  const ReactionExact forward = solve_forward_equation(model, 1e10);
  const ReactionExact moments = *solve_moments(model, 1e10);
  for (const char* name : {"Off", "On", "M", "mixed"}) {
    EXPECT_NEAR(at_end(moments, name).mean, at_end(forward, name).mean, 1e-9) << name;
    EXPECT_NEAR(at_end(moments, name).variance, at_end(forward, name).variance, 1e-7) << name;
  }
  EXPECT_TRUE(std::isnan(at_end(moments, "curved").mean));
}

TEST(Moments, KeepTheirDigitsForHugePopulations) {
  ReactionNetwork network = network_of({"A -> B @ 0.25*A"});
  network.initial = {{"A", 1'000'000'000'000}};
  const ReactionExact exact = solve(network, {.times = {8}});
  const double p = std::exp(-2);
  EXPECT_EQ(exact.method, "moments");
  EXPECT_NEAR(at_end(exact, "A").mean, 1e12 * p, 0.01);
  EXPECT_NEAR(at_end(exact, "B").variance, 1e12 * p * (1 - p), 0.1);
}

TEST(Moments, FollowRatesThatChangeSmoothly) {
  ReactionNetwork network =
      network_of({"A -> @ A*(1 + sin(3*t))", "-> B @ 1e4*exp(-(1e3*(t - 1))^2)"});
  network.initial = {{"A", 1000}};
  const ReactionExact exact = solve(network, {.times = {2}});
  const double p = std::exp(-2 - (1 - std::cos(6)) / 3);
  EXPECT_NEAR(at_end(exact, "A").mean, 1000 * p, 1e-6);
  EXPECT_NEAR(at_end(exact, "A").variance, 1000 * p * (1 - p), 1e-6);
  EXPECT_NEAR(at_end(exact, "B").mean, 10 * std::tgamma(0.5), 1e-6);
  EXPECT_LT(exact.error_bound, 1e-6);
}

TEST(Moments, AreNotGivenWhereALackingReactantBendsARate) {
  for (const char* line :
       {"2 A -> @ A", "A + B -> @ A", "A -> @ 1 + A", "-> A @ A*B", "-> A @ 1 + B*B*t"}) {
    const ReactionModel model(network_of({line, "-> B @ 1"}), {.times = {1}});
    EXPECT_FALSE(solve_moments(model, 1e10)) << line;
  }
}

}  // namespace
}  // namespace tallywalk
