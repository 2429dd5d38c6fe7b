// Evaluates a plan's programs and density at many points, outside any chain.
#pragma once

#include <span>
#include <vector>

#include "kernels/mcmc/plan.hpp"

namespace tallywalk {

/// The points are stored by variable: variable k of point i is entry k*count + i. The program's
/// results come back in the same form.
std::vector<double> evaluate_points(const kernels::Program& program, std::span<const double> points,
                                    std::size_t count);
std::vector<double> evaluate_points(const kernels::TargetDensity& density,
                                    std::span<const double> points, std::size_t count);

}  // namespace tallywalk
