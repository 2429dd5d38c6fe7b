// The table of bounds, read as the thinning step reads it.
#include "host/kinds/birth_death/sampling/rate_bounds.hpp"

#include <random>

#include "kernels/birth_death/step/one_lane.hpp"
#include "tests/support/batch_ensembles.hpp"

namespace tallywalk {
namespace {

TEST(RateBounds, HoldTheRatesAtEveryStateAndTime) {
  std::mt19937_64 random(3);
  for (const auto& [name, study] : timed_ensembles(1)) {
    const double horizon = study.ensemble.times.back();
    const Process process(study.model);
    const auto table = RateBounds(process, {40, 40}, {horizon}).covering(300);
    const kernels::BoundsView view = table->view();
    for (int trial = 0; trial < 3000; ++trial) {
      const auto n = static_cast<std::int64_t>(32 + random() % 270);
      const double t = std::uniform_real_distribution(0.0, horizon)(random);
      const int cell = kernels::one_lane::cell_of(kernels::Lane<double>(n)).value;
      int piece = view.first_pieces[cell / kernels::band_cells];
      while (view.ends[piece] <= t) {
        ++piece;
      }
      const auto* bounds =
          view.bounds + 2 * (piece * kernels::band_cells + cell % kernels::band_cells);
      const Rates rates = process.rates(n, t);
      const auto holds = [&](kernels::FloatPair pair, double rate) {
        return pair.first <= rate * horizon && rate * horizon <= pair.second;
      };
      ASSERT_TRUE(rates.valid() ? holds(bounds[0], rates.birth) && holds(bounds[1], rates.death)
                                : bounds[0].first < 0)
          << name << " at n = " << n << ", t = " << t;
    }
  }
}

TEST(RateBounds, ATimetableTakesAboutTwoPiecesARow) {
  const auto study = with_timetable(
      1000, by_events("100*sum(rate*(t >= from)*(t < from + 1))", "0", 0, {1000}, 1));
  const Process process(study.model);
  const int pieces = RateBounds(process, {0, 0}, {1000}).covering(0)->view().pieces;
  EXPECT_GE(pieces, 1000);
  EXPECT_LE(pieces, 2100);
}

}  // namespace
}  // namespace tallywalk
