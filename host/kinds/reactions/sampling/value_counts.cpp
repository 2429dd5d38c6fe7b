#include "host/kinds/reactions/sampling/value_counts.hpp"

#include <bit>
#include <boost/multiprecision/cpp_int.hpp>
#include <cassert>
#include <numeric>

namespace tallywalk {
namespace {

using kernels::ValueSums;
using Huge = boost::multiprecision::int1024_t;

/// The last word of an exact sum counts the terms that were too large for it.
constexpr int digit_words = kernels::exact_sum_words - 1;

/// Leaves 32 bits in each word but the highest, which gives equal sums equal words.
void carry_digits(ValueSums& sums) {
  for (const int first : {ValueSums::first_moment, ValueSums::second_moment}) {
    for (int k = first; k + 1 < first + digit_words; ++k) {
      sums.words[k + 1] += static_cast<std::int64_t>(sums.words[k]) >> 32;
      sums.words[k] &= 0xFFFFFFFF;
    }
  }
}

/// The sum times 2^128.
Huge scaled_sum(const kernels::u64* words) {
  Huge total = 0;
  for (int k = digit_words - 1; k >= 0; --k) {
    total = total * (std::uint64_t{1} << 32) + static_cast<std::int64_t>(words[k]);
  }
  return total;
}

double size_at_state(double state) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(state) << 2);
}

double total_of(const Histogram& histogram) {
  return static_cast<double>(
      std::accumulate(histogram.values.begin(), histogram.values.end(), std::uint64_t{0}));
}

}  // namespace

ValueCounts::ValueCounts(std::size_t whole_bins, std::size_t real_bins)
    : whole_bins_(whole_bins), real_bins_(real_bins), histograms_{GrowingHistogram(whole_bins)} {
  if (real_bins > 0) {
    histograms_.resize(kernels::histogram_kinds, GrowingHistogram(real_bins));
  }
}

void ValueCounts::count_terms(std::uint64_t terms) {
  uncarried_ += terms;
  if (uncarried_ > most_at_once) {
    carry_digits(sums_);
    uncarried_ = 1;
  }
}

void ValueCounts::add(double value, std::uint64_t times) {
  assert(times <= most_at_once);
  if (!kernels::is_finite_value(value)) {
    return;
  }
  kernels::add_value(sums_, value, times);
  count_terms(times);
  add_to_histograms(value, times);
}

void ValueCounts::add_to_histograms(double value, std::uint64_t times) {
  for (int k = 0; k < std::ssize(histograms_); ++k) {
    if (const std::int64_t state = kernels::histogram_state(k, value); state >= 0) {
      histograms_[k].add(state, times);
    }
  }
}

void ValueCounts::add_counts(std::uint32_t first, std::span<const std::uint16_t> counts) {
  // Beginning with both ends lets the histogram grow only once.
  const auto last = std::ranges::find_if(counts.rbegin(), counts.rend(), std::identity());
  if (last == counts.rend()) {
    return;
  }
  GrowingHistogram& whole = histograms_[kernels::whole_values];
  whole.add(first + (counts.rend() - last - 1), 0);
  for (const std::uint16_t times : counts) {
    if (times != 0) {
      kernels::add_small_count(sums_, first, times);
      count_terms(times);
      real_bins_ > 0 ? add_to_histograms(first, times) : whole.add(first, times);
    }
    ++first;
  }
}

void ValueCounts::add_sums(const ValueSums& sums) {
  std::ranges::transform(sums_.words, sums.words, sums_.words, std::plus());
  count_terms(most_at_once + 1);
}

void ValueCounts::add_bins(int histogram, const kernels::CountedBins& bins) {
  // With both ends in it, the histogram's bins are at least as wide as those to be added.
  GrowingHistogram& counts = histograms_[histogram];
  counts.add(bins.low, 0);
  counts.add(bins.high, 0);
  std::int64_t bin = bins.low >> bins.shift;
  for (const std::uint32_t count : bins.counts) {
    counts.add(std::max(bin++ << bins.shift, bins.low), count);
  }
}

void ValueCounts::merge(const ValueCounts& other) {
  add_sums(other.sums_);
  for (std::size_t k = 0; k < histograms_.size(); ++k) {
    histograms_[k].merge(other.histograms_[k]);
  }
}

void ValueCounts::save(Words& words) const {
  ValueSums sums = sums_;
  carry_digits(sums);
  words.insert(words.end(), std::begin(sums.words), std::end(sums.words));
  for (const GrowingHistogram& histogram : histograms_) {
    histogram.save(words);
  }
}

void ValueCounts::load(WordReader& words) {
  std::ranges::copy(words.take(ValueSums::size), sums_.words);
  uncarried_ = 1;
  for (GrowingHistogram& histogram : histograms_) {
    histogram.load(words);
  }
}

void ValueCounts::set_real_quantiles(SampledQuantity& summary) const {
  const Histogram positive = histograms_[kernels::positive_values].histogram();
  const Histogram negative = histograms_[kernels::negative_values].histogram();
  const double below = total_of(negative);
  const auto zeros = static_cast<double>(sums_.words[ValueSums::zeros]);
  for (std::size_t k = 0; k < quantile_levels.size(); ++k) {
    const double rank = quantile_levels[k] * static_cast<double>(summary.count);
    if (summary.variance == 0 || summary.count == 1) {
      summary.quantiles[k] = summary.mean;
    } else if (rank <= below) {
      summary.quantiles[k] = -size_at_state(negative.quantile(below - rank));
    } else {
      const double above = rank - below - zeros;
      summary.quantiles[k] = above <= 0 ? 0 : size_at_state(positive.quantile(above));
    }
  }
  const auto end = [](const Histogram& bins) {
    return bins.values.empty() ? 0 : size_at_state(static_cast<double>(bins.last() + 1024));
  };
  const auto start = [&](const Histogram& bins) {
    return zeros > 0 ? 0 : size_at_state(static_cast<double>(bins.first));
  };
  summary.lowest = below > 0 ? -end(negative) : start(positive);
  summary.highest = positive.values.empty() ? -start(negative) : end(positive);
}

SampledQuantity ValueCounts::summary() const {
  SampledQuantity summary;
  const std::uint64_t count = summary.count = sums_.words[ValueSums::count];
  if (count == 0) {
    return summary;
  }
  const auto draws = static_cast<long double>(count);
  const kernels::u64* first = sums_.words + ValueSums::first_moment;
  const kernels::u64* second = sums_.words + ValueSums::second_moment;
  const Huge total = scaled_sum(first);
  if (first[digit_words] == 0) {
    summary.mean = static_cast<double>(std::ldexp(total.convert_to<long double>(), -128) / draws);
  }
  if (count > 1 && second[digit_words] == 0) {
    // The subtraction in N sum x^2 - (sum x)^2 is done in integers.
    const Huge spread = scaled_sum(second) * count * (Huge(1) << 128) - total * total;
    const long double squares = std::ldexp(spread.convert_to<long double>(), -256);
    summary.variance = static_cast<double>(std::max(0.0L, squares) / (draws * (draws - 1)));
    summary.mean_se = std::sqrt(summary.variance / static_cast<double>(count));
  }
  summary.extinct = static_cast<double>(sums_.words[ValueSums::zeros] / draws);
  if (sums_.words[ValueSums::others] > 0) {
    WordReader::expect(real_bins_ > 0);
    set_real_quantiles(summary);
    return summary;
  }
  summary.distribution = histograms_[kernels::whole_values].histogram();
  summary.lowest = static_cast<double>(summary.distribution.first);
  summary.highest = static_cast<double>(summary.distribution.last());
  for (std::size_t k = 0; k < quantile_levels.size(); ++k) {
    summary.quantiles[k] =
        summary.distribution.quantile(quantile_levels[k] * static_cast<double>(count));
  }
  return summary;
}

}  // namespace tallywalk
