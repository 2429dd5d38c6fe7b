// Tests of a mean, from independent groups of chains that may differ in size.
#pragma once

#include <array>
#include <span>
#include <vector>

namespace tallywalk {

/// The mean, standard error and skewness that one average from each group gives.
struct GroupSpread {
  /// `value` gives a group's average, which should be of a size that can be cubed.
  template <class Group, class Value>
  GroupSpread(const std::vector<Group>& groups, Value value) {
    std::vector<std::array<double, 2>> weighted;
    weighted.reserve(groups.size());
    for (const Group& group : groups) {
      weighted.push_back({static_cast<double>(group.chains), value(group)});
    }
    measure(weighted);
  }

  /// Returns the two-sided p-value, by Student's t, of a mean that is `distance` standard errors
  /// from where it should be. Where Hall's (1992) correction for skewness gives a larger p-value,
  /// that one is returned.
  double p_value(double distance) const;

  double count = 0;
  double mean = 0;
  /// The sum over groups of chains * (average - mean)^2.
  double squares = 0;
  /// The standard error of the mean, which is NaN for one group.
  double error = 0;
  /// The skewness of the mean.
  double skewness = 0;

 private:
  void measure(std::span<const std::array<double, 2>> weighted);
};

/// The value that an F ratio passes with the given chance.
double f_threshold(double upper_freedom, double lower_freedom, double chance);

}  // namespace tallywalk
