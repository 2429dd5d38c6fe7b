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

/// In the units of `LawStep::advance`: a few seconds, and so little that no step is skipped.
constexpr double max_step_work = 5e9;
constexpr double slight_work = 1e6;
constexpr double max_squaring_flops = 2e11;
constexpr double flops_per_work = 30;
/// A study without steps still gets this much of the distance.
constexpr std::uint64_t default_horizon = 1000;

std::vector<double> normalised(std::vector<double> weights) {
  const auto total = static_cast<double>(std::accumulate(weights.begin(), weights.end(), 0.0L));
  for (double& weight : weights) {
    weight /= total;
  }
  return weights;
}

std::vector<double> times(const std::vector<double>& law, const DenseMatrix& matrix) {
  std::vector<double> product(law.size());
  for (std::size_t i = 0; i < law.size(); ++i) {
    add_multiple(product.data(), matrix[i], law[i], law.size());
  }
  return product;
}

class Laws {
 public:
  Laws(const Transitions& chain, const ChainEnsemble& ensemble, FiniteChainExact& exact)
      : chain_(chain),
        exact_(exact),
        goal_(chain.model().is_metropolis() ? chain.target() : exact.limit),
        warmup_(ensemble.warmup),
        steps_(ensemble.steps),
        horizon_(steps_ > 0 ? warmup_ + steps_ : std::max(warmup_, default_horizon)),
        settled_(1e-13 * std::sqrt(chain.size())) {}

  std::uint64_t horizon() const { return horizon_; }

  /// Returns false if the horizon lies beyond `allowance`.
  bool follow_steps(double allowance) {
    const std::unique_ptr<LawStep> step = make_law_step(chain_);
    WindowedLaw law(chain_.model().start);
    WindowedLaw next(std::vector<double>(chain_.size()));
    std::vector<double> visits(chain_.size());
    double spent = 0;
    double work = 0;
    for (std::uint64_t t = 0, look = 0;; ++t) {
      if (t == look || t == warmup_ || t == horizon_) {
        look = t == look ? t + std::max<std::uint64_t>(1, t / 32) : look;
        const double gap = look_at(law, t);
        const double rest = work * static_cast<double>(horizon_ - t);
        if (t == horizon_ || (gap <= settled_ && (rest > slight_work || steps_ == 0))) {
          finish_steps(t, law.p, visits);
          return true;
        }
        if (spent > allowance || (spent > allowance / 30 && is_hopeless(t, gap, work, allowance))) {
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
  void follow_squares() {
    DenseMatrix power(*chain_.matrix());
    const std::vector<double>& start = chain_.model().start;
    std::vector<double> warmed = start;
    std::vector<double> last = start;
    // With v the law after one step: v (I + ... + P^(2^bit - 1)), and the same sum as far as the
    // bits of `steps` below this one go.
    std::vector<double> doubled = times(start, power);
    std::vector<double> visits(start.size());
    const auto apply_if = [&](bool set, std::vector<double>& law) {
      law = set ? times(law, power) : law;
    };
    for (std::uint64_t bit = 1; bit <= horizon_; bit *= 2) {
      power = bit == 1 ? power : stochastic_product(power, power);
      record(bit, times(start, power));
      if ((steps_ & bit) != 0) {
        visits = times(visits, power);
        add_multiple(visits.data(), doubled.data(), 1, visits.size());
      }
      add_multiple(doubled.data(), times(doubled, power).data(), 1, doubled.size());
      for (std::vector<double>* law : {&warmed, &doubled, &visits}) {
        apply_if((warmup_ & bit) != 0, *law);
      }
      apply_if((horizon_ & bit) != 0, last);
    }
    record(horizon_, last);
    warmup_distance = goal_.empty() ? std::nullopt : std::optional(total_variation(warmed, goal_));
    finish(last, visits, 1e-15 * chain_.size() * static_cast<double>(std::bit_width(horizon_)));
  }

  std::optional<double> warmup_distance;

 private:
  static std::span<const double> window(const WindowedLaw& law, const std::vector<double>& of) {
    return std::span(of).subspan(law.begin, law.end - law.begin);
  }

  /// `p` begins at the state `first`, and the law is 0 outside it.
  void record(std::uint64_t t, std::span<const double> p, std::size_t first = 0) {
    DistanceByStep& distance = exact_.distance;
    if (!goal_.empty() && (distance.step.empty() || t > distance.step.back())) {
      distance.step.push_back(t);
      distance.value.push_back(total_variation(p, std::span(goal_).subspan(first)));
      warmup_distance = t == warmup_ ? distance.value.back() : warmup_distance;
    }
  }

  /// Records the distance, and returns that from the limit.
  double look_at(WindowedLaw& law, std::uint64_t t) {
    // Rows that miss 1 by a rounding would add up over millions of steps.
    if (t > 1000) {
      const auto weights = window(law, law.p);
      std::ranges::copy(normalised({weights.begin(), weights.end()}), &law.p[law.begin]);
    }
    record(t, window(law, law.p), law.begin);
    return exact_.limit.empty() ? 1
                                : total_variation(window(law, law.p), window(law, exact_.limit));
  }

  /// Whether neither the horizon nor, at its pace since the last such question, the limit is near.
  bool is_hopeless(std::uint64_t t, double gap, double work, double allowance) {
    const auto [then, gap_then] = std::exchange(last_look_, {t, gap});
    const double pace = std::log(gap_then / gap) / static_cast<double>(t - then);
    const double to_settle = pace > 0 ? std::log(gap / settled_) / pace : INFINITY;
    return work * std::min(to_settle, static_cast<double>(horizon_ - t)) > 4 * allowance;
  }

  /// No step takes a law further from the limit, so the limit stands for all steps after t.
  void finish_steps(std::uint64_t t, const std::vector<double>& law, std::vector<double>& visits) {
    const double rounding = 1e-15 * (static_cast<double>(t) + std::sqrt(chain_.size()));
    if (t == horizon_) {
      finish(law, visits, rounding);
      return;
    }
    warmup_distance = t < warmup_ ? exact_.distance.value.back() : warmup_distance;
    add_multiple(visits.data(), exact_.limit.data(),
                 static_cast<double>(horizon_ - std::max(t, warmup_)), visits.size());
    finish(exact_.limit, visits, rounding + 2 * settled_);
  }

  void finish(const std::vector<double>& last, const std::vector<double>& visits, double error) {
    if (steps_ > 0) {
      exact_.final = normalised(last);
      exact_.occupancy = normalised(visits);
      exact_.error_bound += error;
    }
  }

  const Transitions& chain_;
  FiniteChainExact& exact_;
  const std::vector<double>& goal_;
  std::uint64_t warmup_;
  std::uint64_t steps_;
  std::uint64_t horizon_;
  /// A law this near to the limit has reached it, but for rounding.
  double settled_;
  std::pair<std::uint64_t, double> last_look_ = {0, 1};
};

}  // namespace

std::optional<double> add_laws(const Transitions& chain, const ChainEnsemble& ensemble,
                               FiniteChainExact& exact) {
  Laws laws(chain, ensemble, exact);
  const bool asked = ensemble.warmup + ensemble.steps > 0;
  const double flops =
      product_flops(chain.size()) * static_cast<double>(std::bit_width(laws.horizon()));
  const bool can_square = asked && chain.matrix() != nullptr && flops <= max_squaring_flops;
  const double allowance =
      can_square ? flops / flops_per_work + slight_work : max_step_work / (asked ? 1 : 50);
  try {
    if (!laws.follow_steps(std::min(allowance, max_step_work)) && asked) {
      if (!can_square) {
        throw RunError(fmt::format("following {} states for {} steps would take too long",
                                   chain.size(), laws.horizon()));
      }
      laws.follow_squares();
    }
  } catch (const RunError& error) {
    exact.notes.push_back(fmt::format(
        "The exact laws of the visits and of the last states are left out: {}.", error.message()));
  }
  return laws.warmup_distance;
}

}  // namespace tallywalk
