// Chooses the variables that a summary and a report have room for.
#pragma once

#include <cstddef>
#include <vector>

#include "tallywalk/samplers_result.hpp"

namespace tallywalk {

/// An indexed variable of up to this many elements is shown whole.
inline constexpr std::size_t most_elements_shown = 12;

/// The variables that the summary lists, in their order. A long indexed variable, or a long list of
/// others, is represented by those with the extreme means and the least effective sample size.
std::vector<std::size_t> summarised_variables(const SamplerResult& result);

/// At most `most` variables for plots of their own. Those without an index come first.
std::vector<std::size_t> plotted_variables(const SamplerResult& result, std::size_t most);

}  // namespace tallywalk
