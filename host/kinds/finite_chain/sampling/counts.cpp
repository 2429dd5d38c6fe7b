#include "host/kinds/finite_chain/sampling/counts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/kinds/finite_chain/model/chain_states.hpp"

namespace tallywalk {
namespace {

using kernels::ChainTotals;
using kernels::u128;

constexpr std::array histograms = {&ChainTotals::visits, &ChainTotals::after_warmup,
                                   &ChainTotals::final};
constexpr std::array wide_sums = {&ChainTotals::score_sum, &ChainTotals::score_squares};

/// Squares are taken about the whole part of the mean, where they are exact and do not cancel.
double score_standard_error(const ChainTotals& totals, std::uint64_t chains) {
  const u128 whole = totals.score_sum / chains;
  const auto rest = static_cast<long double>(totals.score_sum % chains);
  const u128 squares = totals.score_squares - 2 * whole * totals.score_sum + chains * whole * whole;
  const long double spread = static_cast<long double>(squares) - rest * rest / chains;
  return static_cast<double>(std::sqrt(spread / (chains - 1) / chains));
}

/// A step that stays may have accepted a proposal of its own state. The kernels cannot tell that
/// from a rejection, so such proposals enter by their expected number, given the states left.
double acceptance_rate(const ChainModel& model, const ChainTotals& totals, double all_steps) {
  double accepted = static_cast<double>(totals.moves);
  if (model.moves == ChainModel::Moves::any_state) {
    accepted += all_steps / model.size();
  }
  for (std::uint32_t i = 0; i < model.matrix.rows(); ++i) {
    const std::uint64_t departures = totals.visits[i] + totals.after_warmup[i] - totals.final[i];
    accepted += static_cast<double>(departures) * model.matrix.at(i, i);
  }
  return std::min(accepted / all_steps, 1.0);
}

/// A chain that arrives at step T of N stays there, so it is seen in the set at N + 1 - T of the
/// steps from 0 to N. The visits thus give the sum of the arrival times.
SampledPassage sampled_passage(const ChainModel& model, const ChainEnsemble& ensemble,
                               const FiniteChainSample& sample) {
  u128 arrived = 0;
  u128 steps_in_set = 0;
  for (const std::uint32_t i : model.stop_states) {
    arrived += sample.final[i];
    steps_in_set += u128{sample.counts[i]} + sample.after_warmup[i];
  }
  SampledPassage passage{static_cast<double>(arrived) / static_cast<double>(sample.chains)};
  if (arrived > 0 && ensemble.warmup == 0) {
    passage.mean = static_cast<double>(arrived * (sample.steps + 1) - steps_in_set) /
                   static_cast<double>(arrived);
  }
  return passage;
}

}  // namespace

ChainCounts::ChainCounts(std::size_t states, std::size_t times) {
  totals_.at_times.resize(times * states);
  for (const auto histogram : histograms) {
    (totals_.*histogram).resize(states);
  }
}

void ChainCounts::merge(const ChainCounts& other) {
  for (const auto histogram : histograms) {
    auto& counts = totals_.*histogram;
    std::ranges::transform(counts, other.totals_.*histogram, counts.begin(), std::plus());
  }
  for (const auto sum : wide_sums) {
    totals_.*sum += other.totals_.*sum;
  }
  std::ranges::transform(totals_.at_times, other.totals_.at_times, totals_.at_times.begin(),
                         std::plus());
  totals_.moves += other.totals_.moves;
}

void ChainCounts::save(Words& words) const {
  for (const auto histogram : histograms) {
    append_list(words, totals_.*histogram);
  }
  for (const auto sum : wide_sums) {
    words.push_back(static_cast<std::uint64_t>(totals_.*sum));
    words.push_back(static_cast<std::uint64_t>(totals_.*sum >> 64));
  }
  words.push_back(totals_.moves);
  // These have no length before them, so a study without times has the words of every release.
  words.insert(words.end(), totals_.at_times.begin(), totals_.at_times.end());
}

void ChainCounts::load(WordReader& words) {
  for (const auto histogram : histograms) {
    const auto counts = words.list();
    WordReader::expect(counts.size() == (totals_.*histogram).size());
    (totals_.*histogram).assign(counts.begin(), counts.end());
  }
  for (const auto sum : wide_sums) {
    const auto halves = words.take(2);
    totals_.*sum = u128{halves[1]} << 64 | halves[0];
  }
  totals_.moves = words.word();
  std::ranges::copy(words.take(totals_.at_times.size()), totals_.at_times.begin());
}

FiniteChainSample ChainCounts::sample(const ChainModel& model, const ChainEnsemble& ensemble,
                                      double theta_per_score) const {
  FiniteChainSample sample{.chains = std::reduce(totals_.final.begin(), totals_.final.end()),
                           .steps = ensemble.steps,
                           .counts = totals_.visits,
                           .after_warmup = totals_.after_warmup,
                           .final = totals_.final};
  const std::vector<double> visits(totals_.visits.begin(), totals_.visits.end());
  static_cast<ThetaSummary&>(sample) = summarize_theta(model.states, visits);
  if (sample.mean && sample.chains > 1) {
    sample.mean_se = theta_per_score * score_standard_error(totals_, sample.chains);
  }
  for (auto first = totals_.at_times.begin(); first != totals_.at_times.end();
       first += model.size()) {
    sample.at_times.emplace_back(first, first + model.size());
  }
  if (!model.stop_states.empty()) {
    sample.first_passage = sampled_passage(model, ensemble, sample);
  } else if (model.is_metropolis()) {
    sample.acceptance_rate =
        acceptance_rate(model, totals_, static_cast<double>(sample.chains * sample.steps));
  }
  return sample;
}

}  // namespace tallywalk
