// Builds, checks and looks up the states of a finite chain.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "tallywalk/finite_chain_result.hpp"

namespace tallywalk {

/// Returns `count` integers from `first` on.
States integer_states(double first, std::size_t count);

/// Returns numeric states if every label is a number, and otherwise names.
States states_from_labels(const std::vector<std::string>& labels);

/// Throws an `InputError` about `key` unless the states are distinct, finite and not too many.
void validate(const States& states, const std::string& key);

/// Returns the index of a state. A label such as "3" and the number 3 stand for each other.
std::optional<std::size_t> find_state(const States& states, const std::string& label);
std::optional<std::size_t> find_state(const States& states, double value);

/// Returns whether a Markov chain has transient states, and ends in an absorbing state or in one of
/// several classes. What matters about such a chain is where and when it ends.
bool is_absorbing(const FiniteChainExact& exact);

/// Returns the moments and quantiles of theta under `weights`, which need not sum to 1.
ThetaSummary summarize_theta(const States& states, std::span<const double> weights);

}  // namespace tallywalk
