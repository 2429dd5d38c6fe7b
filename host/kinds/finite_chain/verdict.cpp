// Judges a sample of finite chains. The visits of one chain are correlated, so no test here takes
// them for independent draws.
#include <fmt/format.h>

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/stats/evidence.hpp"
#include "host/stats/goodness.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/finite_chain.hpp"
#include "tallywalk/floating_point.hpp"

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

/// Tests the counts at each time whose law is known, with Bonferroni's correction.
void add_times(const FiniteChainSample& sample, const FiniteChainExact& exact, Evidence& evidence) {
  if (sample.at_times.size() != exact.at_times.size()) {
    throw InputError(fmt::format("the sample has {} times, and the reference has {}",
                                 sample.at_times.size(), exact.at_times.size()));
  }
  Evidence at_times;
  for (std::size_t k = 0; k < sample.at_times.size(); ++k) {
    if (exact.at_times[k].size() == sample.at_times[k].size()) {
      at_times.add(law_p_value(sample.at_times[k], exact.at_times[k], exact.error_bound), "");
    }
  }
  if (const auto p_value = at_times.verdict().p_value) {
    evidence.add(*p_value, "the states at one of the times");
  }
}

/// Laws are compared in this many cells where the exact distance is not known.
constexpr int coarse_cells = 16;

/// Returns the total variation of two laws over runs of states of equal mass under `grouping`.
double coarse_distance(const Weights& a, const Weights& b, const Weights& grouping) {
  Weights gaps(coarse_cells);
  double below = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const auto cell = static_cast<int>((below + grouping[i] / 2) * coarse_cells);
    gaps[std::min(cell, coarse_cells - 1)] += a[i] - b[i];
    below += grouping[i];
  }
  return std::transform_reduce(gaps.begin(), gaps.end(), 0.0, std::plus(),
                               [](double gap) { return std::abs(gap) / 2; });
}

/// Returns a lower bound on the distance of the law after the warm-up from the `target`, which may
/// be unknown.
double least_distance(const FiniteChainSample& sample, const Weights& target) {
  const auto chains = static_cast<double>(sample.chains);
  const Weights warmed = divided(sample.after_warmup, chains);
  // Hoeffding's bound, over all sets of cells, says how far sampling can move a law.
  const double noise = std::sqrt(
      (coarse_cells * std::numbers::ln2 - std::log(convergence_level / 2)) / (2 * chains));
  if (!target.empty()) {
    return coarse_distance(warmed, target, target) - noise;
  }
  // Of two laws at some distance from each other, one is at least half as far from any target.
  const Weights even(warmed.size(), 1 / static_cast<double>(warmed.size()));
  return coarse_distance(warmed, divided(sample.final, chains), even) / 2 - noise;
}

/// Returns whether the sampled mean is further from the exact one than its standard error explains,
/// or in any case by half a standard deviation. A normal law that is shifted by 0.025 standard
/// deviations is still within `converged_distance`.
bool mean_misses_target(const FiniteChainSample& sample, const FiniteChainExact& exact) {
  if (!sample.mean || !exact.mean || !exact.sd) {
    return false;
  }
  double allowed = *exact.sd / 2;
  if (sample.mean_se) {
    const boost::math::students_t student(static_cast<double>(sample.chains - 1));
    const double noise = *sample.mean_se * quantile(complement(student, convergence_level / 2));
    allowed = std::min(allowed, 0.025 * *exact.sd + noise);
  }
  return std::abs(*sample.mean - *exact.mean) > allowed + 1e-12 * std::abs(*exact.mean);
}

}  // namespace

Verdict compare(const FiniteChainSample& sample, const FiniteChainExact& exact) {
  const FloatingPointScope scope;
  const bool has_laws = !exact.final.empty();
  if (has_laws && exact.final.size() != sample.final.size()) {
    throw InputError(fmt::format("the sample has {} states, and the reference has {}",
                                 sample.final.size(), exact.final.size()));
  }
  Evidence evidence;
  add_times(sample, exact, evidence);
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
  const FloatingPointScope scope;
  if (exact.convergence) {
    return *exact.convergence;
  }
  const auto failed = [](std::string reason) {
    return Convergence{.status = Convergence::Status::failed, .reason = std::move(reason)};
  };
  const Weights& target = exact.target.empty() || sample.first_passage ? exact.limit : exact.target;
  if (const double distance = least_distance(sample, target); distance >= converged_distance) {
    return failed(
        fmt::format("the chains were at least {:.2g} from the target after the warm-up", distance));
  }
  if (mean_misses_target(sample, exact)) {
    return failed(fmt::format("the chains' mean is {:.6g}, and the exact mean is {:.6g}",
                              *sample.mean, *exact.mean));
  }
  const double visits = static_cast<double>(sample.chains) * static_cast<double>(sample.steps);
  if (!target.empty() && coarse_distance(divided(sample.counts, visits), target, target) > 0.4) {
    return failed("the chains' visits miss much of the target");
  }
  return {.reason = "the exact distance is not known, and the chains' states do not rule it out"};
}

}  // namespace tallywalk
