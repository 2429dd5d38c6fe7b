#include <cmath>

#include "host/kinds/finite_chain/io.hpp"
#include "host/kinds/finite_chain/output/state_rows.hpp"

namespace tallywalk {
namespace {

constexpr double absent = Figure::absent;
constexpr std::size_t most_states_in_figures = 16;

/// The samples give only the share that arrived by the last step. The other figures have no limit
/// on steps.
void add_passage_figures(std::vector<Figure>& figures, const FiniteChainResult& result) {
  if (const auto& sample = result.empirical) {
    const double share = sample->first_passage->share;
    figures.push_back({"arrived", share,
                       std::sqrt(share * (1 - share) / static_cast<double>(sample->chains)),
                       mass_on(result.stop_states, result.exact.final)});
  }
  const auto& passage = result.exact.first_passage;
  figures.push_back({.name = "passage_probability",
                     .exact = Figure::of(passage, std::mem_fn(&ChainPassage::probability))});
  figures.push_back(
      {.name = "passage_mean", .exact = Figure::of(passage, std::mem_fn(&ChainPassage::mean))});
}

void add_last_time_figures(std::vector<Figure>& figures, const FiniteChainResult& result) {
  const std::vector<double> sampled = result.empirical
                                          ? shares_of_counts(result.empirical->at_times.back())
                                          : std::vector<double>();
  for (std::size_t i = 0; i < result.states.size(); ++i) {
    figures.push_back(
        {"last_time_" + result.states.label(i), Figure::at(sampled, i), absent,
         has_reference(result) ? Figure::at(result.exact.at_times.back(), i) : absent});
  }
}

}  // namespace

void add_figures(PointSummary& summary, const FiniteChainResult& result) {
  const bool has_few_states = result.states.size() <= most_states_in_figures;
  const auto& sample = result.empirical;
  const FiniteChainExact& exact = result.exact;
  const auto sampled = [&](std::optional<double> FiniteChainSample::* field) {
    return Figure::of(sample, [&](const auto& found) { return (found.*field).value_or(absent); });
  };
  std::vector<Figure>& figures = summary.figures;
  if (!result.stop_states.empty()) {
    add_passage_figures(figures, result);
  }
  if (!result.times.empty() && has_few_states) {
    add_last_time_figures(figures, result);
  }
  if (result.states.numeric()) {
    figures.push_back({"mean", sampled(&FiniteChainSample::mean),
                       sampled(&FiniteChainSample::mean_se), exact.mean.value_or(absent)});
  }
  for (std::size_t k = 0; k < result.states.size() && has_few_states; ++k) {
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
  if (const auto convergence = shown_convergence(result)) {
    summary.convergence = convergence->status;
  }
}

}  // namespace tallywalk
