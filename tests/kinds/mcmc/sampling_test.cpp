// The steps and their summaries. Means are tested at five standard errors.
#include <algorithm>
#include <atomic>
#include <numeric>

#include "host/kinds/kinds.hpp"
#include "host/schedule/job.hpp"
#include "kernels/lanes/exact_sum.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/samplers.hpp"

namespace tallywalk {
namespace {

Posterior sample(const auto& model, const Sampling& sampling) {
  return simulate(model, sampling, on_one_thread);
}

TEST(Metropolis, EveryKindOfProposalReachesTheTarget) {
  const ProposalFunction scaling = {1, [](auto& from, auto& noise, auto& to, auto log_ratio) {
                                      for (std::size_t chain = 0; chain < from.count; ++chain) {
                                        log_ratio[chain] = noise(0, chain);
                                        to(0, chain) = from(0, chain) * std::exp(noise(0, chain));
                                      }
                                    }};
  for (const RealProposal& proposal : std::vector<RealProposal>{
           Hamiltonian(), TunedStep(), StepScale{{3}}, StepCovariance{{{9}}}, scaling,
           DrawStatements{"x ~ lognormal(log(x), 0.8)"}, DrawStatements{"x ~ gamma(4, 4/x)"},
           DrawStatements{"x ~ exponential(0.3)"}, DrawStatements{"x ~ uniform(x/3, 3*x)"}}) {
    SCOPED_TRACE(proposal.index());
    expect_moments(sample(gamma_three(proposal), from({{"x", 1.0}})), 0, 3, 3);
  }
}

TEST(Metropolis, AcceptanceRateIsThatOfANormalStep) {
  // (2/pi) atan(2/s) for a standard normal target.
  const Metropolis model{{"x"}, "-x^2/2", StepScale{{2}}};
  EXPECT_NEAR(sample(model, from({{"x", 0.0}})).acceptance_rate, 0.5, 0.005);
}

TEST(Metropolis, ThePilotFindsAnyScaleFromFarAway) {
  for (const RealProposal& proposal : {RealProposal(), RealProposal(TunedStep())}) {
    for (const double unit : {1e-60, 1.0, 1e60}) {
      SCOPED_TRACE(unit);
      const Metropolis model{{"x", "y"},
                             "-((x/s - 5000)^2 + (y*s - 30*(x/s - 5000))^2)/2",
                             proposal,
                             {},
                             {{"s", unit}}};
      const Posterior found = sample(model, from({{"x", 0.0}, {"y", 0.0}}, 256, 0, 1000));
      expect_moments(found, 0, 5000 * unit, unit * unit);
      expect_moments(found, 1, 0, 901 / unit / unit);
      EXPECT_NEAR(found.acceptance_rate, proposal.index() == 0 ? 0.85 : 0.33, 0.1);
      EXPECT_EQ(found.convergence.reason, "");
    }
  }
}

TEST(Metropolis, FunctionSeesOnlyLiveChainsWithinBounds) {
  std::atomic<std::size_t> largest = 0;
  Metropolis model = gamma_three(StepScale{{3}});
  model.log_density = [&](const Points& points, std::span<double> log_density) {
    largest = std::max<std::size_t>(largest, points.count);
    for (std::size_t chain = 0; chain < points.count; ++chain) {
      log_density[chain] = 2 * std::log(points(0, chain)) - points(0, chain);
    }
  };
  expect_moments(simulate(model, from({{"x", 1.0}}, 7, 100, 30'000), {Backend::cpu, 2}), 0, 3, 3);
  // The pilot has 16 chains.
  EXPECT_LE(largest, 16);
}

TEST(Metropolis, FaultsNameThePointAndTheCure) {
  const auto run = [](const Metropolis& model, double start) {
    return [=] { sample(model, from({{"x", start}})); };
  };
  EXPECT_THAT(run({{"x"}, "sqrt(x) - x^2"}, 1), fails_with("NaN at x = -", "bounds"));
  EXPECT_THAT(run(gamma_three(StepScale{{1}}), 0), fails_with("initial point x = 0"));
  EXPECT_THAT(run(gamma_three(), -1), fails_with("initial point x = -1"));
  EXPECT_THAT(run({{"x"}, "0*x"}, 0), fails_with("no finite integral"));
  EXPECT_THAT(run({{"x"}, "-x^2", DrawStatements{"x ~ normal(0, x)"}}, 1),
              fails_with("proposal", "normal(mean = 0, sd = -"));
  EXPECT_THAT(run({{"x"}, "-x^2", DrawStatements{"x ~ norml(0, 1)"}}, 1), fails_with("normal"));
  EXPECT_THAT(run({{"x"}, "-x^2", StepCovariance{{{-1}}}}, 1), fails_with("positive definite"));
}

TEST(Gibbs, ConditionalsGiveTheJointLaw) {
  const Posterior found = sample(beta_binomial(), from({{"k", 0.0}, {"p", 0.5}}));
  expect_moments(found, 0, 16.0 / 3, 16.0 * 8 * 22 / (36 * 7));
  expect_moments(found, 1, 1.0 / 3, 8.0 / (36 * 7));
  EXPECT_NEAR(found.covariance[0][1], 16.0 * 8 / (36 * 7), 0.02);
  // The beta-binomial's cdf is 0.447 at 4 and 0.556 at 5.
  EXPECT_EQ(found.quantiles[2][0], 5);
}

TEST(Gibbs, UpdatesSeeTheNewestValues) {
  const Gibbs model{.updates = {"a ~ normal(b + 1, 0)", "b ~ normal(2*a, 0)"}};
  const Posterior found = sample(model, from({{"a", 0.0}, {"b", 0.0}}, 1, 1, 2));
  EXPECT_EQ(found.draws.values, (SquareMatrix{{3, 7}, {6, 14}}));
}

TEST(Gibbs, DiscreteUpdateDrawsInProportionToItsWeights) {
  // s is binomial(5, 1/3), and r is uniform on 0 to s.
  const Gibbs model{
      .updates = {"s ~ discrete(-0.5, 5, 1e4 - lgamma(s + 1) - lgamma(6 - s) - s*log(2))",
                  "r ~ discrete(0, s, 0)"}};
  const Posterior found = sample(model, from({{"s", 0.0}, {"r", 0.0}}, 256));
  expect_moments(found, 0, 5.0 / 3, 10.0 / 9);
  expect_moments(found, 1, 5.0 / 6, 10.0 / 36 + (10.0 / 9 + 25.0 / 9 + 10.0 / 3) / 12);
  EXPECT_EQ(found.quantiles[2][0], 2);
}

TEST(Gibbs, MetropolisUpdateTunesItselfWithinItsBounds) {
  const Gibbs model{
      .updates = {"y ~ normal(x*1e6, 1)", "x ~ metropolis(2*log(x) - x*1e6 - (y - x*1e6)^2/2)",
                  "m ~ metropolis(-((m - 1e4)/1e-3)^2/2)"},
      .bounds = {{"x", positive}}};
  const Posterior found = sample(model, {StartingPoint{{"x", 1e-5}, {"y", 0.0}, {"m", 0.0}}});
  expect_moments(found, 0, 3, 4);
  expect_moments(found, 1, 3e-6, 3e-12);
  expect_moments(found, 2, 1e4, 1e-6);
  EXPECT_EQ(found.convergence.reason, "");
}

TEST(Gibbs, BadUpdatesAreExplained) {
  const auto run = [](const Gibbs& model) { return [=] { sample(model, from({{"x", 1.0}})); }; };
  EXPECT_THAT(run({.updates = {"x ~ discrete(0, 3)"}}), fails_with("cannot be read", "LOG_WEIGHT"));
  EXPECT_THAT(run({.updates = {"x ~ discrete(3, 0, x)"}}), fails_with("no x from 3 to 0"));
  EXPECT_THAT(run({.updates = {"x ~ discrete(0, 1e9, x)"}}), fails_with("no x from 0"));
  EXPECT_THAT(run({.updates = {"x ~ discrete(-1, 3, sqrt(x))"}}), fails_with("NaN, at x = -1"));
  EXPECT_THAT(run({.updates = {"x ~ metropolis(sqrt(x) - x)"}}), fails_with("NaN", "bounds"));
  EXPECT_THAT(run({.updates = {"x ~ normal(0, 1)"}, .bounds = {{"x", positive}}}),
              fails_with("cannot keep to them"));
}

TEST(Gibbs, InvalidParameterIsNamed) {
  const Gibbs model{.updates = {"x ~ normal(0, 1)", "k ~ poisson(x)"}};
  EXPECT_THAT([&] { sample(model, from({{"x", 0.0}, {"k", 0.0}})); },
              fails_with("no finite k", "poisson(mean = -"));
}

Gibbs six_correlated() {
  Gibbs model{{"a", "b", "c", "d", "e", "f"}, {}, {1, 2, 3, 4, 5, 1e6}};
  model.covariance.resize(6);
  for (int k = 0; k < 36; ++k) {
    model.covariance[k / 6].push_back(std::pow(0.7, std::abs(k / 6 - k % 6)));
  }
  return model;
}

TEST(Summaries, EqualThoseOfTheDraws) {
  constexpr int chains = 70;
  constexpr int steps = 101;
  const Posterior found =
      sample(six_correlated(), {AtEquilibrium(), chains, 3, steps, 1, /*keep=*/chains});
  const auto product = [&](int j, int k, int lag) {
    double total = 0;
    for (int t = 0; t < chains * steps; ++t) {
      total += t % steps < lag ? 0
                               : (found.draws.values[j][t] - found.mean[j]) *
                                     (found.draws.values[k][t - lag] - found.mean[k]);
    }
    return total / (chains * (steps - lag));
  };
  for (int k = 0; k < 6; ++k) {
    std::vector<double> draws = found.draws.values[k];
    EXPECT_NEAR(found.mean[k], std::reduce(draws.begin(), draws.end()) / draws.size(), 1e-7);
    for (int j = 0; j < 6; ++j) {
      EXPECT_NEAR(found.covariance[j][k], product(j, k, 0) * draws.size() / (draws.size() - 1),
                  1e-9);
    }
    for (int lag = 0; lag <= max_lag; ++lag) {
      EXPECT_NEAR(found.autocorrelation[k][lag], product(k, k, lag) / product(k, k, 0), 1e-9);
    }
    std::ranges::sort(draws);
    EXPECT_NEAR(found.quantiles[1][k], draws[draws.size() / 4], 0.02);
    const auto& [edges, counts] = found.histograms[k];
    const std::size_t bin = counts.size() / 3;
    EXPECT_EQ(std::reduce(counts.begin(), counts.begin() + bin),
              std::ranges::lower_bound(draws, edges[bin]) - draws.begin());
  }
}

TEST(Summaries, QuantilesFollowLawsThatSpanDecades) {
  const Gibbs model{
      .updates = {"x ~ lognormal(0, 10)", "g ~ gamma(0.02, 1)", "p ~ beta(0.2, 0.2)"}};
  const Posterior found = sample(model, from({{"x", 1.0}, {"g", 1.0}, {"p", 0.5}}));
  EXPECT_NEAR(std::log(found.quantiles[0][0]), -19.6, 0.25);
  EXPECT_NEAR(std::log(found.quantiles[4][0]), 19.6, 0.25);
  // Near 0 the cdfs are x^a / Gamma(1 + a) and p^a / (a B(a, a)).
  EXPECT_NEAR(std::log(found.quantiles[0][1]), (std::log(0.025) + std::lgamma(1.02)) / 0.02, 3);
  const double near_end = (std::log(0.005) + 2 * std::lgamma(0.2) - std::lgamma(0.4)) / 0.2;
  EXPECT_NEAR(std::log(found.quantiles[0][2]), near_end, 0.3);
  EXPECT_NEAR(std::log(1 - found.quantiles[4][2]), near_end, 0.3);
  const auto& [edges, counts] = found.histograms[2];
  EXPECT_TRUE(edges.front() >= 0 && edges.back() <= 1 && std::ranges::is_sorted(edges));
  EXPECT_LE(counts.size(), 256);
  EXPECT_EQ(std::reduce(counts.begin(), counts.end()), 1024 * 300);
}

TEST(Summaries, CorrelationsOfManyChainsComeFromTheFirst) {
  const Posterior found = sample(six_correlated(), {AtEquilibrium(), 5000, 0, 50});
  for (int k = 0; k < 6; ++k) {
    EXPECT_NEAR(found.covariance[0][k], std::pow(0.7, k), 0.03);
  }
  EXPECT_EQ(compare(found, solve(six_correlated())).status, Verdict::Status::agrees);
}

TEST(Summaries, LongChainsAreThinnedButCountedWhole) {
  const Posterior found = sample(gamma_three(), from({{"x", 1.0}}, 2, 100, 100'000));
  EXPECT_EQ(found.draws.length, 25'000);
  const auto& counts = found.histograms[0].counts;
  EXPECT_EQ(std::reduce(counts.begin(), counts.end()), 200'000);
}

TEST(Reproducibility, RangesSaveAndMergeToTheSameBits) {
  const Sampling sampling = from({{"x", "uniform(1, 2)"}}, 2100, 20, 71);
  const MetropolisStudy study{gamma_three(), sampling};
  const auto job = make_job(Study(study));
  const auto total = job->make_tally();
  for (const Range range : {Range{2000, 2100}, {3, 4}, {0, 3}, {21, 2000}, {4, 21}}) {
    const auto worker = job->make_worker({});
    worker->run(range);
    Words words;
    worker->take()->save(words);
    WordReader reader(words);
    const auto part = job->make_tally();
    part->load(reader);
    total->merge(*part);
  }
  expect_identical(*std::get<SamplerResult>(job->finish(*total)).empirical,
                   simulate(study.model, sampling, {Backend::cpu, 3}));
}

TEST(Reproducibility, ChainsAreNumberedUpToTheirLimit) {
  constexpr std::uint64_t limit = std::uint64_t{1} << 31;
  const Gibbs model{.updates = {"x ~ normal(0, 1)"}};
  EXPECT_THAT([&] { sample(model, from({{"x", 0.0}}, limit + 1)); }, fails_with("chains is"));
  const auto job = make_job(Study(GibbsStudy{model, from({{"x", 0.0}}, limit, 0, 10)}));
  const auto words_of = [&](std::initializer_list<Range> ranges) {
    const auto worker = job->make_worker({});
    for (const Range range : ranges) {
      worker->run(range);
    }
    Words words;
    worker->take()->save(words);
    return words;
  };
  const Words last = words_of({{limit - 70, limit}});
  EXPECT_EQ(last, words_of({{limit - 70, limit - 1}, {limit - 1, limit}}));
  EXPECT_NE(last, words_of({{limit / 2 - 70, limit / 2}}));
}

TEST(Reproducibility, InstructionSetsGiveTheSameBits) {
  const Metropolis robust{{"a", "b"}, "-sum(abs(v - a - b*u))", {}, {}, {}, line_data(70)};
  const auto check = [](const auto& model, const Sampling& sampling) {
    const Posterior best = sample(model, sampling);
    on_every_instruction_set([&] { expect_identical(sample(model, sampling), best); });
  };
  check(robust, from({{"a", 0.0}, {"b", 0.0}}, 75, 20, 40));
  check(beta_binomial(), from({{"k", 0.0}, {"p", 0.5}}, 75, 20, 40));
  check(six_correlated(), {AtEquilibrium(), 75, 0, 40});
}

// The first of 70 chains take plain steps, and 1 or 2 chains prefetch wherever there are vectors.
TEST(Reproducibility, FewChainsTakeTheStepsThatTheyDoAmongMany) {
  const Metropolis bounded{
      {"x", "y"}, "log(x) - x - (y - x)^2", StepScale{{1.5}}, {{"x", positive}}};
  Metropolis tuned = bounded;
  tuned.proposal = TunedStep();
  for (const Metropolis& model : {bounded, tuned}) {
    Sampling sampling = from({{"x", 1.0}, {"y", 0.0}}, 70, 31, 400);
    sampling.keep = 2;
    const Posterior many = sample(model, sampling);
    sampling.chains = 2;
    const Posterior few = sample(model, sampling);
    EXPECT_EQ(few.draws.values, many.draws.values);
    on_every_instruction_set([&] { expect_identical(sample(model, sampling), few); });
  }
  EXPECT_THAT(
      [] {
        sample(Metropolis{{"x"}, "sqrt(x) - x^2", StepScale{{1}}}, from({{"x", 1.0}}, 1, 0, 99));
      },
      fails_with("NaN at x = -", "bounds"));
}

TEST(ExactSum, CancelsWhateverTheOrder) {
  std::array<double, 6> terms = {-1e40, -3.5, 0x1p-100, 3.5, 1e-3, 1e40};
  do {
    std::array<kernels::u64, kernels::exact_sum_words> sum = {};
    const auto add = [](kernels::u64* word, kernels::u64 amount) { *word += amount; };
    for (const double term : terms) {
      kernels::add_exactly(sum.data(), term, add);
    }
    kernels::add_exactly(sum.data(), -1e-3, add);
    ASSERT_EQ(kernels::exact_sum_value(sum.data()), 0x1p-100);
    kernels::add_exactly(sum.data(), 1e300, add);
    ASSERT_TRUE(std::isnan(kernels::exact_sum_value(sum.data())));
  } while (std::ranges::next_permutation(terms).found);
}

}  // namespace
}  // namespace tallywalk
