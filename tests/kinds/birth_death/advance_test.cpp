#include <cmath>
#include <numeric>

#include "tallywalk/cell_step.hpp"
#include "tests/support/cells.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/instruction_sets.hpp"

namespace tallywalk {
namespace {

using Populations = std::vector<std::int64_t>;

Populations advanced(const BirthDeath& model, Populations populations, double duration,
                     const CellSettings& settings = {}, std::uint64_t step = 0) {
  advance(CellModel(model, {}, settings), populations, {}, FirstCell(0), {step, 0, duration});
  return populations;
}

double mean_of(const Populations& populations) {
  return std::accumulate(populations.begin(), populations.end(), 0.0) /
         static_cast<double>(populations.size());
}

// From 0, immigration and death give a Poisson law. Each bound is 4.5 standard errors.
TEST(Advance, EachCellFollowsItsOwnLawOverManySteps) {
  constexpr std::size_t each = 50'000;
  const std::vector<double> levels = {0.3, 4, 25};
  std::vector<double> arrivals(3 * each);
  for (std::size_t cell = 0; cell < 3 * each; ++cell) {
    arrivals[cell] = levels[cell % 3];
  }
  Populations populations(arrivals.size());
  const auto model = CellModel::named("immigration-death", {{"mu", 0.5}}, {"a"});
  for (int step = 0; step < 8; ++step) {
    advance(model, populations, {arrivals}, FirstCell(0),
            TimeStep(step, step / 4.0, (step + 1) / 4.0));
  }
  for (std::size_t level = 0; level < 3; ++level) {
    const double mean = levels[level] / 0.5 * -std::expm1(-0.5 * 2);
    double sum = 0;
    double squares = 0;
    for (std::size_t cell = level; cell < populations.size(); cell += 3) {
      sum += static_cast<double>(populations[cell]);
      squares += std::pow(static_cast<double>(populations[cell]) - mean, 2);
    }
    EXPECT_NEAR(sum / each, mean, 4.5 * std::sqrt(mean / each));
    EXPECT_NEAR(squares / each, mean, 4.5 * std::sqrt((mean + 2 * mean * mean) / each));
  }
}

TEST(Advance, CountsItsEvents) {
  Populations populations(1000, 3);
  const auto events = advance(CellModel({"n"}), populations, {}, FirstCell(0), {0, 0, 2});
  EXPECT_EQ(events, std::reduce(populations.begin(), populations.end()) - 3000);
}

TEST(Advance, AnyDecompositionAndInstructionSetGivesTheSameCells) {
  const CellModel model = Patches::model("ricker");
  Patches whole(1500);
  const auto events = whole.advance_part(model, 0, 1500, near_a_carry);
  ASSERT_NE(whole.populations, Patches(1500).populations);
  on_every_instruction_set([&] {
    Patches split(1500);
    EXPECT_EQ(split.advance_part(model, 700, 1500, near_a_carry, 3) +
                  split.advance_part(model, 0, 1, near_a_carry) +
                  split.advance_part(model, 1, 1, near_a_carry) +
                  split.advance_part(model, 1, 700, near_a_carry, 2),
              events);
    EXPECT_EQ(split.populations, whole.populations);
  });
}

TEST(Advance, TheSingleStepGivesTheSameCells) {
  const Patches before(700);
  Patches after = before;
  after.advance_part(Patches::model(), 0, 700, near_a_carry);
  const CellStep step(5, 7, 0.75);
  for (std::size_t k = 0; k < 700; ++k) {
    const CellOutcome cell = step.advance(near_a_carry + k, before.populations[k], [&](double n) {
      return RatePair{before.lambda[k] * n * std::max(0.0, 1 - n / before.capacity[k]), 0.4 * n};
    });
    ASSERT_EQ(cell.status, CellStatus::done);
    ASSERT_EQ(cell.population, after.populations[k]);
  }
}

TEST(Advance, StepsAndSeedsHaveStreamsOfTheirOwn) {
  const Populations start(200, 0);
  const Populations first = advanced({"50"}, start, 1, {.seed = 1}, 0);
  EXPECT_NE(first, advanced({"50"}, start, 1, {.seed = 1}, 1));
  EXPECT_NE(first, advanced({"50"}, start, 1, {.seed = 1}, std::uint64_t{1} << 32));
  EXPECT_NE(first, advanced({"50"}, start, 1, {.seed = 0}, 1));
}

TEST(Advance, ListsAndFunctionsGiveWhatFormulasDo) {
  const Populations start(300, 1);
  const BirthDeath mixed = {std::vector<double>{3, 2, 1, 0},
                            [](std::int64_t n) { return 0.5 * static_cast<double>(n); }};
  EXPECT_EQ(advanced(mixed, start, 4), advanced({"3 - n", "0.5*n"}, start, 4));
}

TEST(Advance, NeitherTheUnitOfTimeNorAHugePopulationMatters) {
  const Populations small = advanced({"40", "30"}, Populations(100, 1000), 1);
  Populations huge =
      advanced({"40*2^200", "30*2^200"}, Populations(100, 7'000'000'001'000), 0x1p-200);
  for (std::int64_t& population : huge) {
    population -= 7'000'000'000'000;
  }
  EXPECT_EQ(huge, small);
}

TEST(Advance, RatesOfZeroHold) {
  EXPECT_EQ(mean_of(advanced({"0", "5"}, Populations(500, 3), 100)), 0);
  EXPECT_EQ(advanced({"n", "n"}, {0, 4}, 0), (Populations{0, 4}));
  // In double, some of these are just under 0 at their roots.
  for (int k = 2; k < 40; ++k) {
    const BirthDeath model = {"0.7*n - 0.7*n^2/K", "0", {{"K", k}}};
    EXPECT_EQ(mean_of(advanced(model, Populations(20, 1), 1000)), k);
  }
}

TEST(Advance, AFailingCellIsNamedAndKeepsItsPopulation) {
  std::vector<double> limit(500, 6);
  limit[321] = 5.5;
  Populations populations(500, 2);
  const CellModel model({"K - n"}, {"K"});
  EXPECT_THAT([&] { advance(model, populations, {limit}, FirstCell(1000), {9, 0, 100}); },
              fails_with("cell 1321 in time step 9", "birth is -0.5 at n = 6", "K = 5.5"));
  EXPECT_EQ(populations[321], 2);
  limit[321] = std::nan("");
  EXPECT_THAT([&] { advance(model, populations, {limit}, FirstCell(0), {9, 0, 100}); },
              fails_with("cell 321", "birth is undefined"));
  EXPECT_THAT([] { advanced({"1"}, {4, -2}, 1); }, fails_with("cell 1 ", "population is -2"));
  EXPECT_THAT([] { advanced({"n^2"}, {1}, 50, {.max_events = 1000}); },
              fails_with<RunError>("max_events = 1000"));
  EXPECT_THAT([] { advanced({"1e200"}, {1}, 1); }, fails_with<RunError>("past the limit"));
}

TEST(Advance, BadArgumentsAreRefused) {
  Populations populations(3);
  const CellModel model({"a"}, {"a"});
  EXPECT_THAT([] { CellModel({"n*t"}); }, fails_with("birth depends on t"));
  EXPECT_THAT([] { CellModel({"a"}, {"a", "a"}); }, fails_with("used twice"));
  EXPECT_THAT([&] { advance(model, populations, {}, FirstCell(0), {0, 0, 1}); },
              fails_with("the call gives 0"));
  EXPECT_THAT([&] { advance(model, populations, {std::vector(2, 1.0)}, FirstCell(0), {0, 0, 1}); },
              fails_with("a has 2 values for 3 cells"));
  EXPECT_THAT([&] { advance(model, populations, {1.0}, FirstCell(0), {0, 1, 0}); },
              fails_with("from 1 to 0"));
}

}  // namespace
}  // namespace tallywalk
