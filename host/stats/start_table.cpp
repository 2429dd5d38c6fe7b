#include "host/stats/start_table.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>

namespace tallywalk {

StartTable::StartTable(StateWeights weights) {
  std::ranges::sort(weights);
  const auto heaviest = std::ranges::max_element(weights, {}, &StateWeights::value_type::second);
  assert(heaviest != weights.end() && heaviest->second > 0);
  mode = heaviest->first;
  double total = 0;
  for (const auto& [state, weight] : weights) {
    total += weight;
  }
  // The cuts are summed in integers, where a tiny share is not lost beside a large one. The mode
  // takes what the others leave of 2^64, which unsigned arithmetic gives as their negative sum.
  const auto share_of = [total](double weight) {
    return static_cast<std::uint64_t>(std::round(weight / total * 0x1p64));
  };
  std::uint64_t others = 0;
  for (auto entry = weights.begin(); entry != weights.end(); ++entry) {
    others += entry == heaviest ? 0 : share_of(entry->second);
  }
  std::uint64_t cut = 0;
  for (auto entry = weights.begin(); entry != weights.end(); ++entry) {
    const std::uint64_t share = entry == heaviest ? -others : share_of(entry->second);
    if (share > 0 || entry == heaviest) {
      states.push_back(entry->first);
      cuts.push_back(cut += share);
    }
  }
  cuts.pop_back();
}

}  // namespace tallywalk
