// Plots of counts against the law that they should follow.
#pragma once

#include "host/io/plots/plot.hpp"

namespace tallywalk {

/// Bin k lies between edges k and k + 1. Either list of shares may be empty.
struct SharesByBin {
  Series edges;
  Series sampled;
  Series exact;
};

/// Bars for the sampled shares, with the exact ones over them.
Plot law_plot(const std::string& title, const Axis& x, const std::string& y,
              const SharesByBin& shares);

/// Each bin's error in standard errors of `draws` independent draws, where 5 or more are expected.
std::string residual_plot(const std::string& title, const Axis& x, const SharesByBin& shares,
                          double draws);

}  // namespace tallywalk
