// Order statistics of the draws of one variable.
#pragma once

#include <hwy/base.h>

#include <cstddef>
#include <span>
#include <vector>

namespace tallywalk {

/// The first and the last halves of every chain, as chains. An odd chain's middle draw is dropped.
std::vector<double> split_chains(std::span<const double> draws, std::size_t length);

/// Phi^-1((rank - 3/8) / (size + 1/4)), remembered from one variable to the next.
class NormalScores {
 public:
  explicit NormalScores(std::size_t size);
  /// Of the mean rank of the tied values at the places from `first` to `last`, counted from 0.
  double operator()(std::size_t first, std::size_t last);

 private:
  std::size_t size_;
  /// The lower half, by `first + last`.
  std::vector<double> known_;
};

class DrawRanks {
 public:
  /// Chains of `length` finite draws, end to end.
  DrawRanks(std::span<const double> draws, std::size_t length);

  /// Interpolates between order statistics, as NumPy does.
  double quantile(double level) const;
  /// The normal scores of `split_chains(draws)`.
  std::vector<double> bulk(NormalScores& scores) const;
  /// The same for the distances from the median.
  std::vector<double> folded(NormalScores& scores) const;

 private:
  std::vector<double> sorted_;
  /// The split chains' draws in order: the value as an ordered integer above its place.
  std::vector<hwy::uint128_t> entries_;
};

}  // namespace tallywalk
