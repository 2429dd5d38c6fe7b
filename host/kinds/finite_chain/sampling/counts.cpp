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

}  // namespace

ChainCounts::ChainCounts(std::size_t states) {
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
}

FiniteChainSample ChainCounts::sample(const ChainModel& model, std::uint64_t steps,
                                      double theta_per_score) const {
  FiniteChainSample sample{.chains = std::reduce(totals_.final.begin(), totals_.final.end()),
                           .steps = steps,
                           .counts = totals_.visits,
                           .after_warmup = totals_.after_warmup,
                           .final = totals_.final};
  const std::vector<double> visits(totals_.visits.begin(), totals_.visits.end());
  static_cast<ThetaSummary&>(sample) = summarize_theta(model.states, visits);
  if (sample.mean && sample.chains > 1) {
    sample.mean_se = theta_per_score * score_standard_error(totals_, sample.chains);
  }
  if (model.is_metropolis()) {
    sample.acceptance_rate =
        acceptance_rate(model, totals_, static_cast<double>(sample.chains * steps));
  }
  return sample;
}

}  // namespace tallywalk
