// Recognises rates that need no interpreter: those of mass action, and those that fit a table.
#pragma once

#include <optional>

#include "host/formula/graph.hpp"
#include "host/kinds/reactions/model/model.hpp"
#include "kernels/reactions/network.hpp"

namespace tallywalk {

struct ProductRate {
  float constant;
  kernels::RateFactors factors;
};

/// The rate times `scale` as k, k*A, k*A*B or k*A*(A - 1), if it has one of those forms and is 0
/// whenever the reaction lacks a reactant. The first `species` slots are the populations.
std::optional<ProductRate> as_product_rate(const ModelReaction& reaction, Expression rate,
                                           int species, double scale);

/// Fills in the network's table of `rates`, if each is a function of one species and some are
/// costly. The values come from the program for those rates, so the table changes no trajectory.
void tabulate_rates(std::span<const Expression> rates, kernels::CompiledNetwork& network);

}  // namespace tallywalk
