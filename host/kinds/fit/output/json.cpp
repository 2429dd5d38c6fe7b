#include "host/io/json.hpp"

#include "host/kinds/fit/io.hpp"
#include "host/kinds/mcmc/io.hpp"

namespace tallywalk {
namespace {

/// Returns the fields of the populations, each by series and then by time.
Json by_series(const std::vector<Population>& populations) {
  if (populations.empty()) {
    return {};
  }
  Json json;
  std::array<SquareMatrix, quantile_levels.size()> quantiles;
  for (const Population& population : populations) {
    json["times"].push_back(population.times);
    json["mean"].push_back(population.mean);
    json["variance"].push_back(population.variance);
    json["extinct"].push_back(population.extinct);
    for (std::size_t level = 0; level < quantiles.size(); ++level) {
      quantiles[level].push_back(population.quantiles[level]);
    }
  }
  json["quantiles"] = by_level(quantiles);
  return json;
}

}  // namespace

void add_fields(Json& json, const FitResult& result) {
  add_fields(json, static_cast<const SamplerResult&>(result));
  const MaximumLikelihood& peak = result.maximum_likelihood;
  json["maximum_likelihood"] = {{"estimate", peak.estimate},
                                {"se", peak.se},
                                {"covariance", peak.covariance},
                                {"log_likelihood", peak.log_likelihood},
                                {"aic", peak.aic}};
  json["goodness"] = {{"p_value", result.goodness.p_value}, {"reason", result.goodness.reason}};
  json["series"] = Json::array();
  for (const CountSeries& series : result.series) {
    json["series"].push_back(series.name);
  }
  json["origin"] = result.origin.empty() ? Json() : Json(result.origin);
  json["fitted"] = by_series(result.fitted);
  json["hidden"] = by_series(result.hidden);
  json["forecast"] = by_series(result.forecast);
  if (!result.forecast.empty()) {
    json["forecast"]["times"] = result.forecast.front().times;
  }
}

}  // namespace tallywalk
