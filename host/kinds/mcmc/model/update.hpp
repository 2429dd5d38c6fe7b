// The lines of a Gibbs sweep or of a proposal.
#pragma once

#include <optional>

#include "host/formula/draw_statement.hpp"
#include "kernels/mcmc/step/moves.hpp"

namespace tallywalk {

struct Update : DrawStatement {
  /// A `discrete` update has the law uniform(low, high), and a `metropolis` update has flat().
  kernels::UpdateKind kind = kernels::UpdateKind::draw;
  /// The log weight or log density of an update that is no draw, in log space.
  std::optional<Formula> conditional = {};
};

/// Reads a line of `updates`: a draw, "s ~ discrete(low, high, LOG_WEIGHT)" or
/// "a ~ metropolis(LOG_DENSITY)".
Update parse_update(std::string_view text, const Scope& scope, std::span<const Bounds> bounds);

}  // namespace tallywalk
