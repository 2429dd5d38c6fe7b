// The marks that show a population over time.
#pragma once

#include <array>
#include <cstdint>

#include "host/io/plots/plot.hpp"
#include "tallywalk/outcome.hpp"

namespace tallywalk {

/// A plot takes at most this many of a long study's times.
inline constexpr std::size_t most_plotted_times = 400;

/// The values at those times.
Series thinned(const Series& values);

/// Draws the central 95% and 50% of a law, from a series for each of the `quantile_levels`. With a
/// `name`, the legend has one entry for both.
void add_quantile_bands(Plot& plot, const Series& times,
                        const std::array<Series, quantile_levels.size()>& quantiles,
                        const char* colour, const std::string& name = {});

/// The course of a trajectory at evenly spaced times, from its first jump time to `last_time`.
struct PlottedPath {
  PlottedPath(const Series& jump_times, const std::vector<std::int64_t>& jump_states,
              double last_time);

  Series times;
  Series states;
};

/// Only the first path has an entry in the legend.
Pen path_pen(bool is_first);

}  // namespace tallywalk
