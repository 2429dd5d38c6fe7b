#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "host/io/plots/laws.hpp"
#include "host/io/terminal.hpp"
#include "host/kinds/mcmc/io.hpp"
#include "host/kinds/mcmc/output/selection.hpp"

namespace tallywalk {
namespace {

constexpr std::size_t most_variables = 6;
constexpr std::size_t most_paired = 4;
constexpr std::size_t most_interval_plots = 12;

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

std::string autocorrelation_plot(const SamplerResult& result,
                                 const std::vector<std::size_t>& variables) {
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
  for (std::size_t number = 0; number < variables.size(); ++number) {
    const std::size_t k = variables[number];
    const JointMoments& joined =
        exact ? static_cast<const JointMoments&>(*result.exact) : *result.empirical;
    plot.line(lags, joined.autocorrelation[k],
              {colour::numbered(number), result.variables[k], 1.5});
    if (result.empirical) {
      plot.points(lags, result.empirical->autocorrelation[k], {colour::numbered(number), "", 6});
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

/// The median and the central 50% and 95% of each element. Too many to name are sorted by median.
std::string interval_plot(const Posterior& posterior, const IndexedVariable& variable) {
  static_assert(quantile_levels[0] == 0.025 && quantile_levels[1] == 0.25 &&
                quantile_levels[2] == 0.5);
  const std::size_t count = variable.labels.size();
  const bool is_named = count <= most_elements_shown;
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), variable.first);
  if (!is_named) {
    std::ranges::stable_sort(
        order, {}, [&](std::size_t k) { return std::fmax(posterior.quantiles[2][k], -HUGE_VAL); });
  }
  Series positions(count);
  std::iota(positions.begin(), positions.end(), is_named ? 0 : 1);
  const auto at_level = [&](std::size_t level) {
    Series values(count);
    std::ranges::transform(order, values.begin(),
                           [&](std::size_t k) { return posterior.quantiles[level][k]; });
    return values;
  };
  Plot plot(fmt::format("{} by {}", variable.name, variable.column),
            is_named ? Axis(variable.column).use_names(variable.labels)
                     : Axis("rank of the median").use_integers(),
            variable.name);
  const double width = std::clamp(150.0 / static_cast<double>(count), 0.3, 2.0);
  for (const std::size_t level : {0, 1}) {
    const Series low = at_level(level);
    const Series high = at_level(quantile_levels.size() - 1 - level);
    Series x;
    Series y;
    for (std::size_t k = 0; k < count; ++k) {
      x.insert(x.end(), {positions[k], positions[k], NAN});
      y.insert(y.end(), {low[k], high[k], NAN});
    }
    plot.line(x, y,
              level == 0 ? Pen{colour::sampled, "95%", width, 0.45}
                         : Pen{colour::sampled, "50%", 2.5 * width});
  }
  plot.points(positions, at_level(2), {colour::exact, "median", std::max(2.0, 3.5 * width)});
  return plot.svg();
}

}  // namespace

PageContent page_content(const SamplerResult& result) {
  const std::vector<std::size_t> variables = plotted_variables(result, most_variables);
  PageContent content;
  if (!result.empirical) {
    content.plots = autocorrelation_plot(result, variables);
    return content;
  }
  const Posterior& sample = *result.empirical;
  content.convergence = sample.convergence;
  for (std::size_t k = 0; k < std::min(result.indexed.size(), most_interval_plots); ++k) {
    content.plots += interval_plot(sample, result.indexed[k]);
  }
  for (const std::size_t k : variables) {
    content.plots += histogram_plot(result, k) + trace_plot(sample, k);
  }
  content.plots += autocorrelation_plot(result, variables);
  for (std::size_t second = 1; second < std::min(variables.size(), most_paired); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      content.plots += pair_plot(sample, variables[first], variables[second]);
    }
  }
  if (variables.size() < result.variables.size()) {
    content.remarks.push_back(fmt::format("Laws and traces are plotted for {} of the {} variables.",
                                          variables.size(), grouped(result.variables.size())));
  }
  return content;
}

}  // namespace tallywalk
