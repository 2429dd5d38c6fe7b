#include "host/io/plots/laws.hpp"

#include <algorithm>
#include <numeric>

namespace tallywalk {
namespace {

Series middles(const Series& edges) {
  Series middles;
  for (std::size_t k = 1; k < edges.size(); ++k) {
    middles.push_back((edges[k - 1] + edges[k]) / 2);
  }
  return middles;
}

/// Shares below this would stretch a log axis over decades that no sample reaches.
constexpr double least_share_shown = 1e-12;

Series without_faint(Series shares) {
  std::ranges::replace_if(shares, [](double share) { return share < least_share_shown; }, 0);
  return shares;
}

/// Entry k is the sum of the shares from bin k on.
Series upper_tails(Series shares) {
  std::partial_sum(shares.rbegin(), shares.rend(), shares.rbegin());
  return shares;
}

/// Whether the last thousandth begins over 12 interquartile ranges above the median. For an
/// exponential law that figure is 5.7.
bool has_long_tail(const Series& edges, const Series& tails) {
  const auto quantile = [&](double above) {
    return edges[std::ranges::upper_bound(tails, above, std::greater()) - tails.begin()];
  };
  const double spread = std::max(quantile(0.25) - quantile(0.75), edges[1] - edges[0]);
  return quantile(0.001) - quantile(0.5) > 12 * spread;
}

}  // namespace

bool needs_log_axis(const Series& edges, const Series& heights) {
  if (heights.size() < 10) {
    return false;
  }
  const double faint = std::ranges::max(heights) / 100;
  double hidden = 0;
  double occupied = 0;
  for (std::size_t k = 0; k < heights.size(); ++k) {
    const double width = heights[k] >= least_share_shown * faint ? edges[k + 1] - edges[k] : 0;
    hidden += heights[k] < faint ? width : 0;
    occupied += width;
  }
  return hidden > 0.6 * occupied;
}

std::string tail_plot(const std::string& title, const std::string& x, const SharesByBin& shares) {
  const Series sampled = upper_tails(shares.sampled);
  const Series exact = upper_tails(shares.exact);
  const Series& tails = sampled.empty() ? exact : sampled;
  if (tails.size() < 2 || !has_long_tail(shares.edges, tails)) {
    return {};
  }
  Series values;
  Series sampled_points;
  Series exact_points;
  // The bins that are plotted lie about 5% apart, until the tail is too faint to matter.
  for (std::size_t k = 0; k < tails.size() && tails[k] >= 1e-9; k += 1 + k / 20) {
    values.push_back(std::ceil(shares.edges[k]));
    sampled_points.push_back(sampled.empty() ? NAN : sampled[k]);
    exact_points.push_back(exact.empty() || exact[k] < least_share_shown ? NAN : exact[k]);
  }
  Plot plot(title, Axis(x).use_log(values.front() >= 0), Axis("chance of this or more").use_log());
  plot.line(values, exact_points, {colour::exact, "exact", 2.5});
  plot.points(values, sampled_points, {colour::sampled, "sampled", 4});
  return plot.svg();
}

Plot law_plot(const std::string& title, const Axis& x, const std::string& y,
              const SharesByBin& shares) {
  const Series exact = without_faint(shares.exact);
  Plot plot(title, x,
            Axis(y).use_log(needs_log_axis(shares.edges, exact.empty() ? shares.sampled : exact)));
  if (shares.sampled.empty()) {
    plot.bars(shares.edges, exact, {.colour = colour::exact, .name = "exact", .opacity = 0.6});
    return plot;
  }
  plot.bars(shares.edges, shares.sampled,
            {.colour = colour::sampled, .name = "sampled", .opacity = 0.5});
  plot.points(middles(shares.edges), exact,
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
