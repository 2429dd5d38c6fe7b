// Arranges a wide or a long table of draws by variable, chain and draw.
#pragma once

#include <cstddef>

#include "tallywalk/diagnostics.hpp"

namespace tallywalk {

struct ReadDraws {
  Draws draws;
  /// This counts the rows that Stan's column divergent__ flags.
  std::size_t divergences = 0;
};

/// Without `has_index_columns`, the rows are one chain in order, and a column called chain or draw
/// is a variable.
ReadDraws arrange_draws(const DataTable& table, bool has_index_columns);

/// Returns the draws, with a note on any divergences.
Draws with_notes(ReadDraws read);

}  // namespace tallywalk
