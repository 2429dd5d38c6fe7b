// The tally of one quantity over many trajectories. It holds integers only, so tallies merge
// exactly in any order.
#pragma once

#include "host/stats/growing_histogram.hpp"
#include "kernels/reactions/launcher.hpp"
#include "tallywalk/reactions_result.hpp"

namespace tallywalk {

class ValueCounts {
 public:
  /// The most values that one call may add.
  static constexpr std::uint64_t most_at_once = 1 << 28;

  /// A quantity with no `real_bins` takes only whole values.
  ValueCounts(std::size_t whole_bins, std::size_t real_bins);

  std::size_t most_bins(int histogram) const {
    return histogram == kernels::whole_values ? whole_bins_ : real_bins_;
  }

  /// Values that are not finite are left out.
  void add(double value, std::uint64_t times);
  /// Adds the values from `first` on, each as often as its entry says. They are under 2^31.
  void add_counts(std::uint32_t first, std::span<const std::uint16_t> counts);
  /// These two add the halves of what a GPU has counted.
  void add_sums(const kernels::ValueSums& sums);
  void add_bins(int histogram, const kernels::CountedBins& bins);

  void merge(const ValueCounts& other);
  void save(Words& words) const;
  void load(WordReader& words);
  SampledQuantity summary() const;

 private:
  void add_to_histograms(double value, std::uint64_t times);
  void count_terms(std::uint64_t terms);
  void set_real_quantiles(SampledQuantity& summary) const;

  std::uint32_t whole_bins_;
  std::uint32_t real_bins_;
  kernels::ValueSums sums_ = {};
  /// The number of values that have been added to the sums since their digits were last carried.
  std::uint64_t uncarried_ = 0;
  std::vector<GrowingHistogram> histograms_;
};

}  // namespace tallywalk
