// Plots of counts against the law that they should follow.
#pragma once

#include "host/io/plots/plot.hpp"

namespace tallywalk {

/// A sampled and an exact law on the same bins. Bin k lies between edges k and k + 1. Either list
/// of shares may be empty.
struct SharesByBin {
  Series edges;
  Series sampled;
  Series exact;
};

/// Whether a law has so long a tail that most of its bins would not show on a linear axis. The
/// `heights` are those of the bars between the `edges`.
bool needs_log_axis(const Series& edges, const Series& heights);

/// Draws bars for the sampled shares, with the exact ones over them. A long tail gets a log axis.
Plot law_plot(const std::string& title, const Axis& x, const std::string& y,
              const SharesByBin& shares);

/// Plots the chance of reaching each value on log axes, if the law's tail is long, and otherwise
/// gives no plot. The shares cover the whole of a law on the integers, in bins that may be as many
/// and as fine as it has.
std::string tail_plot(const std::string& title, const std::string& x, const SharesByBin& shares);

/// Plots each bin's error in standard errors of `draws` independent draws, where 5 or more are
/// expected.
std::string residual_plot(const std::string& title, const Axis& x, const SharesByBin& shares,
                          double draws);

}  // namespace tallywalk
