#include "host/kinds/mcmc/sampling/column_sums.hpp"

#include <algorithm>
#include <cmath>

#include "host/stats/groups.hpp"

namespace tallywalk {

using kernels::Grouped;

ColumnSums::ColumnSums(const SamplerCounts& counts, const Schedule& schedule, int k) {
  const std::uint64_t group_count = counts.layout().columns.groups();
  const auto chains = static_cast<double>(schedule.chains);
  const auto steps = static_cast<double>(schedule.steps);
  const double early = std::floor(steps / 2);
  for (std::uint32_t number = 0; number < std::min(group_count, schedule.chains); ++number) {
    const std::uint64_t size = (schedule.chains - number + group_count - 1) / group_count;
    const auto average = [&](Grouped what, double length) {
      return counts.sum(counts.layout().grouped(number, k, what)) / static_cast<double>(size) /
             length;
    };
    groups.push_back(
        {size, average(Grouped::first_sum, steps) + average(Grouped::second_sum, steps),
         average(Grouped::first_square, steps) + average(Grouped::second_square, steps),
         average(Grouped::second_sum, steps - early) - average(Grouped::first_sum, early),
         average(Grouped::second_square, steps - early) - average(Grouped::first_square, early)});
  }
  const GroupSpread means(groups, [](const Group& group) { return group.deviation; });
  mean = means.mean;
  for (Group& group : groups) {
    group.square += mean * (mean - 2 * group.deviation);
    group.square_drift -= 2 * mean * group.deviation_drift;
    group.deviation -= mean;
  }
  // std::max passes on a NaN in its first argument.
  variance =
      std::max(GroupSpread(groups, [](const Group& group) { return group.square; }).mean, 0.0);
  const double squares =
      std::max(counts.sum(counts.layout().mean_square(k)) - chains * mean * mean, 0.0);
  among_chains = squares / (chains - 1);
  between_groups = means.squares / (means.count - 1);
  within_groups = std::max(squares - means.squares, 0.0) / (chains - means.count);
  drift_square = counts.sum(counts.layout().drift_square(k)) / chains;
  if (!schedule.at_equilibrium && schedule.chains >= 2 * kernels::chain_groups) {
    const double within_chains =
        steps > 1 ? (variance - squares / chains) * steps / (steps - 1) : 0;
    nested_rhat =
        tallywalk::nested_rhat(between_groups * means.count / chains, within_groups, within_chains);
  }
}

}  // namespace tallywalk
