// The exact references of a reaction network.
#pragma once

#include <optional>

#include "host/kinds/reactions/model/model.hpp"

namespace tallywalk {

/// Solves the forward equation in about so many `operations`. Throws a `RunError` that says why if
/// it cannot.
ReactionExact solve_forward_equation(const ReactionModel& model, double operations);

/// The means and variances, where every rate is affine in the populations, and otherwise nothing.
/// Throws a `RunError` if they would take more than so many `operations`.
std::optional<ReactionExact> solve_moments(const ReactionModel& model, double operations);

/// The forward equation, or else the moments, or else the `RunError` of the forward equation.
ReactionExact solve_network(const ReactionModel& model, double operations);

}  // namespace tallywalk
