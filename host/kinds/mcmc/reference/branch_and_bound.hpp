// Searches a formula for peaks that a grid around the known one could miss.
#pragma once

#include "host/kinds/mcmc/reference/unconstrained_density.hpp"

namespace tallywalk {

/// Adds a probe on every peak that has mass, and sets `unseen`. Returns false as soon as a probe
/// lies far above the survey's peak. Throws a `RunError` if its budget ends with too much in doubt.
bool search_for_peaks(UnconstrainedDensity& density, const SamplerModel& model, Survey& found);

}  // namespace tallywalk
