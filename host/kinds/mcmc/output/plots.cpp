#include <fmt/format.h>

#include <numeric>

#include "host/io/plots/laws.hpp"
#include "host/io/terminal.hpp"
#include "host/kinds/mcmc/io.hpp"

namespace tallywalk {
namespace {

constexpr std::size_t most_variables = 6;
constexpr std::size_t most_paired = 4;

/// The density, without the last thousandth of either tail.
std::string histogram_plot(const SamplerResult& result, std::size_t variable) {
  const auto& [edges, counts] = result.empirical->histograms[variable];
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  Series shown_edges;
  Series density;
  double below = 0;
  for (std::size_t k = 0; k < counts.size() && below < 0.999 * total; ++k) {
    below += static_cast<double>(counts[k]);
    if (below > 0.001 * total && std::isfinite(edges[k + 1] - edges[k])) {
      if (shown_edges.empty()) {
        shown_edges.push_back(edges[k]);
      }
      shown_edges.push_back(edges[k + 1]);
      density.push_back(static_cast<double>(counts[k]) / total / (edges[k + 1] - edges[k]));
    }
  }
  const std::string& name = result.variables[variable];
  Plot plot("The law of " + name, name,
            Axis("density").use_log(needs_log_axis(shown_edges, density)));
  plot.bars(shown_edges, density, {.colour = colour::sampled, .name = "sampled", .opacity = 0.5});
  if (result.exact && variable < result.exact->mean.size() && !density.empty()) {
    const double mean = result.exact->mean[variable];
    const double sd = std::sqrt(result.exact->covariance[variable][variable]);
    const double peak = std::ranges::max(density);
    const double foot = needs_log_axis(shown_edges, density) ? peak / 100 : 0;
    plot.line({mean, mean}, {foot, peak}, {colour::exact, "exact mean and sd"});
    plot.line({mean - sd, mean - sd, NAN, mean + sd, mean + sd}, {foot, peak, NAN, foot, peak},
              {colour::exact, "", 1.5, 1, true});
  }
  return plot.svg();
}

std::string trace_plot(const Posterior& posterior, std::size_t variable) {
  const Draws& draws = posterior.draws;
  Plot plot("Traces of " + posterior.variables[variable], Axis("counted step").use_integers(),
            posterior.variables[variable]);
  const std::vector<std::size_t> chains = evenly_picked(draws.chains, 4);
  for (std::size_t k = 0; k < chains.size(); ++k) {
    Series steps;
    Series values;
    for (const std::size_t draw : evenly_picked(draws.length, 500)) {
      steps.push_back(static_cast<double>((draw + 1) * posterior.thin));
      values.push_back(draws.values[variable][chains[k] * draws.length + draw]);
    }
    plot.line(steps, values, {colour::numbered(k), fmt::format("chain {}", chains[k]), 1, 0.8});
  }
  return chains.empty() ? "" : plot.svg();
}

std::string autocorrelation_plot(const SamplerResult& result, std::size_t variables) {
  Series lags(max_lag + 1);
  std::iota(lags.begin(), lags.end(), 0);
  const bool exact = result.exact && !result.exact->autocorrelation.empty();
  if (!exact && !result.empirical) {
    return {};
  }
  Plot plot(exact && result.empirical ? "Autocorrelation: sampled points, exact lines"
                                      : "Autocorrelation",
            Axis("lag").use_integers(), "correlation");
  plot.line({0, max_lag}, {0, 0}, {colour::guide, "", 1});
  for (std::size_t k = 0; k < variables; ++k) {
    const JointMoments& joined =
        exact ? static_cast<const JointMoments&>(*result.exact) : *result.empirical;
    plot.line(lags, joined.autocorrelation[k], {colour::numbered(k), result.variables[k], 1.5});
    if (result.empirical) {
      plot.points(lags, result.empirical->autocorrelation[k], {colour::numbered(k), "", 6});
    }
  }
  return plot.svg();
}

std::string pair_plot(const Posterior& posterior, std::size_t first, std::size_t second) {
  const Draws& draws = posterior.draws;
  Series x;
  Series y;
  for (const std::size_t k : evenly_picked(draws.chains * draws.length, 2500)) {
    x.push_back(draws.values[first][k]);
    y.push_back(draws.values[second][k]);
  }
  const auto& names = posterior.variables;
  Plot plot(fmt::format("{} against {}", names[second], names[first]), names[first], names[second]);
  plot.points(x, y, {colour::sampled, "kept draws", 2.5, 0.55});
  return x.empty() ? "" : plot.svg();
}

}  // namespace

PageContent page_content(const SamplerResult& result) {
  const std::size_t variables = std::min(result.variables.size(), most_variables);
  PageContent content;
  for (std::size_t k = 0; k < variables && result.empirical; ++k) {
    content.plots += histogram_plot(result, k) + trace_plot(*result.empirical, k);
  }
  content.plots += autocorrelation_plot(result, variables);
  if (result.empirical) {
    content.convergence = result.empirical->convergence;
    for (std::size_t second = 1; second < std::min(variables, most_paired); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        content.plots += pair_plot(*result.empirical, first, second);
      }
    }
  }
  if (variables < result.variables.size()) {
    content.remarks.push_back(fmt::format("The plots show the first {} variables.", variables));
  }
  return content;
}

}  // namespace tallywalk
