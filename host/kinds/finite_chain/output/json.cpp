#include "host/io/json.hpp"

#include <cmath>
#include <ranges>

#include "host/kinds/finite_chain/io.hpp"

namespace tallywalk {
namespace {

/// Whole numbers are written without a decimal point.
Json label(const States& states, std::size_t place) {
  if (!states.numeric()) {
    return states.names[place];
  }
  const double value = states.values[place];
  const bool whole = value == std::floor(value) && std::abs(value) < 0x1p53;
  return whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
}

Json labels(const States& states, const auto& places) {
  Json::array_t list;
  list.reserve(places.size());
  for (const std::size_t place : places) {
    list.push_back(label(states, place));
  }
  return list;
}

Json list_or_null(const auto& list) {
  return list.empty() ? Json() : Json(list);
}

void add_theta(Json& json, const ThetaSummary& theta) {
  json["mean"] = theta.mean;
  json["quantiles"] = theta.quantiles.empty() ? Json() : by_level(theta.quantiles);
}

Json empirical(const FiniteChainSample& sample) {
  Json json;
  add_theta(json, sample);
  json["mean_se"] = sample.mean_se;
  if (sample.acceptance_rate) {
    json["acceptance_rate"] = sample.acceptance_rate;
  }
  json["counts"] = sample.counts;
  json["final"] = sample.final;
  return json;
}

Json classes(const FiniteChainResult& result) {
  Json list = Json::array();
  for (const CommunicatingClass& found : result.exact.classes) {
    Json& json = list.emplace_back();
    json["recurrent"] = found.recurrent;
    if (found.recurrent) {
      json["period"] = found.period;
      json["absorption"] = found.absorption;
      json["stationary"] = list_or_null(found.stationary);
    }
    json["states"] = labels(result.states, found.states);
  }
  return list;
}

Json reference(const FiniteChainResult& result) {
  const FiniteChainExact& exact = result.exact;
  Json json = {{"error_bound", exact.error_bound},
               {"reversible", exact.reversible},
               {"balance_residual", exact.balance_residual},
               {"global_balance_residual", exact.global_balance_residual},
               {"mean_steps_to_absorption", exact.mean_steps_to_absorption},
               {"mixing_time", exact.mixing_time},
               {"spectral_gap", exact.spectral_gap},
               {"autocorrelation_time", exact.autocorrelation_time},
               {"effective_sample_size", exact.effective_sample_size},
               {"distance", {{"step", exact.distance.step}, {"value", exact.distance.value}}}};
  add_theta(json, exact);
  // Growing a table copies its entries, so the long lists come after room has been made.
  json.get_ref<Json::object_t&>().reserve(json.size() + 8);
  if (!exact.target.empty()) {
    json["acceptance_rate"] = exact.acceptance_rate;
    json["acceptance_matrix"] = list_or_null(exact.acceptance_matrix);
    json["transition_matrix"] = list_or_null(exact.transition_matrix);
    json["target"] = exact.target;
  }
  json["occupancy"] = list_or_null(exact.occupancy);
  json["final"] = list_or_null(exact.final);
  json["limit"] = list_or_null(exact.limit);
  json["classes"] = classes(result);
  return json;
}

}  // namespace

void add_fields(Json& json, const FiniteChainResult& result) {
  json.get_ref<Json::object_t&>().reserve(json.size() + 4);
  json["convergence"] = result.convergence;
  json["states"] = labels(result.states, std::views::iota(0UL, result.states.size()));
  if (result.empirical) {
    json["empirical"] = empirical(*result.empirical);
  }
  json["exact"] = has_reference(result) ? reference(result) : Json();
}

}  // namespace tallywalk
