#include "host/io/json.hpp"

#include <cmath>
#include <ranges>

#include "host/kinds/finite_chain/io.hpp"

namespace tallywalk {
namespace {

/// Whole numbers are written without a decimal point.
Json label(const States& states, std::size_t index) {
  if (!states.numeric()) {
    return states.names[index];
  }
  const double value = states.values[index];
  const bool whole = value == std::floor(value) && std::abs(value) < 0x1p53;
  return whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
}

Json labels(const States& states, const auto& indices) {
  Json::array_t list;
  list.reserve(indices.size());
  for (const std::size_t index : indices) {
    list.push_back(label(states, index));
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
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(8);
  add_theta(json, sample);
  json["mean_se"] = sample.mean_se;
  if (sample.acceptance_rate) {
    json["acceptance_rate"] = sample.acceptance_rate;
  }
  json["counts"] = sample.counts;
  json["final"] = sample.final;
  if (!sample.at_times.empty()) {
    json["at_times"] = sample.at_times;
  }
  if (const auto& passage = sample.first_passage) {
    json["first_passage"] = {{"share", passage->share}, {"mean", passage->mean}};
  }
  return json;
}

Json first_passage(const ChainPassage& passage) {
  return {{"probability", passage.probability},
          {"mean", passage.mean},
          {"by_start",
           {{"probability", passage.probability_by_start}, {"mean", passage.mean_by_start}}}};
}

/// The matrices are dense, so those of a large chain are only in its table.
Json estimated_matrices(const ChainEstimate& estimate) {
  constexpr std::size_t most_states = 1024;
  const std::size_t size = estimate.states.size();
  if (size > most_states) {
    return {{"counts", nullptr}, {"matrix", nullptr}, {"se", nullptr}};
  }
  std::vector counts(size, std::vector<std::uint64_t>(size));
  std::vector matrix(size, std::vector<double>(size));
  auto errors = matrix;
  for (const auto& [from, to, count, p, se] : estimate.entries) {
    counts[from][to] = count;
    matrix[from][to] = p;
    errors[from][to] = se;
    if (count == 0) {
      errors[from].assign(size, NAN);
    }
  }
  return {{"counts", counts}, {"matrix", matrix}, {"se", errors}};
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
  json.get_ref<Json::object_t&>().reserve(json.size() + 10);
  if (!exact.target.empty()) {
    json["acceptance_rate"] = exact.acceptance_rate;
    json["acceptance_matrix"] = list_or_null(exact.acceptance_matrix);
    json["transition_matrix"] = list_or_null(exact.transition_matrix);
    json["target"] = exact.target;
  }
  json["occupancy"] = list_or_null(exact.occupancy);
  json["final"] = list_or_null(exact.final);
  for (const std::vector<double>& law : exact.at_times) {
    json["at_times"].push_back(list_or_null(law));
  }
  if (!result.stop_states.empty()) {
    json["first_passage"] = exact.first_passage ? first_passage(*exact.first_passage) : Json();
  }
  json["limit"] = list_or_null(exact.limit);
  json["classes"] = classes(result);
  return json;
}

}  // namespace

void add_fields(Json& json, const FiniteChainResult& result) {
  json.get_ref<Json::object_t&>().reserve(json.size() + 7);
  json["convergence"] = result.convergence;
  json["states"] = labels(result.states, std::views::iota(0UL, result.states.size()));
  if (!result.times.empty()) {
    json["times"] = result.times;
  }
  if (!result.stop_states.empty()) {
    json["stop_at"] = labels(result.states, result.stop_states);
  }
  if (result.estimate) {
    json["estimate"] = estimated_matrices(*result.estimate);
  }
  if (result.empirical) {
    json["empirical"] = empirical(*result.empirical);
  }
  json["exact"] = has_reference(result) ? reference(result) : Json();
}

}  // namespace tallywalk
