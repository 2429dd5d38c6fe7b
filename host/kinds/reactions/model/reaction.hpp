// Resolves and checks one reaction.
#pragma once

#include "host/kinds/reactions/model/model.hpp"
#include "host/kinds/reactions/model/names.hpp"

namespace tallywalk {

ModelReaction resolve_reaction(const Reaction& written, NetworkNames& names);

/// The whole number from 0 up to 2^53 that `value` equals but for rounding, if there is one.
std::optional<double> as_count(double value);

}  // namespace tallywalk
