#include "tests/support/chains.hpp"
#include "tests/support/gpu.hpp"

namespace tallywalk {
namespace {

using GpuChains = GpuTest;

void expect_counts_of_the_cpu(const FiniteChainStudy& study) {
  expect_same_counts(simulate(study.model, study.ensemble, {.backend = Backend::cuda}),
                     simulate(study.model, study.ensemble, {.backend = Backend::cpu}));
}

TEST_F(GpuChains, GiveTheCountsOfTheCpu) {
  for (const auto& [name, study] : varied_chains(601)) {
    SCOPED_TRACE(name);
    expect_counts_of_the_cpu(study);
  }
}

TEST_F(GpuChains, GiveTheCountsOfTheCpuAcrossChainTwoToThe32) {
  constexpr std::uint64_t carry = std::uint64_t{1} << 32;
  for (const auto& [name, study] : varied_chains(1)) {
    EXPECT_EQ(tally_of_ranges(study, {.backend = Backend::cuda}, {{carry - 35, carry + 35}}),
              tally_of_ranges(study, {}, {{carry - 35, carry + 35}}))
        << name;
  }
}

TEST_F(GpuChains, ThreadsTakeManyShortChainsEach) {
  expect_counts_of_the_cpu({lazy_walk(), {.chains = 50'001, .steps = 3}});
}

// A chain that stays put fills the counters in registers fastest.
TEST_F(GpuChains, LongChainsSpanSeveralLaunches) {
  const MarkovChain sticky = by_rows({{0.999, 0.001}, {0.003, 0.997}});
  expect_counts_of_the_cpu({sticky, {.chains = 3, .warmup = 140'001, .steps = 200'003}});
}

}  // namespace
}  // namespace tallywalk
