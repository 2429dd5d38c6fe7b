// What counts as evidence of convergence, and what a failure says.
#include <regex>

#include "tests/support/errors.hpp"
#include "tests/support/program.hpp"
#include "tests/support/samplers.hpp"

namespace tallywalk {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using Status = Convergence::Status;

Convergence convergence(const auto& model, const Sampling& sampling) {
  return simulate(model, sampling, on_one_thread).convergence;
}

const Metropolis slow_walk{{"x"}, "-x^2/2", StepScale{{0.4}}};
const StartingPoint spread_out = {{"x", "uniform(-3, 3)"}};

TEST(Convergence, PassesLongEnoughChainsAtAnyNumber) {
  for (const auto& [chains, steps] :
       {std::pair(2500, 2500), {40, 4000}, {4, 30'000}, {1, 120'000}}) {
    const Convergence found = convergence(slow_walk, from(spread_out, chains, 600, steps));
    EXPECT_EQ(found.status, Status::plausible) << chains << ": " << found.reason;
  }
}

TEST(Convergence, AShortRunFailsAndSaysHowLongItShouldBe) {
  for (const auto& [chains, steps] : {std::pair(1024, 300), {4, 3000}, {1, 3000}}) {
    const Convergence found = convergence(slow_walk, from(spread_out, chains, 600, steps));
    std::smatch advice;
    ASSERT_TRUE(std::regex_search(found.reason, advice, std::regex("set steps = ([0-9]+)")))
        << chains << ": " << found.reason;
    EXPECT_EQ(convergence(slow_walk, from(spread_out, chains, 600, std::stoi(advice[1]))).reason,
              "");
  }
  EXPECT_THAT(convergence(slow_walk, from(spread_out, 1024, 600, 1)).reason, HasSubstr("one step"));
}

TEST(Convergence, FailsSeparatePeaks) {
  const Metropolis peaks{{"x"}, "-min((x - 20)^2, (x + 20)^2)/2", StepScale{{1}}};
  for (const std::uint64_t chains : {8, 1024}) {
    for (const char* start : {"uniform(-25, 25)", "0"}) {
      EXPECT_THAT(convergence(peaks, from({{"x", start}}, chains)).reason, HasSubstr("peaks"));
    }
  }
}

TEST(Convergence, ThePilotFindsAPeakThatTheStartMisses) {
  const Metropolis peaks{{"x"}, "log(exp(-50*(x - 3)^2) + 15*exp(-5000*(x + 3)^2))"};
  for (const std::uint64_t chains : {1, 128}) {
    EXPECT_THAT(convergence(peaks, from({{"x", 3.0}}, chains, 100, 5000)).reason,
                HasSubstr("peaks"));
  }
}

TEST(Convergence, AGivenProposalFailsIfItMissesAPeakThatIsAsHigh) {
  const Metropolis peaks{{"x"}, "-min((x - 5)^2, (x + 5)^2)*8", StepScale{{0.5}}};
  EXPECT_THAT(convergence(peaks, from({{"x", 5.0}})).reason, HasSubstr("as high at x = -"));
}

TEST(Convergence, AGivenProposalFailsIfItMissesALowPeakThatMatters) {
  // The second peak is a sixtieth as high, and makes the sd ten times larger.
  const std::string low_peak = "log(exp(-8*(x - 5)^2) + w*exp(-(x + 5)^2/2))";
  for (const RealProposal& proposal :
       {RealProposal(StepScale{{0.5}}), RealProposal(DrawStatements{"x ~ normal(x, 0.5)"})}) {
    const auto with_height = [&](double height) {
      return convergence(Metropolis{{"x"}, low_peak, proposal, {}, {{"w", height}}},
                         from({{"x", 5.0}}, 128, 200, 1000));
    };
    EXPECT_THAT(with_height(1 / 60.0).reason, HasSubstr("has mass near x = -"));
    EXPECT_EQ(with_height(1e-9).status, Status::plausible);
  }
}

TEST(Convergence, FailsAShortWarmUp) {
  EXPECT_THAT(convergence(slow_walk, from(spread_out, 4096, 10, 100)).reason,
              HasSubstr("nested R-hat"));
  EXPECT_THAT(convergence(slow_walk, from({{"x", 2.0}}, 4096, 20, 100)).reason,
              HasSubstr("drifts between the halves of the run; set warmup = 240"));
  EXPECT_THAT(convergence(slow_walk, from({{"x", 0.0}}, 4096, 0, 100)).reason, HasSubstr("spread"));
}

TEST(Convergence, FailsAnSdThatHeavyTailsLeaveUncertain) {
  EXPECT_THAT(convergence(Gibbs{.updates = {"x ~ cauchy(0, 1)"}}, from({{"x", 0.0}})).status,
              Status::failed);
  EXPECT_THAT(convergence(Metropolis{{"x"}, "-log1p(x^2)"}, from({}, 64, 100, 500)).status,
              Status::failed);
}

TEST(Convergence, FailsAPowerTailThatTheDrawsUnderstate) {
  // Student's t with 2.5 degrees of freedom has an sd of 2.24, and chains tend to find under 2.
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    EXPECT_EQ(convergence(Metropolis{{"x"}, "-1.75*log(1 + x^2/2.5)"}, {.seed = seed}).status,
              Status::failed);
  }
}

TEST(Convergence, FailsAPowerTailOfAFunctionOrOfADefinition) {
  Metropolis function{.variables = {"x"}};
  function.log_density = [](const Points& points, std::span<double> values) {
    for (std::size_t chain = 0; chain < points.count; ++chain) {
      values[chain] = -1.75 * std::log1p(points(0, chain) * points(0, chain) / 2.5);
    }
  };
  // Both definitions exceed y with a chance that falls as y^-2.5, though x itself has light tails.
  const Metropolis reciprocal{.priors = {"x ~ gamma(2.5, 1)"}, .define = {"y = 1/x"}};
  const Metropolis exponential{.priors = {"x ~ laplace(0, 0.4)"}, .define = {"y = exp(x)"}};
  // This one has the power 3.5/1.3, which its draws alone overstate under the seeds 2 and 3.
  const Metropolis power{.priors = {"x ~ student_t(3.5, 0, 1)"}, .define = {"y = x*abs(x)^0.3"}};
  for (const Metropolis& model : {function, reciprocal, exponential, power}) {
    for (std::uint64_t seed = 0; seed < 6; ++seed) {
      EXPECT_EQ(convergence(model, {.seed = seed}).status, Status::failed) << seed;
    }
  }
  const Metropolis lighter{.priors = {"x ~ gamma(8, 1)"}, .define = {"y = 1/x"}};
  EXPECT_EQ(convergence(lighter, {}).status, Status::plausible);
}

TEST(Convergence, FailsAPowerTailAlongSeveralVariablesTogether) {
  // Each marginal of a multivariate t has its degrees of freedom, though its axes fall faster.
  const auto student = [](const char* df) {
    return Metropolis{{"x", "y", "z"}, std::string("-(") + df + " + 3)/2*log1p(x^2 + y^2 + z^2)"};
  };
  const Metropolis ridge{{"x", "y"}, "-1.75*log1p((x + y)^2/2.5) - (x - y)^2/2"};
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    for (const Metropolis& model : {student("2.5"), ridge}) {
      EXPECT_EQ(convergence(model, {.seed = seed}).status, Status::failed) << seed;
    }
    EXPECT_EQ(convergence(student("6"), {.seed = seed}).status, Status::plausible) << seed;
  }
}

TEST(Convergence, NamesAnImproperTarget) {
  const auto complaint = [](const Metropolis& model) {
    try {
      return convergence(model, from({}, 16, 10, 100)).reason;
    } catch (const InputError& error) {
      return error.message();
    }
  };
  for (const RealProposal& proposal : {RealProposal(), RealProposal(TunedStep())}) {
    for (const Metropolis& model : {Metropolis{{"a", "b"}, "-(a + b)^2/2", proposal},
                                    {{"a"}, "-log1p(exp(-a))", proposal},
                                    {{"a", "b"}, "a - b^2", proposal},
                                    {{"s"}, "-log(s) - s", proposal, {{"s", positive}}},
                                    {{"s"}, "-1/s", proposal, {{"s", positive}}}}) {
      EXPECT_THAT(complaint(model), HasSubstr("improper")) << std::get<0>(model.log_density);
    }
  }
}

TEST(Convergence, FailsADensityThatOverflowCutsOff) {
  const Metropolis model{{"x"}, "-(x/1000)^2/2 + sin(exp(x))*0"};
  EXPECT_THAT(convergence(model, from({{"x", 0.0}}, 64)).reason, HasSubstr("overflows"));
}

TEST(Convergence, AutomaticWarmUpOutlastsAFarStart) {
  const Gibbs model{.updates = {"x ~ normal(0.99*x, sqrt(1 - 0.99^2))", "k ~ poisson(abs(x))"}};
  const Posterior found =
      simulate(model, {.initial = StartingPoint{{"x", 1e6}, {"k", 0.0}}}, on_one_thread);
  EXPECT_GT(found.warmup, 2000);
  expect_moments(found, 0, 0, 1);
  EXPECT_EQ(found.convergence.reason, "");
}

TEST(MomentVerdict, IsUncheckedWithoutThePowerToSeeATenthOfAnSd) {
  const Metropolis model{{"x"}, "-x^2/2", StepScale{{2.4}}};
  const TargetMoments exact = solve(model);
  const auto verdict = [&](const Sampling& sampling) {
    return compare(simulate(model, sampling, on_one_thread), exact);
  };
  EXPECT_EQ(verdict(from({{"x", 0.0}})).status, Verdict::Status::agrees);
  EXPECT_THAT(verdict(from({{"x", 0.0}}, 16, 100, 50)).reason, HasSubstr("cannot rule out"));
  // A few groups of stragglers make the variance far too large, and its standard error too.
  EXPECT_NE(verdict(from({{"x", "lognormal(0, 3)"}})).status, Verdict::Status::agrees);
}

using UnconvergedRuns = ProgramTest;

TEST_F(UnconvergedRuns, ExitWithThreeOnlyIfTallywalkChoseTheMoves) {
  write("study.toml",
        "kind = 'metropolis'\nvariables = ['x']\nlog_density = '-a*x^2'\nsteps = 10\n"
        "reference = false\nparameters = { a = 1 }\n");
  const Ended own = shell("tallywalk run study.toml");
  EXPECT_EQ(own.status, 3);
  EXPECT_THAT(own.out, StartsWith("Do not use these numbers"));
  EXPECT_EQ(shell("tallywalk run study.toml --set 'proposal={scale=1}'").status, 0);
  EXPECT_EQ(shell("tallywalk run study.toml --set 'sweep={a=[1,2]}'").status, 3);
  EXPECT_EQ(shell("tallywalk run study.toml --set steps=200").status, 0);
}

}  // namespace
}  // namespace tallywalk
