#include "host/io/plots/over_time.hpp"

#include <algorithm>
#include <cmath>

#include "host/io/terminal.hpp"

namespace tallywalk {

Series thinned(const Series& values) {
  Series kept;
  for (const std::size_t k : evenly_picked(values.size(), most_plotted_times)) {
    kept.push_back(values[k]);
  }
  return kept;
}

void add_quantile_bands(Plot& plot, const Series& times,
                        const std::array<Series, quantile_levels.size()>& quantiles,
                        const char* colour, const std::string& name) {
  const Series shown = thinned(times);
  plot.band(shown, thinned(quantiles[0]), thinned(quantiles[4]),
            {colour, name.empty() ? "95%" : name + ", 95%", 2, 0.12});
  plot.band(shown, thinned(quantiles[1]), thinned(quantiles[3]),
            {colour, name.empty() ? "50%" : "", 2, 0.24});
}

PlottedPath::PlottedPath(const Series& jump_times, const std::vector<std::int64_t>& jump_states,
                         double last_time) {
  for (std::size_t k = 0; k <= most_plotted_times; ++k) {
    times.push_back(
        std::lerp(jump_times.front(), last_time, static_cast<double>(k) / most_plotted_times));
    const auto jumps = std::ranges::upper_bound(jump_times, times.back()) - jump_times.begin();
    states.push_back(jumps == 0 ? NAN : static_cast<double>(jump_states[jumps - 1]));
  }
}

Pen path_pen(bool is_first) {
  return {"#555555", is_first ? "paths" : "", 1, 0.55};
}

}  // namespace tallywalk
