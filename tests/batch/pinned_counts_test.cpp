// The counts of every sampler at a fixed seed. A change to any of them needs a new version of that
// sampler, so that stored work is not mistaken for the new sampler's.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "host/batch/label.hpp"
#include "tallywalk/study_file.hpp"

namespace tallywalk {
namespace {

nlohmann::json empirical_of(const std::string& study, const std::string& method) {
  const Report report = StudyFile::parse(study + "\nseed = 7").run({.backend = Backend::cpu});
  EXPECT_EQ(report.outcome().run->method, method);
  return nlohmann::json::parse(report.json())["empirical"];
}

std::uint64_t population_checksum(const std::string& keys, const std::string& method) {
  const std::string study = "kind = 'birth-death'\ntrajectories = 1000\n" + keys;
  return checksum(empirical_of(study, method)["distribution"].dump());
}

std::uint64_t visits_checksum(const std::string& keys, const std::string& method) {
  const auto empirical = empirical_of(keys + "\nchains = 300\nwarmup = 7\nsteps = 100", method);
  return checksum(empirical["counts"].dump() + empirical["final"].dump());
}

/// Real-valued chains depend on the C library's last digits, so their mean is pinned instead.
double first_mean(const std::string& keys, const std::string& method) {
  return empirical_of(keys + "\nchains = 70\nwarmup = 50\nsteps = 100", method)["mean"][0];
}

TEST(PinnedCounts, Events) {
  const std::string ricker = "birth = '0.9*n*exp(-n/40)'\ndeath = '0.3*n'\n";
  EXPECT_EQ(population_checksum(ricker + "initial = { poisson = 3 }\ntimes = [1, 6]", "events"),
            0xBEE01762D8F519F5U);
  EXPECT_EQ(population_checksum("birth = 'n*(1 - n/50)'\ndeath = '0.3*n'\ntimes = [4]", "events"),
            0x269033469C3CF8D1U);
  EXPECT_EQ(population_checksum(ricker + "times = { from = 0, to = 1, count = 400 }", "events"),
            0x326C311622F51EFCU);
}

TEST(PinnedCounts, Direct) {
  EXPECT_EQ(
      population_checksum(
          "birth = 'n + 2'\ndeath = '0.9*n'\ninitial = 500\ntimes = [1, 2]\nmethod = 'direct'",
          "direct"),
      0xB9AD5ED329E452B5U);
}

TEST(PinnedCounts, Thinning) {
  EXPECT_EQ(population_checksum("birth = '5*(1 + sin(t))'\ndeath = 'n'\ntimes = [1, 6]", "events"),
            0x0B6A9C727249F1D4U);
}

TEST(PinnedCounts, Reactions) {
  const auto pinned = [](const std::string& keys, const std::string& method) {
    const std::string study = "kind = 'reactions'\ntrajectories = 1000\ntimes = [1, 6]\n" + keys;
    return checksum(empirical_of(study, method)["distribution"].dump());
  };
  EXPECT_EQ(pinned("model = 'telegraph'", "events"), 0xD5B0292D0347F311U);
  EXPECT_EQ(pinned("reactions = ['-> geometric(b) P @ 1 + t', 'P -> @ P^1.5']\n"
                   "uncertain = ['b ~ gamma(4, 2)']",
                   "thinning"),
            0x2A04EC2811DA0C8CU);
}

TEST(PinnedCounts, FiniteChains) {
  const std::string target =
      "kind = 'discrete-metropolis'\nstates = { from = 1, to = 90 }\n"
      "prior = '1/theta'\nproposal = { width = 3 }\n";
  EXPECT_EQ(visits_checksum("kind = 'markov-chain'\nmatrix = [[0.9, 0.1], [0.3, 0.7]]", "table"),
            0xE937C19D42D5CEC3U);
  EXPECT_EQ(visits_checksum(target + "method = 'table'", "table"), 0x7DCEAD2B5DC2B745U);
  EXPECT_EQ(visits_checksum(target + "method = 'propose'", "propose"), 0x6DB2A87587F04162U);
}

TEST(PinnedCounts, Metropolis) {
  const std::string target =
      "kind = 'metropolis'\nvariables = ['x']\nlog_density = '2*log(x) - x'\n"
      "bounds = { x = [0, inf] }\ninitial = { x = 1 }\n";
  EXPECT_NEAR(first_mean(target + "proposal = { scale = 2 }", "random-walk"), 3.0688272071897766,
              1e-9);
  EXPECT_NEAR(first_mean(target + "proposal = 'tuned'", "random-walk"), 3.0634861758845626, 1e-9);
  EXPECT_NEAR(first_mean(target, "hamiltonian"), 2.9878379223782714, 1e-9);
  EXPECT_NEAR(first_mean(target + "proposal = ['x ~ lognormal(log(x), 1)']", "metropolis-hastings"),
              3.0460627615687139, 1e-9);
}

TEST(PinnedCounts, Gibbs) {
  EXPECT_NEAR(first_mean("kind = 'gibbs'\ninitial = { x = 1, p = 0.5 }\n"
                         "updates = ['x ~ binomial(16, p)', 'p ~ beta(x + 2, 20 - x)']",
                         "systematic-scan"),
              5.2862857142857145, 1e-9);
}

TEST(PinnedCounts, Fit) {
  EXPECT_NEAR(first_mean("kind = 'fit'\nmodel = 'poisson'\npriors = ['lambda ~ uniform(0, 50)']\n"
                         "data = { time = [0, 1, 2], count = [0, 9, 21] }",
                         "metropolis-hastings"),
              10.99180848509314, 1e-9);
}

}  // namespace
}  // namespace tallywalk
