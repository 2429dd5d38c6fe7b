#include "host/kinds/finite_chain/output/state_rows.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/base/wording.hpp"
#include "host/io/terminal.hpp"
#include "host/kinds/finite_chain/model/chain_states.hpp"

namespace tallywalk {

std::string StateRun::name(const States& states) const {
  const auto of = [&](std::size_t i) {
    return states.numeric() ? figure(states.values[i], 9) : shortened(states.names[i]);
  };
  return end - begin == 1 ? of(begin) : of(begin) + " to " + of(end - 1);
}

double StateRun::sum(std::span<const double> law) const {
  return std::reduce(law.begin() + begin, law.begin() + end);
}

std::vector<StateRun> shown_states(const States& states, const std::vector<double>& weights,
                                   std::size_t most) {
  std::vector<StateRun> runs;
  std::size_t begin = 0;
  std::size_t end = states.size();
  const bool ordered = states.numeric() && std::ranges::is_sorted(states.values);
  if (end > most && ordered) {
    for (double mass = 0; begin + 1 < end && (mass += weights[begin]) < 5e-4;) {
      ++begin;
    }
    for (double mass = 0; begin + 1 < end && (mass += weights[end - 1]) < 5e-4;) {
      --end;
    }
  }
  const std::size_t width = ordered ? (end - begin - 1) / most + 1 : 1;
  for (; begin < end; begin += width) {
    runs.push_back({begin, std::min(begin + width, end)});
  }
  if (runs.size() > most) {
    std::ranges::stable_sort(runs, std::greater(),
                             [&](StateRun run) { return weights[run.begin]; });
    runs.resize(most);
  }
  return runs;
}

std::vector<double> shares_of_counts(std::span<const std::uint64_t> counts) {
  const auto total = static_cast<double>(std::reduce(counts.begin(), counts.end()));
  std::vector<double> shares(counts.size());
  std::ranges::transform(counts, shares.begin(),
                         [=](std::uint64_t count) { return static_cast<double>(count) / total; });
  return shares;
}

double mass_on(std::span<const std::uint32_t> states, std::span<const double> law) {
  return law.empty() ? NAN
                     : std::transform_reduce(states.begin(), states.end(), 0.0, std::plus(),
                                             [&](std::uint32_t i) { return law[i]; });
}

LawsAtTimes::LawsAtTimes(const FiniteChainResult& result)
    : exact(result.exact.at_times), peak(result.states.size()) {
  if (result.empirical) {
    std::ranges::transform(result.empirical->at_times, std::back_inserter(sampled),
                           shares_of_counts);
  }
  for (const std::vector<double>& law : sampled.empty() ? exact : sampled) {
    std::ranges::transform(law, peak, peak.begin(),
                           [](double a, double b) { return std::max(a, b); });
  }
  for (const CommunicatingClass& found : result.exact.classes) {
    if (double& share = peak[found.states[0]];
        found.recurrent && found.states.size() == 1 && share > 0 && !result.states.numeric()) {
      share += 1;
    }
  }
}

bool is_about_absorption(const FiniteChainResult& result) {
  return !result.stop_states.empty() || is_absorbing(result.exact);
}

}  // namespace tallywalk
