// The labels of a finite chain.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "tallywalk/finite_chain_result.hpp"

namespace tallywalk {

/// `count` integers from `first` on.
States integer_states(double first, std::size_t count);

/// Numeric states if every label is a number, and otherwise names.
States states_from_labels(const std::vector<std::string>& labels);

/// Throws an `InputError` about `key` unless the states are distinct, finite and not too many.
void validate(const States& states, const std::string& key);

/// The place of a state. A label such as "3" and the number 3 stand for each other.
std::optional<std::size_t> find_state(const States& states, const std::string& label);
std::optional<std::size_t> find_state(const States& states, double value);

/// The mean and quantiles of theta under `weights`, which need not sum to 1.
ThetaSummary summarize_theta(const States& states, std::span<const double> weights);

}  // namespace tallywalk
