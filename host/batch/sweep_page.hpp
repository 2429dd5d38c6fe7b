// The plots of a sweep's report.
#pragma once

#include <functional>
#include <set>

#include "host/io/figure.hpp"
#include "host/io/plots/page_layout.hpp"
#include "tallywalk/sweep.hpp"

namespace tallywalk {

/// Gives a point's figures. All points have the same ones, in the same order.
using FiguresAt = std::function<std::vector<Figure>(std::uint64_t point)>;

/// Plots every figure against each swept parameter that varies and that formulas use. It reads an
/// evenly spread part of the points, so the page does not grow with the sweep.
PageContent sweep_page_content(const Sweep& sweep, const std::set<std::string>& used,
                               const SweepOutcome& outcome, const FiguresAt& figures_at);

}  // namespace tallywalk
