#include "host/kinds/finite_chain/reference/laws.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/base/cancellation.hpp"
#include "host/kinds/finite_chain/reference/law_step.hpp"
#include "host/kinds/finite_chain/reference/powers.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// These are in the units of `LawStep::advance`. The first takes a few seconds. Work under the
/// second is done even if the law has reached its limit.
constexpr double max_step_work = 5e9;
constexpr double negligible_work = 1e6;
constexpr double max_squaring_flops = 2e11;
constexpr double flops_per_work = 30;
/// A study without steps gets the distance for this many steps.
constexpr std::uint64_t default_horizon = 1000;

std::vector<double> normalised(std::vector<double> weights) {
  const auto total = static_cast<double>(std::accumulate(weights.begin(), weights.end(), 0.0L));
  for (double& weight : weights) {
    weight /= total;
  }
  return weights;
}

std::vector<double> multiplied(const std::vector<double>& law, const DenseMatrix& matrix) {
  std::vector<double> product(law.size());
  for (std::size_t i = 0; i < law.size(); ++i) {
    add_multiple(product.data(), matrix[i], law[i], law.size());
  }
  return product;
}

class LawSolver {
 public:
  LawSolver(const Transitions& chain, const ChainEnsemble& ensemble, FiniteChainExact& exact)
      : chain_(chain),
        exact_(exact),
        target_(chain.model().is_metropolis() ? chain.target() : exact.limit),
        times_(ensemble.times),
        warmup_(ensemble.warmup),
        steps_(ensemble.steps),
        horizon_(steps_ > 0 ? warmup_ + steps_ : std::max(warmup_, default_horizon)),
        limit_tolerance_(1e-13 * std::sqrt(chain.size())) {}

  std::uint64_t horizon() const { return horizon_; }

  /// Returns false if the horizon lies beyond `budget`.
  bool solve_by_steps(double budget) {
    const std::unique_ptr<LawStep> step = make_law_step(chain_);
    WindowedLaw law(chain_.model().start);
    WindowedLaw next(std::vector<double>(chain_.size()));
    std::vector<double> visits(chain_.size());
    double spent = 0;
    double work = 0;
    for (std::uint64_t t = 0, next_record = 0;; ++t) {
      if (const std::size_t next_time = exact_.at_times.size();
          next_time < times_.size() && t == times_[next_time]) {
        exact_.at_times.push_back(normalised(law.p));
        error_at_times = rounding_after(t);
      }
      if (t == next_record || t == warmup_ || t == horizon_) {
        next_record = t == next_record ? t + std::max<std::uint64_t>(1, t / 32) : next_record;
        const double gap = record_distance(law, t);
        const double rest = work * static_cast<double>(horizon_ - t);
        if (t == horizon_ || (gap <= limit_tolerance_ && (rest > negligible_work || steps_ == 0))) {
          finish_steps(t, law.p, visits);
          return true;
        }
        if (spent > budget || (spent > budget / 30 && exceeds_budget(t, gap, work, budget))) {
          return false;
        }
      }
      if (work > 1e4 || t % 256 == 0) {
        check_cancellation();
      }
      work = step->advance(law, next) + 20;
      spent += work;
      std::swap(law, next);
      // A window that follows the bulk of a wide law is much narrower than its support.
      law.trim(chain_.size() > 4096 ? 1e-30 : 0);
      if (t >= warmup_) {
        add_multiple(&visits[law.begin], &law.p[law.begin], 1, law.end - law.begin);
      }
    }
  }

  /// All factors are powers of P, so they commute, and each power is used once as it is formed.
  void solve_by_squaring() {
    DenseMatrix power(*chain_.matrix());
    const std::vector<double>& start = chain_.model().start;
    std::vector<double> warmed = start;
    std::vector<double> last = start;
    // With v the law after one step, `doubled` is v (I + ... + P^(bit - 1)), and `visits` is the
    // same sum as far as the lower bits of `steps` go.
    std::vector<double> doubled = multiplied(start, power);
    std::vector<double> visits(start.size());
    const std::size_t first_unknown = exact_.at_times.size();
    exact_.at_times.resize(times_.size(), start);
    const auto apply_if = [&](bool set, std::vector<double>& law) {
      if (set) {
        law = multiplied(law, power);
      }
    };
    for (std::uint64_t bit = 1; bit <= horizon_; bit *= 2) {
      power = bit == 1 ? power : stochastic_product(power, power);
      record(bit, multiplied(start, power));
      if ((steps_ & bit) != 0) {
        visits = multiplied(visits, power);
        add_multiple(visits.data(), doubled.data(), 1, visits.size());
      }
      add_multiple(doubled.data(), multiplied(doubled, power).data(), 1, doubled.size());
      for (std::vector<double>* law : {&warmed, &doubled, &visits}) {
        apply_if((warmup_ & bit) != 0, *law);
      }
      apply_if((horizon_ & bit) != 0, last);
      for (std::size_t k = first_unknown; k < times_.size(); ++k) {
        check_cancellation();
        apply_if((times_[k] & bit) != 0, exact_.at_times[k]);
      }
    }
    record(horizon_, last);
    warmup_distance =
        target_.empty() ? std::nullopt : std::optional(total_variation(warmed, target_));
    finish(last, visits, 1e-15 * chain_.size() * static_cast<double>(std::bit_width(horizon_)));
  }

  std::optional<double> warmup_distance;
  /// This bounds the error of the laws at the times that have been reached step by step.
  double error_at_times = 0;

 private:
  static std::span<const double> window(const WindowedLaw& law, const std::vector<double>& of) {
    return std::span(of).subspan(law.begin, law.end - law.begin);
  }

  /// `p` begins at the state `first`, and the law is 0 outside it.
  void record(std::uint64_t t, std::span<const double> p, std::size_t first = 0) {
    DistanceByStep& distance = exact_.distance;
    if (!target_.empty() && (distance.step.empty() || t > distance.step.back())) {
      distance.step.push_back(t);
      distance.value.push_back(total_variation(p, std::span(target_).subspan(first)));
      warmup_distance = t == warmup_ ? distance.value.back() : warmup_distance;
    }
  }

  /// Records the distance from the target, and returns the distance from the limit.
  double record_distance(WindowedLaw& law, std::uint64_t t) {
    // Rows that miss 1 by a rounding would add up over millions of steps.
    if (t > 1000) {
      const auto weights = window(law, law.p);
      std::ranges::copy(normalised({weights.begin(), weights.end()}), &law.p[law.begin]);
    }
    record(t, window(law, law.p), law.begin);
    return exact_.limit.empty() ? 1
                                : total_variation(window(law, law.p), window(law, exact_.limit));
  }

  /// Returns whether the horizon is far over budget, and so is the limit at the rate at which the
  /// gap has shrunk since the last call.
  bool exceeds_budget(std::uint64_t t, double gap, double work, double budget) {
    const auto [then, gap_then] = std::exchange(last_gap_, {t, gap});
    const double decay_rate = std::log(gap_then / gap) / static_cast<double>(t - then);
    const double steps_to_limit =
        decay_rate > 0 ? std::log(gap / limit_tolerance_) / decay_rate : INFINITY;
    return work * std::min(steps_to_limit, static_cast<double>(horizon_ - t)) > 4 * budget;
  }

  double rounding_after(std::uint64_t steps) const {
    return 1e-15 * (static_cast<double>(steps) + std::sqrt(chain_.size()));
  }

  /// No step takes a law further from the limit, so the limit stands for all steps after t.
  void finish_steps(std::uint64_t t, const std::vector<double>& law, std::vector<double>& visits) {
    const double rounding = rounding_after(t);
    if (t == horizon_) {
      finish(law, visits, rounding);
      return;
    }
    warmup_distance = t < warmup_ ? exact_.distance.value.back() : warmup_distance;
    add_multiple(visits.data(), exact_.limit.data(),
                 static_cast<double>(horizon_ - std::max(t, warmup_)), visits.size());
    exact_.at_times.resize(times_.size(), exact_.limit);
    finish(exact_.limit, visits, rounding + 2 * limit_tolerance_);
  }

  void finish(const std::vector<double>& last, const std::vector<double>& visits, double error) {
    if (steps_ > 0) {
      exact_.final = normalised(last);
      exact_.occupancy = normalised(visits);
      exact_.error_bound += std::max(error, error_at_times);
    }
  }

  const Transitions& chain_;
  FiniteChainExact& exact_;
  const std::vector<double>& target_;
  const std::vector<std::uint64_t>& times_;
  std::uint64_t warmup_;
  std::uint64_t steps_;
  std::uint64_t horizon_;
  /// A law this near to the limit has reached it, but for rounding.
  double limit_tolerance_;
  std::pair<std::uint64_t, double> last_gap_ = {0, 1};
};

}  // namespace

std::optional<double> add_laws(const Transitions& chain, const ChainEnsemble& ensemble,
                               FiniteChainExact& exact) {
  LawSolver laws(chain, ensemble, exact);
  const bool asked = ensemble.warmup + ensemble.steps > 0;
  // A product with one law runs at about a tenth of the speed of one with a matrix.
  const double flops = product_flops(chain.size()) *
                       (1 + 5.0 * static_cast<double>(ensemble.times.size()) / chain.size()) *
                       static_cast<double>(std::bit_width(laws.horizon()));
  const bool can_square = asked && chain.matrix() != nullptr && flops <= max_squaring_flops;
  const double budget =
      can_square ? flops / flops_per_work + negligible_work : max_step_work / (asked ? 1 : 50);
  try {
    if (!laws.solve_by_steps(std::min(budget, max_step_work)) && asked) {
      if (!can_square) {
        throw RunError(fmt::format("following {} states for {} steps would take too long",
                                   chain.size(), laws.horizon()));
      }
      laws.solve_by_squaring();
    }
  } catch (const RunError& error) {
    exact.notes.push_back(
        fmt::format("The exact laws of the visits{} and of the last states are left out: {}.",
                    exact.at_times.size() < ensemble.times.size() ? ", of the later times" : "",
                    error.message()));
    exact.error_bound += laws.error_at_times;
    exact.at_times.resize(ensemble.times.size());
  }
  return laws.warmup_distance;
}

}  // namespace tallywalk
