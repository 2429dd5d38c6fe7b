#include "host/kinds/birth_death/sampling/population_counts.hpp"

#include <boost/multiprecision/cpp_int.hpp>
#include <cmath>
#include <limits>

namespace tallywalk {

PopulationCounts::PopulationCounts(std::size_t times, std::vector<std::int64_t> ends)
    : columns_(times, Column{GrowingHistogram(max_law_entries(times))}), ends_(std::move(ends)) {}

void PopulationCounts::add(const kernels::BinnedPopulations& binned) {
  Column& column = columns_[binned.observation];
  // With its extremes, the histogram has bins at least as wide as these.
  column.histogram.add(binned.lowest, 0);
  column.histogram.add(binned.highest, 0);
  std::int64_t bin = binned.first_bin;
  for (const std::uint64_t count : binned.bins) {
    if (count > 0) {
      column.histogram.add(std::max(bin << binned.shift, binned.lowest), count);
      column.sums[total] += count;
    }
    ++bin;
  }
  const auto joined = [&](int low) {
    return binned.sums[low] + (static_cast<Uint128>(binned.sums[low + 1]) << 32);
  };
  column.sums[first_moment] += joined(kernels::PopulationSum::state);
  column.sums[square_low] += joined(kernels::PopulationSum::square_low);
  column.sums[square_high] += joined(kernels::PopulationSum::square_high);
  column.sums[at_zero] += binned.sums[kernels::PopulationSum::at_zero];
  for (std::size_t end = 0; end < ends_.size(); ++end) {
    column.sums[at_first_end + end] += binned.sums[kernels::PopulationSum::at_first_stop + end];
  }
}

void PopulationCounts::merge(const PopulationCounts& other) {
  for (std::size_t time = 0; time < columns_.size(); ++time) {
    Column& column = columns_[time];
    column.histogram.merge(other.columns_[time].histogram);
    std::ranges::transform(column.sums, other.columns_[time].sums, column.sums.begin(),
                           std::plus());
  }
}

void PopulationCounts::save(Words& words) const {
  for (const Column& column : columns_) {
    column.histogram.save(words);
    for (const Uint128 sum : column.sums) {
      words.push_back(static_cast<std::uint64_t>(sum));
      words.push_back(static_cast<std::uint64_t>(sum >> 64));
    }
  }
}

void PopulationCounts::load(WordReader& words) {
  for (Column& column : columns_) {
    column.histogram.load(words);
    for (Uint128& sum : column.sums) {
      const auto halves = words.take(2);
      sum = static_cast<Uint128>(halves[1]) << 64 | halves[0];
    }
  }
}

/// Returns (N sum x^2 - (sum x)^2) / (N (N - 1)), with the subtraction done in integers.
double PopulationCounts::variance(const Column& column) {
  using Huge = boost::multiprecision::uint256_t;
  const auto& sums = column.sums;
  const auto draws = static_cast<double>(sums[total]);
  if (draws < 2) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const Huge squares = (Huge(sums[square_high]) << 64) + sums[square_low];
  const Huge spread = squares * sums[total] - Huge(sums[first_moment]) * sums[first_moment];
  return spread.convert_to<double>() / (draws * (draws - 1));
}

BirthDeathSample PopulationCounts::sample(const std::vector<double>& times) const {
  BirthDeathSample sample;
  sample.times = times;
  sample.trajectories = static_cast<std::uint64_t>(columns_.front().sums[total]);
  for (const std::int64_t state : ends_) {
    sample.ends.push_back({state, {}});
  }
  const auto draws = static_cast<double>(sample.trajectories);
  for (const Column& column : columns_) {
    const auto share = [&](std::size_t sum) {
      return static_cast<double>(static_cast<long double>(column.sums[sum]) / sample.trajectories);
    };
    sample.mean.push_back(share(first_moment));
    sample.variance.push_back(variance(column));
    sample.mean_se.push_back(std::sqrt(sample.variance.back() / draws));
    sample.extinct.push_back(share(at_zero));
    for (std::size_t end = 0; end < ends_.size(); ++end) {
      sample.ends[end].cdf.push_back(share(at_first_end + end));
    }
    const Histogram& histogram = sample.distribution.emplace_back(column.histogram.histogram());
    for (std::size_t level = 0; level < quantile_levels.size(); ++level) {
      sample.quantiles[level].push_back(histogram.quantile(quantile_levels[level] * draws));
    }
  }
  return sample;
}

}  // namespace tallywalk
