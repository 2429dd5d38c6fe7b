// Replays single trajectories of the event step.
#pragma once

#include "host/kinds/birth_death/sampling/event_tables.hpp"

namespace tallywalk {

/// Returns the very trajectory that the tally holds, cut off once it has more than `most_jumps`.
Path replay_events(const EventTables& tables, const std::vector<double>& times,
                   std::uint64_t number, std::size_t most_jumps);

}  // namespace tallywalk
