// Judges a sample of finite chains. The visits of one chain are correlated, so no test here takes
// them for independent draws.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/stats/evidence.hpp"
#include "host/stats/goodness.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/finite_chain.hpp"

namespace tallywalk {
namespace {

using Weights = std::vector<double>;

/// How often diagnostics may fail a run that has converged.
constexpr double convergence_level = 1e-4;

Weights divided(const std::vector<std::uint64_t>& counts, double by) {
  Weights shares;
  shares.reserve(counts.size());
  for (const std::uint64_t count : counts) {
    shares.push_back(static_cast<double>(count) / by);
  }
  return shares;
}

/// Tests each state, then each run of 4, 16, ... states, with Bonferroni's correction.
template <class Test>
double p_value_at_all_scales(Weights seen, Weights expected, Test test) {
  double least = 1;
  int scales = 0;
  for (; seen.size() > 1 || scales == 0; ++scales) {
    const std::size_t size = seen.size();
    for (std::size_t k = 0; k < size; ++k) {
      least = std::min(least, static_cast<double>(size) * test(seen[k], expected[k]));
      for (Weights* weights : {&seen, &expected}) {
        (*weights)[k / 4] = (k % 4 == 0 ? 0 : (*weights)[k / 4]) + (*weights)[k];
      }
    }
    seen.resize((size + 3) / 4);
  }
  return std::min(1.0, scales * least);
}

/// Whole chains are independent, and each spends a share from 0 to 1 of its steps in a set of
/// states.
double occupancy_p_value(const FiniteChainSample& sample, const FiniteChainExact& exact) {
  const auto chains = static_cast<double>(sample.chains);
  return p_value_at_all_scales(divided(sample.counts, chains * static_cast<double>(sample.steps)),
                               exact.occupancy, [&](double share, double p) {
                                 const bool slight =
                                     chains * (share - p) * (share - p) < p * (1 - p);
                                 return slight ? 1
                                               : share_p_value(std::min(share, 1.0), chains,
                                                               std::min(p, 1.0), exact.error_bound);
                               });
}

/// With c arrivals in a set of states, and m the sum over all steps of their chances of arriving
/// there, exp(s c - (e^s - 1) m) has a mean of at most 1 for any s, however the steps depend on
/// each other. Since m is random, s comes from a fixed list: plus or minus the powers of sqrt(2).
double arrivals_p_value(double arrivals, double expected) {
  constexpr double least_power = -64;
  constexpr double most_power = 12;
  // The kernels compare weights in float.
  expected = std::clamp(arrivals, expected * (1 - 0x1p-21), expected * (1 + 0x1p-21));
  if ((arrivals - expected) * (arrivals - expected) <= expected) {
    return 1;
  }
  const double best = std::log(arrivals / expected);
  const double power =
      std::clamp(std::round(2 * std::log2(std::abs(best))), least_power, most_power);
  const double s = std::copysign(std::exp2(power / 2), best);
  return 2 * (most_power - least_power + 1) * std::exp(std::expm1(s) * expected - s * arrivals);
}

/// This test has the power of all the steps, even where there are few chains.
std::optional<double> steps_p_value(const FiniteChainSample& sample,
                                    const FiniteChainExact& exact) {
  Weights departures;
  departures.reserve(sample.counts.size());
  for (std::size_t i = 0; i < sample.counts.size(); ++i) {
    departures.push_back(
        static_cast<double>(sample.counts[i] + sample.after_warmup[i] - sample.final[i]));
  }
  Weights expected = exact.step ? exact.step(departures) : Weights();
  if (expected.empty()) {
    return std::nullopt;
  }
  return p_value_at_all_scales(divided(sample.counts, 1), std::move(expected), arrivals_p_value);
}

/// The total variation of two laws, over at most `cells` runs of states of equal mass under `goal`.
double coarse_distance(const Weights& law, const Weights& goal, int cells) {
  Weights gaps(cells);
  double below = 0;
  for (std::size_t i = 0; i < law.size(); ++i) {
    gaps[std::min(cells - 1, static_cast<int>((below + goal[i] / 2) * cells))] += law[i] - goal[i];
    below += goal[i];
  }
  return std::transform_reduce(gaps.begin(), gaps.end(), 0.0, std::plus(),
                               [](double gap) { return std::abs(gap) / 2; });
}

}  // namespace

Verdict compare(const FiniteChainSample& sample, const FiniteChainExact& exact) {
  const bool has_laws = !exact.final.empty();
  if (has_laws && exact.final.size() != sample.final.size()) {
    throw InputError(fmt::format("the sample has {} states, and the reference has {}",
                                 sample.final.size(), exact.final.size()));
  }
  Evidence evidence;
  if (has_laws) {
    evidence.add(law_p_value(sample.final, exact.final, exact.error_bound), "the last states");
    evidence.add(occupancy_p_value(sample, exact), "the shares of the visits");
  }
  const std::optional<double> steps = steps_p_value(sample, exact);
  if (steps) {
    evidence.add(*steps, "the arrivals from step to step");
  }
  Verdict verdict = evidence.verdict();
  if (has_laws || verdict.status == Verdict::Status::disagrees) {
    return verdict;
  }
  return {.reason = fmt::format("the exact law after so many steps is not known{}",
                                steps ? ", though single steps agree with the matrix" : "")};
}

Convergence assess_convergence(const FiniteChainSample& sample, const FiniteChainExact& exact) {
  if (exact.convergence) {
    return *exact.convergence;
  }
  // Hoeffding's bound, over all 2^cells sets of cells, on how far sampling moves a law.
  constexpr int cells = 16;
  const auto chains = static_cast<double>(sample.chains);
  const double noise =
      std::sqrt((cells * std::numbers::ln2 - std::log(convergence_level / 2)) / (2 * chains));
  const Weights warmed = divided(sample.after_warmup, chains);
  const Weights& goal = exact.target.empty() ? exact.limit : exact.target;
  double distance = 0;
  if (goal.empty()) {
    // Two laws that are both near the target are near each other.
    Weights gaps(warmed.size());
    const Weights last = divided(sample.final, chains);
    const Weights even(warmed.size(), 1 / static_cast<double>(warmed.size()));
    for (std::size_t i = 0; i < gaps.size(); ++i) {
      gaps[i] = even[i] + (warmed[i] - last[i]) / 2;
    }
    distance = coarse_distance(gaps, even, cells);
  } else {
    distance = coarse_distance(warmed, goal, cells);
  }
  if (distance - noise >= converged_distance) {
    return {
        .status = Convergence::Status::failed,
        .reason = fmt::format("the chains were at least {:.2g} from the target after the warm-up",
                              distance - noise)};
  }
  return {.reason = "the exact distance is not known, and the chains' states do not rule it out"};
}

}  // namespace tallywalk
