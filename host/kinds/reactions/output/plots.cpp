#include <fmt/format.h>

#include "host/io/plots/over_time.hpp"
#include "host/kinds/reactions/io.hpp"
#include "host/kinds/reactions/output/quantities.hpp"

namespace tallywalk {
namespace {

constexpr std::size_t most_plotted_species = 12;
constexpr std::size_t most_plotted_paths = 4;

template <class Read>
Series over_time(const ReactionResult& result, std::size_t species, Read read) {
  Series values;
  for (const std::size_t time : evenly_picked(result.times.size(), most_plotted_times)) {
    values.push_back(read(quantity_at(result, species, time), result.times[time]));
  }
  return values;
}

Series mean_series(const ReactionResult& result, std::size_t species) {
  return over_time(result, species,
                   [](const QuantityPair& pair, double) { return pair.main().mean; });
}

std::span<const ReactionPath> plotted_paths(const ReactionResult& result) {
  if (!result.empirical) {
    return {};
  }
  const std::vector<ReactionPath>& paths = result.empirical->paths;
  return std::span(paths).first(std::min(paths.size(), most_plotted_paths));
}

PlottedPath path_of(const ReactionResult& result, std::size_t number, std::size_t species) {
  const ReactionPath& path = result.empirical->paths[number];
  return {path.times, path.states[species], result.times.back()};
}

std::string band_plot(const ReactionResult& result, std::size_t species) {
  const std::string& name = result.species[species];
  const auto series = [&](auto read) { return over_time(result, species, read); };
  const Series times = series([](const QuantityPair&, double time) { return time; });
  std::array<Series, quantile_levels.size()> quantiles;
  for (std::size_t level = 0; level < quantiles.size(); ++level) {
    quantiles[level] =
        series([level](const QuantityPair& pair, double) { return pair.main().quantiles[level]; });
  }
  Plot plot(name + " over time", "t", name);
  add_quantile_bands(plot, times, quantiles, colour::sampled);
  const std::span<const ReactionPath> paths = plotted_paths(result);
  for (std::size_t k = 0; k < paths.size() && species < paths[k].states.size(); ++k) {
    const PlottedPath path = path_of(result, k, species);
    plot.steps(path.times, path.states, path_pen(k == 0));
  }
  if (result.exact) {
    plot.line(times, series([](const QuantityPair& pair, double) { return pair.exact.mean; }),
              {colour::exact, "exact mean", 2.5});
  }
  if (result.empirical) {
    plot.points(times, mean_series(result, species),
                {colour::sampled, "sampled mean", times.size() > 50 ? 3.0 : 7.0});
  }
  return plot.svg();
}

/// The numbers of the quantities, with those that vary most between trajectories first.
std::vector<std::size_t> by_variance(const ReactionResult& result) {
  std::vector<double> largest(result.species.size());
  for (std::size_t species = 0; species < largest.size(); ++species) {
    for (std::size_t time = 0; time < result.times.size(); ++time) {
      largest[species] =
          std::fmax(largest[species], quantity_at(result, species, time).main().variance);
    }
  }
  std::vector<std::size_t> order = evenly_picked(largest.size(), largest.size());
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t k) { return largest[k]; });
  return order;
}

/// Plots the two species that vary most against each other.
std::string phase_plot(const ReactionResult& result, std::vector<std::size_t> order) {
  const std::span<const ReactionPath> paths = plotted_paths(result);
  if (!paths.empty()) {
    std::erase_if(order, [&](std::size_t k) { return k >= paths[0].states.size(); });
  }
  if (order.size() < 2 || (paths.empty() && result.times.size() < 2)) {
    return {};
  }
  const auto [x, y] = std::minmax(order[0], order[1]);
  Plot plot(fmt::format("{} against {}", result.species[y], result.species[x]), result.species[x],
            result.species[y]);
  for (std::size_t k = 0; k < paths.size(); ++k) {
    plot.line(path_of(result, k, x).states, path_of(result, k, y).states, path_pen(k == 0));
  }
  plot.line(mean_series(result, x), mean_series(result, y), {colour::sampled, "means", 2.5});
  return plot.svg();
}

/// Plots the law of a whole quantity, and the quantiles of any other.
std::string quantity_plot(const std::string& title, const std::string& name,
                          const QuantityPair& pair) {
  const SharesByBin shares = shares_of(
      bulk_of_laws(&pair.sampled.distribution, &pair.exact.distribution, 90), pair.sampled.count);
  if (shares.edges.size() >= 2) {
    const double width = shares.edges[1] - shares.edges[0];
    return law_plot(title, Axis(name).use_integers(),
                    width == 1 ? "probability" : fmt::format("probability, in bins of {:g}", width),
                    shares)
        .svg();
  }
  const auto& quantiles = pair.main().quantiles;
  if (std::isnan(quantiles[0])) {
    return {};
  }
  Plot plot(title, name, "share at or below");
  const Series values(quantiles.begin(), quantiles.end());
  const Series levels(quantile_levels.begin(), quantile_levels.end());
  plot.line(values, levels, {colour::sampled, "", 1.5, 0.5});
  plot.points(values, levels, {colour::sampled, "quantiles", 7});
  return plot.svg();
}

}  // namespace

PageContent page_content(const ReactionResult& result) {
  PageContent content;
  const std::vector<std::size_t> order = by_variance(result);
  std::vector<std::size_t> shown(
      order.begin(),
      order.begin() + std::min<std::ptrdiff_t>(std::ssize(order), most_plotted_species));
  std::ranges::sort(shown);
  if (shown.size() < order.size()) {
    content.remarks.push_back(fmt::format(
        "The plots show the {} of the {} quantities that vary most.", shown.size(), order.size()));
  }
  for (const std::size_t species : shown) {
    content.plots += band_plot(result, species);
  }
  content.plots += phase_plot(result, order);
  const std::vector<OutcomePair> outcomes = outcomes_of(result);
  for (std::size_t k = 0; k < std::min(outcomes.size(), most_plotted_species); ++k) {
    content.plots +=
        quantity_plot("The outcome " + outcomes[k].name, outcomes[k].name, outcomes[k]);
  }
  for (const std::size_t species : shown) {
    const std::string& name = result.species[species];
    content.plots +=
        quantity_plot(fmt::format("The law of {} at t = {:g}", name, result.times.back()), name,
                      quantity_at(result, species, result.times.size() - 1));
  }
  return content;
}

}  // namespace tallywalk
