#include "host/kinds/finite_chain/io.hpp"

namespace tallywalk {

void add_figures(PointSummary& summary, const FiniteChainResult& result) {
  constexpr double absent = Figure::absent;
  constexpr std::size_t most_states = 16;
  const auto& sample = result.empirical;
  const FiniteChainExact& exact = result.exact;
  const auto sampled = [&](std::optional<double> FiniteChainSample::* field) {
    return Figure::of(sample, [&](const auto& found) { return (found.*field).value_or(absent); });
  };
  std::vector<Figure>& figures = summary.figures;
  if (result.states.numeric()) {
    figures.push_back({"mean", sampled(&FiniteChainSample::mean),
                       sampled(&FiniteChainSample::mean_se), exact.mean.value_or(absent)});
  }
  for (std::size_t k = 0; k < result.states.size() && result.states.size() <= most_states; ++k) {
    const auto share = [&](const FiniteChainSample& found) {
      return static_cast<double>(found.counts[k]) / static_cast<double>(found.chains) /
             static_cast<double>(found.steps);
    };
    figures.push_back({"share_" + result.states.label(k), Figure::of(sample, share), absent,
                       Figure::at(sample ? exact.occupancy : exact.limit, k)});
  }
  figures.insert(
      figures.end(),
      {{"acceptance_rate", sampled(&FiniteChainSample::acceptance_rate), absent,
        exact.acceptance_rate.value_or(absent)},
       {"spectral_gap", absent, absent, exact.spectral_gap.value_or(absent)},
       {"mixing_time", absent, absent, Figure::of(exact.mixing_time, std::identity())},
       {"autocorrelation_time", absent, absent, exact.autocorrelation_time.value_or(absent)}});
  if (result.convergence) {
    summary.convergence = result.convergence->status;
  }
}

}  // namespace tallywalk
