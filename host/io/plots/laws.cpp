#include "host/io/plots/laws.hpp"

namespace tallywalk {
namespace {

Series middles(const Series& edges) {
  Series middles;
  for (std::size_t k = 1; k < edges.size(); ++k) {
    middles.push_back((edges[k - 1] + edges[k]) / 2);
  }
  return middles;
}

}  // namespace

Plot law_plot(const std::string& title, const Axis& x, const std::string& y,
              const SharesByBin& shares) {
  Plot plot(title, x, y);
  if (shares.sampled.empty()) {
    plot.bars(shares.edges, shares.exact,
              {.colour = colour::exact, .name = "exact", .opacity = 0.6});
    return plot;
  }
  plot.bars(shares.edges, shares.sampled,
            {.colour = colour::sampled, .name = "sampled", .opacity = 0.5});
  plot.points(middles(shares.edges), shares.exact,
              {colour::exact, "exact", shares.exact.size() > 30 ? 4.5 : 8});
  return plot;
}

std::string residual_plot(const std::string& title, const Axis& x, const SharesByBin& shares,
                          double draws) {
  if (shares.sampled.empty() || shares.exact.empty()) {
    return {};
  }
  Series residuals;
  for (std::size_t k = 0; k < shares.exact.size(); ++k) {
    const double p = shares.exact[k];
    residuals.push_back(p * draws < 5 ? NAN
                                      : (shares.sampled[k] - p) / std::sqrt(p * (1 - p) / draws));
  }
  const Series ends = {shares.edges.front(), shares.edges.back()};
  Plot plot(title, x, "(sampled − exact) / standard error");
  plot.band(ends, {-1.96, -1.96}, {1.96, 1.96},
            {.colour = colour::guide, .name = "95% by chance", .opacity = 0.18});
  plot.points(ends, {-4, 4}, {.colour = "none"});  // The least range of the axis.
  plot.points(middles(shares.edges), residuals, {colour::sampled, "", 6});
  return plot.svg();
}

}  // namespace tallywalk
