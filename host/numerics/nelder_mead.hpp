// Maximises a function without its derivatives.
#pragma once

#include <functional>
#include <vector>

namespace tallywalk {

struct Candidate {
  std::vector<double> position;
  double log_density = 0;
};

/// The function to maximise, which is minus infinity where it is not defined. A value that is not
/// above `floor` may be given as minus infinity too, which can save most of its cost.
using Surface = std::function<double(const std::vector<double>& position, double floor)>;

/// Nelder and Mead's method, from a simplex with edges of `size`, until its corners are level to
/// within `tolerance`. It copes with kinks, and with walls of minus infinity.
Candidate maximise(const Surface& surface, const Candidate& start, double size, double tolerance);

}  // namespace tallywalk
