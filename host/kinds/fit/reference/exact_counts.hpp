// The likelihood of exact counts, which is the product of the transition probabilities between
// them.
#pragma once

#include <vector>

#include "host/kinds/fit/reference/likelihood.hpp"
#include "host/numerics/budget.hpp"

namespace tallywalk {

using ChangeGroups = std::vector<std::vector<std::size_t>>;

/// Divides the indices of the changes into sets that have equal gaps and nearby counts.
ChangeGroups groups_with_equal_gaps(const std::vector<Change>& changes);

/// Adds the log probabilities of the changes to `found`, and keeps its place up to date, so that it
/// names the change at fault when this throws. It ends early at the effort's floor.
void add_changes(const Process& process, const std::vector<Change>& changes,
                 const ChangeGroups& groups, const Effort& effort, Budget& budget,
                 Likelihood& found);

}  // namespace tallywalk
