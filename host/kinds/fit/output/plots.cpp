#include <fmt/format.h>

#include "host/base/wording.hpp"
#include "host/io/plots/over_time.hpp"
#include "host/kinds/fit/io.hpp"
#include "host/kinds/fit/output/tables.hpp"
#include "host/kinds/mcmc/io.hpp"

namespace tallywalk {
namespace {

constexpr std::size_t most_plotted_series = 6;
constexpr const char* forecast_colour = "#009e73";

/// Draws the central 95% and 50% of a law over time, and its median.
void add_fan(Plot& plot, const Population& population, const std::string& name,
             const char* colour) {
  add_quantile_bands(plot, population.times, population.quantiles, colour, name);
  plot.line(thinned(population.times), thinned(population.quantiles[2]), {colour, "", 1.5});
}

/// Returns the fan with one more time in front, so that it opens from what is known there.
Population opened_at(Population fan, double time, double known) {
  fan.times.insert(fan.times.begin(), time);
  for (std::size_t level = 0; level < quantile_levels.size(); ++level) {
    fan.quantiles[level].insert(fan.quantiles[level].begin(), known);
  }
  return fan;
}

std::string counts_plot(const FitResult& result, std::size_t s) {
  const CountSeries& series = result.series[s];
  Plot plot(fmt::format("The counts{} and the fit",
                        series.name.empty() ? "" : " of " + shortened(series.name)),
            result.origin.empty() ? "t" : "days from " + result.origin, "count");
  if (!result.fitted.empty()) {
    add_fan(plot, opened_at(result.fitted[s], series.times.front(), series.counts.front()),
            "fitted", colour::sampled);
  }
  if (!result.hidden.empty()) {
    add_fan(plot, result.hidden[s], "population at estimate", colour::exact);
  }
  if (!result.forecast.empty()) {
    // The hidden population is that at the estimate, and the forecast averages over the posterior,
    // so one does not continue the other.
    add_fan(plot,
            result.hidden.empty()
                ? opened_at(result.forecast[s], series.times.back(), series.counts.back())
                : result.forecast[s],
            "forecast", forecast_colour);
  }
  plot.points(thinned(series.times), thinned(series.counts),
              {"#222222", "counts", series.times.size() > 100 ? 3.0 : 6.0});
  return plot.svg();
}

}  // namespace

PageContent page_content(const FitResult& result) {
  PageContent content = page_content(static_cast<const SamplerResult&>(result));
  content.alarm = result.goodness.rejects() ? rejection(result) : "";
  for (std::size_t s = 0; s < std::min(result.series.size(), most_plotted_series); ++s) {
    content.opening_plots += counts_plot(result, s);
  }
  content.opening_text = "Maximum likelihood\n" + estimates_table(result).text();
  content.remarks.emplace_back(
      "The fitted band is the law of each count, given the counts before it.");
  if (result.series.size() > most_plotted_series) {
    content.remarks.push_back(
        fmt::format("The plots show the first {} series.", most_plotted_series));
  }
  return content;
}

}  // namespace tallywalk
