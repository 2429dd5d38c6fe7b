#include "host/stats/ranks.hpp"

#include <hwy/contrib/sort/vqsort.h>
#include <hwy/targets.h>

#include <algorithm>
#include <bit>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

namespace tallywalk {
namespace {

using Entry = hwy::uint128_t;
constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;

/// Returns an integer that orders as the value does. Adding 0 turns -0 into 0.
std::uint64_t ordered(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);
  return (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
}

double value_of(const Entry& entry) {
  return std::bit_cast<double>((entry.hi & sign_bit) != 0 ? entry.hi ^ sign_bit : ~entry.hi);
}

bool is_before(const Entry& a, const Entry& b) {
  return a.hi < b.hi;
}

std::vector<double> scores_by_position(const std::vector<Entry>& entries, NormalScores& scores) {
  std::vector<double> result(entries.size());
  for (std::size_t first = 0; first < entries.size();) {
    std::size_t last = first;
    while (last + 1 < entries.size() && entries[last + 1].hi == entries[first].hi) {
      ++last;
    }
    for (const double score = scores(first, last); first <= last; ++first) {
      result[entries[first].lo] = score;
    }
  }
  return result;
}

}  // namespace

std::vector<double> split_chains(std::span<const double> draws, std::size_t length) {
  std::vector<double> halves;
  halves.reserve(draws.size());
  for (auto chain = draws.begin(); chain != draws.end(); chain += length) {
    halves.insert(halves.end(), chain, chain + length / 2);
    halves.insert(halves.end(), chain + (length - length / 2), chain + length);
  }
  return halves;
}

NormalScores::NormalScores(std::size_t size) : size_(size), known_(size) {}

double NormalScores::operator()(std::size_t first, std::size_t last) {
  const std::size_t mirror = 2 * (size_ - 1) - (first + last);
  const std::size_t lower = std::min(first + last, mirror);
  if (known_[lower] == 0) {
    using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
    const double level = (0.5 * lower + 1 - 0.375) / (size_ + 0.25);
    known_[lower] = std::numbers::sqrt2 * boost::math::erfc_inv(2 * level, InDouble());
  }
  return lower == mirror ? known_[lower] : -known_[lower];
}

DrawRanks::DrawRanks(std::span<const double> draws, std::size_t length) {
  const std::size_t half = length / 2;
  entries_.reserve(draws.size());
  std::vector<double> middles;
  for (std::size_t chain = 0; chain < draws.size(); chain += length) {
    for (std::size_t t = 0; t < length; ++t) {
      if (t == half && length % 2 == 1) {
        middles.push_back(draws[chain + t]);
      } else {
        entries_.push_back({entries_.size(), ordered(draws[chain + t])});
      }
    }
  }
  // Highway aborts on keys of this width where the CPU has no vectors.
  if ((hwy::SupportedTargets() & ~(HWY_SCALAR | HWY_EMU128)) != 0) {
    hwy::Sorter()(entries_.data(), entries_.size(), hwy::SortAscending());
  } else {
    std::ranges::sort(entries_, is_before);
  }
  std::ranges::sort(middles);
  sorted_.reserve(draws.size());
  std::ranges::transform(entries_, std::back_inserter(sorted_), value_of);
  const auto first_middle = sorted_.insert(sorted_.end(), middles.begin(), middles.end());
  std::inplace_merge(sorted_.begin(), first_middle, sorted_.end());
}

double DrawRanks::quantile(double level) const {
  const double place = level * (sorted_.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted_[below], sorted_[std::min(below + 1, sorted_.size() - 1)], place - below);
}

std::vector<double> DrawRanks::bulk(NormalScores& scores) const {
  return scores_by_position(entries_, scores);
}

// The distances are already in order on each side of the median, so a merge sorts them.
std::vector<double> DrawRanks::folded(NormalScores& scores) const {
  const std::size_t half = entries_.size() / 2;
  const double median = value_of(entries_[half - 1]) / 2 + value_of(entries_[half]) / 2;
  const auto fold = [&](const Entry& entry) {
    return Entry{entry.lo, ordered(std::abs(value_of(entry) - median))};
  };
  std::vector<Entry> merged(entries_.size());
  std::size_t below = half;
  std::size_t above = half;
  for (Entry& entry : merged) {
    const bool takes_below =
        above == entries_.size() ||
        (below > 0 && is_before(fold(entries_[below - 1]), fold(entries_[above])));
    entry = fold(entries_[takes_below ? --below : above++]);
  }
  return scores_by_position(merged, scores);
}

}  // namespace tallywalk
