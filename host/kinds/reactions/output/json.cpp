#include "host/io/json.hpp"

#include "host/kinds/reactions/io.hpp"

namespace tallywalk {
namespace {

template <class Value>
Json law_or_null(const Binned<Value>& law) {
  return law.values.empty() ? Json() : Json(law);
}

/// The lists, by species and then by time, of what `read` gives for each quantity.
template <class Quantity, class Read>
Json by_species(const ReactionSummary<Quantity>& summary, Read read) {
  Json lists = Json::array();
  for (const std::vector<Quantity>& by_time : summary.quantities) {
    Json& list = lists.emplace_back(Json::array());
    for (const Quantity& quantity : by_time) {
      list.push_back(std::invoke(read, quantity));
    }
  }
  return lists;
}

template <class Quantity>
void add_summary(Json& json, const ReactionSummary<Quantity>& summary) {
  constexpr bool is_sampled = std::is_same_v<Quantity, SampledQuantity>;
  json["mean"] = by_species(summary, &Quantity::mean);
  if constexpr (is_sampled) {
    json["mean_se"] = by_species(summary, &Quantity::mean_se);
  }
  json["variance"] = by_species(summary, &Quantity::variance);
  json["extinct"] = by_species(summary, &Quantity::extinct);
  std::array<Json, quantile_levels.size()> quantiles;
  for (std::size_t k = 0; k < quantiles.size(); ++k) {
    quantiles[k] = by_species(summary, [k](const Quantity& one) { return one.quantiles[k]; });
  }
  json["quantiles"] = by_level(quantiles);
  json["outcomes"] = Json::object();
  for (const PathOutcome<Quantity>& outcome : summary.outcomes) {
    Json fields = {{"mean", outcome.mean}};
    if constexpr (is_sampled) {
      fields["mean_se"] = outcome.mean_se;
    }
    fields["variance"] = outcome.variance;
    fields["quantiles"] = by_level(outcome.quantiles);
    if (outcome.share) {
      fields["share"] = *outcome.share;
    }
    fields["distribution"] = law_or_null(outcome.distribution);
    json["outcomes"][outcome.name] = std::move(fields);
  }
  json["distribution"] =
      by_species(summary, [](const Quantity& one) { return law_or_null(one.distribution); });
}

}  // namespace

void add_fields(Json& json, const ReactionResult& result) {
  json["species"] = result.species;
  json["times"] = result.times;
  if (result.empirical) {
    json["checked_events"] = result.checked_events;
    Json& empirical = json["empirical"] = {{"given", result.empirical->given}};
    add_summary(empirical, *result.empirical);
  }
  Json& exact = json["exact"];
  if (result.exact) {
    exact = {{"method", result.exact->method}, {"error_bound", result.exact->error_bound}};
    add_summary(exact, *result.exact);
  }
}

}  // namespace tallywalk
