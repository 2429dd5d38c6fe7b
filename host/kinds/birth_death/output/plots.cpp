#include <fmt/format.h>

#include "host/io/plots/laws.hpp"
#include "host/io/plots/over_time.hpp"
#include "host/kinds/birth_death/io.hpp"
#include "host/kinds/birth_death/output/laws.hpp"

namespace tallywalk {
namespace {

/// Draws the first paths of the run, each at evenly spaced times.
void add_paths(Plot& plot, const std::vector<Path>& paths, double last_time) {
  constexpr std::size_t most_paths = 6;
  for (std::size_t number = 0; number < std::min(paths.size(), most_paths); ++number) {
    const PlottedPath path(paths[number].times, paths[number].states, last_time);
    plot.steps(path.times, path.states, path_pen(number == 0));
  }
}

std::string mean_plot(const BirthDeathResult& result) {
  const Series times = thinned(result.times);
  const Population& main =
      result.empirical ? static_cast<const Population&>(*result.empirical) : *result.exact;
  Plot plot("The population over time", "t", "N(t)");
  add_quantile_bands(plot, result.times, main.quantiles, colour::sampled);
  if (result.empirical) {
    add_paths(plot, result.empirical->paths, result.times.back());
  }
  if (result.exact) {
    plot.line(times, thinned(result.exact->mean), {colour::exact, "exact M(t)", 2.5});
  }
  if (result.empirical) {
    plot.points(times, thinned(result.empirical->mean),
                {colour::sampled, "sampled M(t)", times.size() > 50 ? 3.0 : 7.0});
  }
  return plot.svg();
}

SharesByBin shares_of(const BirthDeathResult& result, const PairedLaws& laws) {
  return shares_of(laws, result.empirical ? result.empirical->trajectories : 0);
}

std::string law_plots(const BirthDeathResult& result, std::size_t time, bool with_residuals) {
  const SharesByBin shares = shares_of(result, bulk_of_laws(result, time, 90));
  if (shares.edges.size() < 2) {
    return {};
  }
  const Axis states = Axis("j").use_integers();
  const double width = shares.edges[1] - shares.edges[0];
  const std::string when = fmt::format("at t = {:g}", result.times[time]);
  const std::string plot =
      law_plot("The law of N(t) " + when, states,
               width == 1 ? "pⱼ(t)" : fmt::format("pⱼ(t), in bins of {:g}", width), shares)
          .svg();
  return with_residuals && result.empirical
             ? plot + residual_plot("Residuals of the law " + when, states, shares,
                                    static_cast<double>(result.empirical->trajectories))
             : plot;
}

/// Plots the chance of being at 0, or of having stopped, unless it is negligible.
std::string arrival_plot(const BirthDeathResult& result) {
  const auto& sample = result.empirical;
  const auto& exact = result.exact;
  const Series times = thinned(result.times);
  const std::size_t ends = sample                 ? sample->ends.size()
                           : exact->first_passage ? exact->first_passage->ends.size()
                                                  : 0;
  if (ends == 0 && std::ranges::max(sample ? sample->extinct : exact->extinct) < 1e-3) {
    return {};
  }
  Plot plot(ends > 0 ? "First passage" : "The chance of being at 0", "t", "probability");
  for (std::size_t end = 0; end < std::max<std::size_t>(ends, 1); ++end) {
    const std::int64_t state = ends == 0 ? 0
                               : sample  ? sample->ends[end].state
                                         : exact->first_passage->ends[end].state;
    if (exact && (ends == 0 || exact->first_passage)) {
      plot.line(times, thinned(ends == 0 ? exact->extinct : exact->first_passage->ends[end].cdf),
                {colour::numbered(5 - 4 * end), fmt::format("exact, at {}", state), 2.5});
    }
    if (sample) {
      plot.points(times, thinned(ends == 0 ? sample->extinct : sample->ends[end].cdf),
                  {colour::sampled, end == 0 ? "sampled" : "", times.size() > 50 ? 3.0 : 7.0});
    }
  }
  return plot.svg();
}

}  // namespace

PageContent page_content(const BirthDeathResult& result) {
  if (result.times.empty()) {
    return {};
  }
  const std::size_t last = result.times.size() - 1;
  PageContent content{mean_plot(result)};
  content.plots += law_plots(result, last, true) +
                   tail_plot(fmt::format("The tail of N(t) at t = {:g}", result.times[last]), "j",
                             shares_of(result, whole_laws(result, last))) +
                   arrival_plot(result);
  if (last >= 2) {
    content.plots += law_plots(result, std::max<std::size_t>(last / 3, 1), false);
  }
  if (result.exact && !result.exact->distance.empty()) {
    Plot plot("Distance from the stationary law", "t", Axis("total variation").use_log());
    plot.line(thinned(result.times), thinned(result.exact->distance), {colour::exact, "exact"});
    content.plots += plot.svg();
  }
  return content;
}

}  // namespace tallywalk
