// The normal law that matches a peak of a log density.
#pragma once

#include <vector>

#include "host/numerics/nelder_mead.hpp"
#include "tallywalk/samplers_result.hpp"

namespace tallywalk {

struct Curvature {
  /// Along each principal axis, the vector that is one standard deviation long. Their outer
  /// products add up to the inverse of minus the Hessian.
  SquareMatrix axes;
  /// Whether the peak is too flat along some axis. That axis has the length `longest`.
  bool flat = false;

  double covariance(std::size_t one, std::size_t other) const;
};

/// By central differences, in the coordinates that are `free`.
Curvature curvature(const Surface& surface, const Candidate& peak,
                    const std::vector<std::size_t>& free, double longest);

}  // namespace tallywalk
