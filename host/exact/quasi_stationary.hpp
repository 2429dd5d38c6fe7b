// The limit of the law given that the process has not been absorbed.
#pragma once

#include <optional>

#include "host/exact/reach.hpp"

namespace tallywalk {

/// For a process that is sure to be absorbed, but not at once. Nothing if the law does not settle
/// as more states are taken in.
std::optional<Piece> quasi_stationary_law(const Process& process, const Reach& reach,
                                          const Pieces& start);

}  // namespace tallywalk
