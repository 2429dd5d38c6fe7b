// Finite chains that exercise each path of their samplers.
#pragma once

#include <gmock/gmock.h>

#include <map>
#include <string>

#include "host/kinds/finite_chain/job.hpp"
#include "tests/support/chain_shapes.hpp"

namespace tallywalk {

inline std::map<std::string, FiniteChainStudy> varied_chains(std::uint64_t chains) {
  const ChainEnsemble usual{.chains = chains, .warmup = 13, .steps = 150, .seed = 7};
  ChainEnsemble proposing = usual;
  proposing.method = ChainMethod::propose;
  ChainEnsemble stationary = usual;
  stationary.initial = StationaryStart{};
  ChainEnsemble stopping = usual;
  stopping.stop_at = {3.0, 12.0};
  stopping.times = {0, 1, 2, 13, 90, 163};
  MarkovChain uneven = dense_chain(7);
  uneven.states.values = {-3, 0.5, 1, 10, 11, 400, 2};
  const std::string bumpy = "log(abs(theta - 30)) - theta/20 + sin(theta)";
  return {
      {"one register", {lazy_walk(), usual}},
      {"one state", {by_rows({{1}}), usual}},
      {"several registers, uneven states", {uneven, stationary}},
      {"dense on half words", {dense_chain(30), usual}},
      {"dense", {dense_chain(100), stationary}},
      {"band on half words", {on_integers(200, bumpy, Neighbours{2}), usual}},
      {"band", {on_integers(200, bumpy, Neighbours{20}), usual}},
      {"sparse on half words", {scattered_chain(900), usual}},
      {"sparse, past shared memory", {scattered_chain(9000), usual}},
      {"sparse", {scattered_chain(900, 70), usual}},
      {"proposing neighbours", {on_integers(200, bumpy, Neighbours{3}), proposing}},
      {"proposing any state", {on_integers(9000, "-theta/2000", AnyState{}), stationary}},
      {"stopped, with times", {dense_chain(40), stopping}},
      {"stopped proposals, with times", {on_integers(20, bumpy, Neighbours{2}), stopping}},
      {"a matrix of proposals", {on_integers(50, bumpy, dense_chain(50).matrix), usual}},
  };
}

inline FiniteChainSample sample_of(const FiniteChainStudy& study, int threads = 1) {
  return simulate(study.model, study.ensemble, {.backend = Backend::cpu, .threads = threads});
}

inline auto near(const std::vector<double>& expected, double error = 1e-14) {
  return testing::Pointwise(testing::DoubleNear(error), expected);
}

/// Returns the saved tally of some ranges of a study's chains, run one after the other.
inline Words tally_of_ranges(FiniteChainStudy study, const Device& device,
                             const std::vector<Range>& ranges) {
  study.ensemble.chains = std::uint64_t{1} << 33;
  const auto job = make_job(study, {});
  const auto worker = job->make_worker(device);
  for (const Range range : ranges) {
    worker->run(range);
  }
  Words words;
  worker->take()->save(words);
  return words;
}

inline void expect_same_counts(const FiniteChainSample& a, const FiniteChainSample& b) {
  EXPECT_EQ(a.counts, b.counts);
  EXPECT_EQ(a.after_warmup, b.after_warmup);
  EXPECT_EQ(a.final, b.final);
  EXPECT_EQ(a.at_times, b.at_times);
  EXPECT_EQ(a.mean_se, b.mean_se);
  EXPECT_EQ(a.acceptance_rate, b.acceptance_rate);
}

}  // namespace tallywalk
