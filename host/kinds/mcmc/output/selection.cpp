#include "host/kinds/mcmc/output/selection.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace tallywalk {
namespace {

using Positions = std::vector<std::size_t>;

constexpr std::size_t most_plain_shown = 100;

Positions elements_of(const IndexedVariable& variable) {
  Positions positions(variable.labels.size());
  std::iota(positions.begin(), positions.end(), variable.first);
  return positions;
}

/// The variables that have no index.
Positions plain_variables(const SamplerResult& result) {
  Positions positions(result.variables.size());
  std::iota(positions.begin(), positions.end(), 0);
  for (const IndexedVariable& variable : result.indexed) {
    std::erase_if(positions, [&](std::size_t k) {
      return k >= variable.first && k < variable.first + variable.labels.size();
    });
  }
  return positions;
}

/// Adds the three lowest and the three highest means, and the least effective sample size.
void add_extremes(Positions positions, const Posterior& sample, std::set<std::size_t>& shown) {
  const auto nan_first = [](const std::vector<double>& values) {
    return [&values](std::size_t k) { return std::fmax(values[k], -HUGE_VAL); };
  };
  shown.insert(std::ranges::min(positions, {}, nan_first(sample.ess)));
  std::ranges::stable_sort(positions, {}, nan_first(sample.mean));
  shown.insert(positions.begin(), positions.begin() + 3);
  shown.insert(positions.end() - 3, positions.end());
}

}  // namespace

Positions summarised_variables(const SamplerResult& result) {
  std::set<std::size_t> shown;
  const auto add = [&](const Positions& positions, std::size_t most, std::size_t leading) {
    const bool is_whole = positions.size() <= most || !result.empirical;
    shown.insert(positions.begin(), is_whole
                                        ? positions.end()
                                        : positions.begin() + static_cast<std::ptrdiff_t>(leading));
    if (!is_whole) {
      add_extremes(positions, *result.empirical, shown);
    }
  };
  add(plain_variables(result), most_plain_shown, most_elements_shown);
  for (const IndexedVariable& variable : result.indexed) {
    add(elements_of(variable), most_elements_shown, 0);
  }
  return {shown.begin(), shown.end()};
}

Positions plotted_variables(const SamplerResult& result, std::size_t most) {
  Positions positions = plain_variables(result);
  for (const IndexedVariable& variable : result.indexed) {
    positions.push_back(variable.first);
  }
  positions.resize(std::min(positions.size(), most));
  return positions;
}

}  // namespace tallywalk
