#include "tallywalk/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {

Sweep Sweep::grid(std::vector<Axis> axes) {
  const FloatingPointScope scope;
  return {std::move(axes), true};
}

Sweep Sweep::table(std::vector<Axis> columns) {
  const FloatingPointScope scope;
  return {std::move(columns), false};
}

Sweep::Sweep(std::vector<Axis> axes, bool is_grid) : axes_(std::move(axes)), is_grid_(is_grid) {
  if (axes_.empty()) {
    throw InputError("the sweep has no parameter", "sweep", "add one, as in mu = [0.9, 1.0]");
  }
  double size = 1;
  for (const Axis& axis : axes_) {
    const auto& [name, values] = axis;
    const auto fail = [&](const char* fault) {
      throw InputError(fmt::format("the sweep's {} {}", axis.first, fault), "sweep." + axis.first);
    };
    if (values.empty() || std::ranges::any_of(values, [](double x) { return std::isnan(x); })) {
      fail("lacks a value");
    }
    if (std::ranges::count(axes_, name, &Axis::first) > 1) {
      fail("is given twice");
    }
    if (!is_grid && values.size() != axes_.front().second.size()) {
      fail("is not as long as the first column");
    }
    size = (is_grid ? size : 1) * static_cast<double>(values.size());
  }
  if (size > max_sweep_points) {
    throw InputError(fmt::format("the sweep has {:.0f} points", size), "sweep",
                     fmt::format("the limit is {}", max_sweep_points));
  }
  size_ = static_cast<std::uint64_t>(size);
}

std::vector<double> Sweep::values(std::uint64_t point) const {
  std::vector<double> values(axes_.size());
  for (std::size_t k = axes_.size(); k-- > 0;) {
    const std::vector<double>& axis = axes_[k].second;
    values[k] = axis[point % axis.size()];
    point /= is_grid_ ? axis.size() : 1;
  }
  return values;
}

Parameters Sweep::parameters(std::uint64_t point) const {
  Parameters parameters;
  for (std::size_t k = 0; const double value : values(point)) {
    parameters[axes_[k++].first] = value;
  }
  return parameters;
}

std::string Sweep::describe(std::uint64_t point) const {
  const FloatingPointScope scope;
  std::string text;
  for (std::size_t k = 0; const double value : values(point)) {
    text += fmt::format("{}{} = {}", k == 0 ? "" : ", ", axes_[k].first, value);
    ++k;
  }
  return text;
}

}  // namespace tallywalk
