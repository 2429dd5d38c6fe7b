// Looks for the peaks of a function of a fit's unknowns, all over the range of their priors.
#pragma once

#include <vector>

#include "host/numerics/nelder_mead.hpp"

namespace tallywalk {

/// Returns point `index` of a sequence whose coordinates evenly fill logistic laws of scale 2. Its
/// steps are the powers of the generalised golden ratio, and point 0 is the centre.
std::vector<double> spread_position(std::size_t index, std::size_t dimensions);

/// The surfaces below are shared among threads, and the results do not depend on how many there
/// are.

/// Evaluates the surface at `count` points of that sequence, and returns those where it is finite.
/// If there are none, it looks much more closely, and many decades further out.
std::vector<Candidate> spread_survey(const Surface& surface, std::size_t dimensions,
                                     std::size_t count);

/// Maximises from at most `count` of the points, and returns the rough peaks, the highest first. It
/// prefers points that are higher than their neighbours, since those stand on different peaks.
std::vector<Candidate> local_maxima(const Surface& surface, std::vector<Candidate> points,
                                    std::size_t count);

/// Maximises until a fresh start gains nothing, because a simplex can collapse short of the peak.
Candidate polished(const Surface& surface, Candidate peak, double tolerance);

}  // namespace tallywalk
