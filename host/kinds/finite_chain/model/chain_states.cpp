#include "host/kinds/finite_chain/model/chain_states.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "host/base/wording.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"
#include "tallywalk/transition_matrix.hpp"

namespace tallywalk {
namespace {

std::optional<double> value_of(std::string_view label) {
  double value = 0;
  const auto [end, error] = std::from_chars(label.begin(), label.end(), value);
  const bool valid = error == std::errc() && end == label.end() && std::isfinite(value);
  return valid ? std::optional(value) : std::nullopt;
}

template <class Label>
std::optional<Label> repeated(std::vector<Label> labels) {
  if (!std::ranges::is_sorted(labels)) {
    std::ranges::sort(labels);
  }
  const auto pair = std::ranges::adjacent_find(labels);
  return pair == labels.end() ? std::nullopt : std::optional(*pair);
}

}  // namespace

std::string States::label(std::size_t index) const {
  const FloatingPointScope scope;
  return numeric() ? fmt::to_string(values[index]) : names[index];
}

States integer_states(double first, std::size_t count) {
  States states{.values = std::vector<double>(count)};
  std::iota(states.values.begin(), states.values.end(), first);
  return states;
}

States states_from_labels(const std::vector<std::string>& labels) {
  States states;
  for (const std::string& label : labels) {
    const auto value = value_of(label);
    // A code such as 007 keeps its zeros.
    if (!value || (label.size() > 1 && label[0] == '0' && label[1] != '.')) {
      return {.names = labels};
    }
    states.values.push_back(*value);
  }
  return states;
}

void validate(const States& states, const std::string& key) {
  if (states.numeric() && !states.names.empty()) {
    throw InputError("states holds both numbers and names", key, "put all labels in quotes");
  }
  if (states.size() > max_states) {
    throw InputError(
        fmt::format("there are {} states, and the limit is {}", states.size(), max_states), key);
  }
  if (!std::ranges::all_of(states.values, [](double value) { return std::isfinite(value); })) {
    throw InputError("a state is not a finite number", key,
                     "for all integers from 0 on, write { from = 0, to = inf }");
  }
  const auto value = repeated(states.values);
  if (const auto label = value ? fmt::to_string(*value) : repeated(states.names)) {
    throw InputError(fmt::format("two states have the label {}", shortened(*label)), key,
                     "give each state a label of its own");
  }
}

std::optional<std::size_t> find_state(const States& states, const std::string& label) {
  if (const auto value = value_of(label); value && states.numeric()) {
    return find_state(states, *value);
  }
  const auto found = std::ranges::find(states.names, label);
  return found == states.names.end() ? std::nullopt
                                     : std::optional<std::size_t>(found - states.names.begin());
}

std::optional<std::size_t> find_state(const States& states, double value) {
  if (!states.numeric()) {
    return find_state(states, fmt::to_string(value));
  }
  // A grid's 0.3 may be 0.30000000000000004, and its 0 may be 1e-17.
  const auto gap = [&](double state) { return std::abs(state - value); };
  const auto nearest = std::ranges::min_element(states.values, {}, gap);
  const std::size_t index = nearest - states.values.begin();
  const double beside = states.values[index > 0 ? index - 1 : states.size() - 1];
  return gap(*nearest) <= 1e-6 * gap(beside) ? std::optional(index) : std::nullopt;
}

bool is_absorbing(const FiniteChainExact& exact) {
  const auto& classes = exact.classes;
  const auto recurrent = std::ranges::count_if(classes, &CommunicatingClass::recurrent);
  return exact.target.empty() && recurrent < std::ssize(classes) &&
         (recurrent > 1 ||
          std::ranges::find_if(classes, &CommunicatingClass::recurrent)->states.size() == 1);
}

ThetaSummary summarize_theta(const States& states, std::span<const double> weights) {
  if (!states.numeric() || weights.empty()) {
    return {};
  }
  std::vector<std::pair<double, double>> atoms;
  long double total = 0;
  long double sum = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    atoms.emplace_back(states.values[i], weights[i]);
    total += weights[i];
    sum += static_cast<long double>(weights[i]) * states.values[i];
  }
  if (!std::ranges::is_sorted(atoms)) {
    std::ranges::sort(atoms);
  }
  ThetaSummary summary{.mean = static_cast<double>(sum / total)};
  long double squares = 0;
  for (const auto& [value, weight] : atoms) {
    squares += weight * (value - sum / total) * (value - sum / total);
  }
  summary.sd = static_cast<double>(std::sqrt(squares / total));
  auto atom = atoms.begin();
  long double below = 0;
  for (const double level : quantile_levels) {
    // A distribution function that reaches the level but for rounding has reached it.
    for (; below + atom->second < (level - 1e-13) * total; ++atom) {
      below += atom->second;
    }
    summary.quantiles.push_back(atom->first);
  }
  return summary;
}

}  // namespace tallywalk
