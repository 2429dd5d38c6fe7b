#include "host/kinds/finite_chain/model/chain_start.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "host/base/cancellation.hpp"
#include "host/base/wording.hpp"
#include "host/kinds/finite_chain/model/chain_states.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

[[noreturn]] void refuse_label(const States& states, const std::string& label, const char* key) {
  throw InputError(fmt::format("{} is {}, which is not a state", key, shortened(label)), key,
                   states.numeric() ? fmt::format("the {} states run from {} to {}", states.size(),
                                                  states.values.front(), states.values.back())
                                    : suggest(label, states.names));
}

std::vector<double> point_mass(const ChainModel& model, std::size_t state) {
  std::vector<double> law(model.size());
  law[state] = 1;
  return law;
}

std::vector<double> start_law(const ChainModel& model, DefaultStart /*start*/) {
  return point_mass(model, std::ranges::max_element(model.log_target) - model.log_target.begin());
}

std::vector<double> start_law(const ChainModel& /*model*/, StationaryStart /*start*/) {
  return {};
}

/// The label is a number or a name.
template <class Label>
std::vector<double> start_law(const ChainModel& model, const Label& label) {
  if (const auto state = find_state(model.states, label)) {
    return point_mass(model, *state);
  }
  if (fmt::to_string(label) != "stationary") {
    refuse_label(model.states, fmt::to_string(label), "initial");
  }
  return {};
}

std::vector<double> start_law(const ChainModel& /*model*/, const StartWeights& start) {
  std::vector<double> law = start.weights;
  const double total = std::reduce(law.begin(), law.end());
  if (std::ranges::any_of(law, [](double weight) { return weight < 0; }) || !(total > 0) ||
      std::isinf(total)) {
    throw InputError("the weights of initial are no distribution", "initial",
                     "weights are finite and not negative, and at least one is positive");
  }
  for (double& weight : law) {
    weight /= total;
  }
  return law;
}

}  // namespace

std::vector<double> find_start(const ChainModel& model, const ChainStart& initial,
                               bool is_infinite) {
  std::vector<double> law =
      std::visit([&](const auto& start) { return start_law(model, start); }, initial);
  if (law.empty()) {
    return law;
  }
  if (law.size() > model.size() || (law.size() < model.size() && !is_infinite)) {
    throw InputError(fmt::format("initial has {} weights for {} states", law.size(), model.size()),
                     "initial", "give one weight for each state");
  }
  law.resize(model.size());
  for (std::size_t i = 0; i < law.size() && model.is_metropolis(); ++i) {
    if (law[i] > 0 && std::isinf(model.log_target[i])) {
      throw InputError(fmt::format("chains would start at {}, which has probability 0",
                                   shortened(model.states.label(i))),
                       "initial", "leave initial out to start at the most probable state");
    }
  }
  return law;
}

std::vector<std::uint32_t> find_stop_states(const States& states,
                                            const std::vector<StateLabel>& labels) {
  // `find_state` passes over all states, which would be slow for a long list.
  std::unordered_map<std::string, std::uint32_t> by_label;
  for (std::uint32_t i = 0; i < states.size() && labels.size() > 64; ++i) {
    by_label.emplace(states.label(i), i);
  }
  const auto index_of = [&](const auto& label) -> std::uint32_t {
    const std::string text = fmt::to_string(label);
    if (const auto found = by_label.find(text); found != by_label.end()) {
      return found->second;
    }
    check_cancellation();
    const auto state = find_state(states, label);
    if (!state) {
      refuse_label(states, text, "stop_at");
    }
    return *state;
  };
  std::vector<std::uint32_t> indices;
  indices.reserve(labels.size());
  for (const StateLabel& label : labels) {
    indices.push_back(std::visit(index_of, label));
  }
  std::ranges::sort(indices);
  indices.erase(std::ranges::unique(indices).begin(), indices.end());
  return indices;
}

}  // namespace tallywalk
