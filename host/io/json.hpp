// Writing JSON. Only the files that build JSON include this, because it is slow to compile.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "host/io/json_fwd.hpp"
#include "tallywalk/law.hpp"
#include "tallywalk/outcome.hpp"

/// An absent value is null.
template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(ordered_json& json, const std::optional<T>& value) {
    json = value ? ordered_json(*value) : ordered_json();
  }
};

namespace tallywalk {

// nlohmann-json finds these when a value is assigned to JSON.
void to_json(Json& json, const Law& law);
void to_json(Json& json, const Histogram& histogram);
void to_json(Json& json, const Verdict& verdict);
void to_json(Json& json, const Convergence& convergence);
void to_json(Json& json, const RunInfo& run);

/// Makes an object with one entry for each of `quantile_levels`, under its level.
template <class Quantiles>
Json by_level(const Quantiles& quantiles) {
  Json json;
  for (std::size_t k = 0; k < quantile_levels.size(); ++k) {
    json[Json(quantile_levels[k]).dump()] = quantiles[k];
  }
  return json;
}

/// Writes JSON on one line. Infinities become "inf" and "-inf", and NaN becomes null.
std::string json_text(Json json);

}  // namespace tallywalk
