// Finds where a density on the populations has its mass, given that it has one peak.
#pragma once

#include <cstdint>
#include <functional>

namespace tallywalk {

using LogDensity = std::function<double(std::int64_t)>;

/// Returns a state within a fraction of its square root of the mode, or -1 if there is no mass in
/// sight. The search gallops from `guess`.
std::int64_t find_mode(const LogDensity& log_density, std::int64_t guess);

/// Returns a state in `direction` from the mode where the log density has fallen by `depth`, or
/// else an end of the range of populations.
std::int64_t find_tail(const LogDensity& log_density, std::int64_t mode, int direction,
                       double depth);

}  // namespace tallywalk
