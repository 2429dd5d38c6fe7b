#include <fmt/format.h>

#include <cmath>

#include "host/base/wording.hpp"
#include "host/io/dates.hpp"
#include "host/kinds/fit/io.hpp"
#include "host/kinds/fit/output/tables.hpp"
#include "host/kinds/mcmc/io.hpp"

namespace tallywalk {
namespace {

std::string describe_goodness(const Goodness& goodness) {
  return std::isnan(goodness.p_value)
             ? fmt::format("Goodness of fit: not tested, because {}.\n", goodness.reason)
             : fmt::format("Goodness of fit: p = {:.2g}\n", goodness.p_value);
}

std::string describe_forecast(const FitResult& result) {
  constexpr std::size_t most_series = 4;
  const auto origin = parse_date(result.origin);
  std::string text;
  for (std::size_t s = 0; s < std::min(result.forecast.size(), most_series); ++s) {
    const Population& forecast = result.forecast[s];
    Columns columns(evenly_picked(forecast.times.size(), 11));
    columns.add(origin ? "date" : "t", [&](std::size_t k) {
      return origin ? format_date(*origin + forecast.times[k]) : figure(forecast.times[k]);
    });
    columns.add_figures("mean", forecast.mean, 4);
    columns.add_figures("2.5%", forecast.quantiles.front(), 6);
    columns.add_figures("median", forecast.quantiles[quantile_levels.size() / 2], 6);
    columns.add_figures("97.5%", forecast.quantiles.back(), 6);
    columns.add_figures("extinct", forecast.extinct, 3);
    const std::string& name = result.series[s].name;
    text += fmt::format("\nForecast{}\n{}", name.empty() ? "" : " of " + shortened(name),
                        columns.text());
  }
  return text;
}

}  // namespace

std::string rejection(const FitResult& result) {
  return fmt::format(
      "THE MODEL CANNOT HAVE MADE THESE COUNTS (p = {:.2g}): {}. Do not use its estimates.\n{}\n",
      result.goodness.p_value, result.goodness.reason,
      result.hidden.empty()
          ? "If the counts are noisy or miss individuals, say so with observe, as in\n"
            "observe = \"count ~ binomial(n, p)\" or \"count ~ negative_binomial(n, size)\"."
          : "Try other rates, or a wider law in observe, such as negative_binomial(n, size).");
}

std::string summarize(const FitResult& result) {
  const MaximumLikelihood& peak = result.maximum_likelihood;
  std::string text = result.goodness.rejects() ? rejection(result) + "\n" : "";
  if (result.is_unreliable) {
    text +=
        "Do not use the numbers of the posterior or of a forecast: the chains did not "
        "converge.\n\n";
  }
  text += "Birth-death fit";
  if (!result.origin.empty()) {
    text += ", with rates per day and t = 0 on " + result.origin;
  }
  text += fmt::format("\n\nMaximum likelihood, whose log is {} (AIC {})\n{}{}",
                      figure(peak.log_likelihood, 8), figure(peak.aic),
                      estimates_table(result).text(), describe_goodness(result.goodness));
  text += describe_forecast(result);
  if (result.empirical || result.exact) {
    text += "\nPosterior\n" + summarize(static_cast<const SamplerResult&>(result));
  }
  return text;
}

}  // namespace tallywalk
