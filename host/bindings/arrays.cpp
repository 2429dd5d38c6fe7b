#include "host/bindings/arrays.hpp"

#include <limits>
#include <numeric>

namespace tallywalk {
namespace {

bool is_infinity(const Json& json) {
  return json.is_string() && (json == "inf" || json == "-inf");
}

bool fits(const Json& json, ArrayShape& shape, std::size_t depth) {
  if (depth == shape.lengths.size()) {
    shape.whole &=
        json.is_number_unsigned() ? json.get<std::int64_t>() >= 0 : json.is_number_integer();
    return json.is_number() || json.is_null() || is_infinity(json);
  }
  return json.is_array() && json.size() == shape.lengths[depth] &&
         std::ranges::all_of(json.get_ref<const Json::array_t&>(),
                             [&](const Json& entry) { return fits(entry, shape, depth + 1); });
}

}  // namespace

std::size_t ArrayShape::size() const {
  return std::reduce(lengths.begin(), lengths.end(), std::size_t{1}, std::multiplies());
}

std::optional<ArrayShape> array_shape(const Json& json) {
  ArrayShape shape;
  for (const Json* first = &json; first->is_array() && !first->empty(); first = &first->front()) {
    shape.lengths.push_back(first->size());
  }
  return fits(json, shape, 0) ? std::optional(shape) : std::nullopt;
}

double number_in(const Json& json) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (json.is_number()) {
    return json.get<double>();
  }
  if (json.is_null()) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  return json == "inf" ? infinity : -infinity;
}

}  // namespace tallywalk
