// Order statistics of the draws of one variable.
#pragma once

#include <hwy/base.h>

#include <cstddef>
#include <span>
#include <vector>

namespace tallywalk {

/// Returns the first and the last halves of every chain, as chains. An odd chain's middle draw is
/// dropped.
std::vector<double> split_chains(std::span<const double> draws, std::size_t length);

/// `NormalScores` computes Phi^-1((rank - 3/8) / (size + 1/4)), and remembers it for the next
/// variable.
class NormalScores {
 public:
  explicit NormalScores(std::size_t size);
  /// Returns the score of the mean rank of tied values at the positions `first` to `last`, from 0.
  double operator()(std::size_t first, std::size_t last);

 private:
  std::size_t size_;
  /// These are the scores of the lower half, indexed by `first + last`.
  std::vector<double> known_;
};

class DrawRanks {
 public:
  /// Takes chains of `length` finite draws, end to end.
  DrawRanks(std::span<const double> draws, std::size_t length);

  /// Interpolates between order statistics, as NumPy does.
  double quantile(double level) const;
  /// Returns the normal scores of `split_chains(draws)`.
  std::vector<double> bulk(NormalScores& scores) const;
  /// Returns the normal scores of the distances from the median.
  std::vector<double> folded(NormalScores& scores) const;

 private:
  std::vector<double> sorted_;
  /// These are the split chains' draws in order, each as an ordered integer above its position.
  std::vector<hwy::uint128_t> entries_;
};

}  // namespace tallywalk
