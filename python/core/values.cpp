#include "python/core/values.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include "host/bindings/arrays.hpp"

namespace tallywalk {
namespace {

namespace nb = nanobind;

/// Makes a NumPy array, whose memory `fill` writes.
template <class Number, class Fill>
nb::object make_array(const ArrayShape& shape, Fill fill) {
  auto values = std::make_unique_for_overwrite<Number[]>(shape.size());
  fill(values.get());
  const nb::capsule owner(values.get(),
                          [](void* memory) noexcept { delete[] static_cast<Number*>(memory); });
  return nb::cast(nb::ndarray<nb::numpy, Number>(values.release(), shape.lengths.size(),
                                                 shape.lengths.data(), owner));
}

nb::object list_to_python(const Json& json) {
  if (const auto shape = array_shape(json)) {
    const auto fill = [&](auto* to) { flatten(json, to); };
    return shape->whole ? make_array<std::int64_t>(*shape, fill) : make_array<double>(*shape, fill);
  }
  nb::list list;
  for (const Json& entry : json) {
    list.append(entry.is_string() ? to_text(entry.get_ref<const std::string&>())
                                  : to_python(entry));
  }
  return list;
}

}  // namespace

Json from_python(nb::handle value) {
  if (nb::isinstance<nb::float_>(value)) {
    return nb::cast<double>(value);
  }
  if (nb::isinstance<nb::bool_>(value)) {
    return nb::cast<bool>(value);
  }
  if (nb::isinstance<nb::int_>(value)) {
    std::int64_t whole = 0;
    return nb::try_cast(value, whole) ? Json(whole) : Json(nb::cast<double>(nb::float_(value)));
  }
  if (nb::isinstance<nb::str>(value)) {
    return nb::cast<std::string>(value);
  }
  if (nb::isinstance<nb::dict>(value)) {
    Json::object_t table;
    for (const auto [key, entry] : nb::borrow<nb::dict>(value)) {
      table.emplace_back(nb::cast<std::string>(key), from_python(entry));
    }
    return table;
  }
  Json::array_t list;
  list.reserve(nb::len(value));
  for (const nb::handle entry : nb::cast<nb::list>(value)) {
    list.push_back(from_python(entry));
  }
  return list;
}

nb::object to_python(const Json& json) {
  switch (json.type()) {
    case Json::value_t::object: {
      nb::dict table;
      for (const auto& [key, entry] : json.get_ref<const Json::object_t&>()) {
        table[to_text(key)] = to_python(entry);
      }
      return table;
    }
    case Json::value_t::array:
      return list_to_python(json);
    case Json::value_t::string:
      return array_shape(json) ? nb::float_(number_in(json))
                               : to_text(json.get_ref<const std::string&>());
    case Json::value_t::boolean:
      return nb::bool_(json.get<bool>());
    case Json::value_t::number_integer:
      return nb::int_(json.get<std::int64_t>());
    case Json::value_t::number_unsigned:
      return nb::int_(json.get<std::uint64_t>());
    case Json::value_t::number_float:
      return std::isnan(json.get<double>()) ? nb::object(nb::none())
                                            : nb::float_(json.get<double>());
    default:
      return nb::none();
  }
}

nb::object to_text(const std::string& text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (decoded == nullptr) {
    throw nb::python_error();
  }
  return nb::steal(decoded);
}

nb::object to_matrix(std::span<const double> values, std::size_t rows, std::size_t columns) {
  return make_array<double>({{rows, columns}}, [&](double* to) { std::ranges::copy(values, to); });
}

void FrameColumn::add(const Cell& cell) {
  numbers_.push_back(NAN);
  std::visit(
      [&]<class Type>(const Type& value) {
        if constexpr (std::is_arithmetic_v<Type>) {
          numbers_.back() = value;
        } else if constexpr (std::is_same_v<Type, std::string>) {
          if (!value.empty()) {
            texts_.resize(numbers_.size());
            texts_.back() = value;
          }
        }
      },
      cell);
}

nb::object FrameColumn::to_python() const {
  if (texts_.empty()) {
    const auto fill = [&]<class Number>(Number* to) {
      std::ranges::transform(numbers_, to, [](long double x) { return static_cast<Number>(x); });
    };
    const auto is_whole = [](long double x) { return x == std::floor(x) && std::abs(x) < 0x1p63; };
    return std::ranges::all_of(numbers_, is_whole)
               ? make_array<std::int64_t>({{numbers_.size()}}, fill)
               : make_array<double>({{numbers_.size()}}, fill);
  }
  nb::list list;
  for (std::size_t row = 0; row < numbers_.size(); ++row) {
    list.append(row < texts_.size() && !texts_[row].empty()
                    ? to_text(texts_[row])
                    : nb::float_(static_cast<double>(numbers_[row])));
  }
  return list;
}

}  // namespace tallywalk
