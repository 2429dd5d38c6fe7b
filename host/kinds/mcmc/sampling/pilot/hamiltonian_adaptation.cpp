// Adapts Hamiltonian moves: first a search for the posterior, and then the tuning of trajectories.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/formula/compile.hpp"
#include "host/formula/log_space.hpp"
#include "host/kinds/mcmc/sampling/evaluate_points.hpp"
#include "host/kinds/mcmc/sampling/pilot/adaptation.hpp"
#include "host/kinds/mcmc/sampling/pilot/metric.hpp"
#include "host/kinds/mcmc/sampling/pilot/trajectories.hpp"

namespace tallywalk {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int most_search_windows = 100;
constexpr int most_tuning_rounds = 14;
constexpr int most_metric_rounds = 4;
/// How many times the sd of its draws a scale may be, during the search and after it.
constexpr double search_scale_limit = 30;
constexpr double final_scale_limit = 1.5;

/// The positions and gradients of some steps, with a row for each snapshot and then chain.
struct Window {
  MatrixXd positions;
  MatrixXd gradients;
};

class HamiltonianAdapter {
 public:
  HamiltonianAdapter(const SamplerModel& model, PilotChains& chains)
      : model_(model),
        chains_(chains),
        move_(chains.move<kernels::HamiltonianPlan>()),
        size_(chains.variables()),
        metric_(VectorXd::Ones(size_)),
        first_step_size_(std::pow(size_, -0.25)) {}

  Adaptation run() {
    Adaptation adaptation;
    guess_scales();
    adaptation.has_settled = search();
    adaptation.settled_spreads = chains_.spreads();
    if (!adaptation.has_settled) {
      history_.explain(adaptation);
    }
    TrajectoryTuner tuner(first_step_size_ * std::exp(quantile_of(log_step_factors(), 0.5)));
    chains_.write(rows().log_step_factor(), VectorXd::Zero(chains_.size()));
    move_.greedy_rise = INFINITY;
    if (adaptation.has_settled) {
      try_single_precision();
      tune(tuner);
    }
    move_.trajectories = tuner.cycle();
    adaptation.conditional_scales = metric_.conditional_scales();
    return adaptation;
  }

 private:
  kernels::HamiltonianRows rows() const { return {size_}; }
  MatrixXd positions() { return chains_.read(0, size_); }
  MatrixXd gradients() { return chains_.read(rows().gradient(0), size_); }
  VectorXd log_step_factors() { return chains_.read(rows().log_step_factor()); }

  /// A variable that is about its own size away from the peak has the scale sqrt(size / slope).
  void guess_scales() {
    metric_.write_to(move_);
    move_.trajectories = {{0, 1}};
    chains_.advance(1);
    const std::vector<int> leaders = chains_.leaders();
    const MatrixXd sizes = positions()(leaders, Eigen::indexing::all).cwiseAbs().cwiseMax(1);
    const MatrixXd slopes = gradients()(leaders, Eigen::indexing::all).cwiseAbs();
    VectorXd scales(size_);
    for (int k = 0; k < size_; ++k) {
      const VectorXd guesses =
          sizes.col(k).binaryExpr(slopes.col(k), [](double size, double slope) {
            return std::isnormal(slope) ? std::sqrt(size) / std::sqrt(slope) : size;
          });
      scales[k] = std::clamp(quantile_of(guesses, 0.5), 1e-150, 1e30);
    }
    metric_ = WhiteningMetric(scales);
    metric_.write_to(move_);
  }

  /// Takes `steps` steps, each with a call of `step`, and records at most 32 of them.
  template <class Step>
  Window run_window(int steps, Step step) {
    const int spacing = (steps + 31) / 32;
    const Index count = chains_.size();
    Window window{MatrixXd(steps / spacing * count, size_),
                  MatrixXd(steps / spacing * count, size_)};
    for (int snapshot = 0; snapshot < steps / spacing; ++snapshot) {
      for (int k = 0; k < spacing; ++k) {
        step();
      }
      window.positions.middleRows(snapshot * count, count) = positions();
      window.gradients.middleRows(snapshot * count, count) = gradients();
    }
    return window;
  }

  /// In the search each chain has its own step size, since the chains are in places that differ
  /// by any number of decades. A run of equal outcomes changes it ever faster.
  void search_step() {
    move_.trajectories = {
        {first_step_size_, 2 + static_cast<kernels::u32>(chains_.steps_taken() % 4)}};
    chains_.advance(1);
    const VectorXd accepted = chains_.take(kernels::StateRows{size_}.accepted());
    VectorXd factors = log_step_factors();
    for (int chain = 0; chain < chains_.size(); ++chain) {
      int& streak = streaks_[chain];
      if (accepted[chain] > 0) {
        streak = std::max(streak, 0) + 1;
        factors[chain] += streak > 3 ? 0.7 : 0.2;
      } else {
        streak = std::min(streak, 0) - 1;
        factors[chain] -= 0.6 * std::exp2(std::clamp(-streak - 2, 0, 5));
      }
      acceptances_[chain] += accepted[chain];
    }
    chains_.write(rows().log_step_factor(), factors.cwiseMax(-600).cwiseMin(7));
  }

  /// The chains that have moved and are not far below the others.
  std::vector<int> survivors() {
    std::vector<int> leaders = chains_.leaders();
    std::vector<int> moving;
    std::ranges::copy_if(leaders, std::back_inserter(moving),
                         [&](int chain) { return acceptances_[chain] > 0; });
    return moving.empty() ? leaders : moving;
  }

  /// Learns the metric from some of the chains, and returns the factor by which it changed.
  double update_metric(const Window& window, const std::vector<int>& chains, double limit) {
    std::vector<Index> picked;
    for (Index first = 0; first < window.positions.rows(); first += chains_.size()) {
      for (const int chain : chains) {
        picked.push_back(first + chain);
      }
    }
    const Index count = std::ssize(chains);
    return metric_.update(within_chains(window.positions(picked, Eigen::indexing::all), count),
                          within_chains(window.gradients(picked, Eigen::indexing::all), count),
                          count, limit);
  }

  /// Brings the chains to the posterior, and returns whether they have settled there.
  bool search() {
    move_.greedy_rise = 20 + 5.0 * size_;
    streaks_.assign(chains_.size(), 0);
    double log_density = -INFINITY;
    for (int number = 0, calm_windows = 0; number < most_search_windows; ++number) {
      chains_.take(kernels::StateRows{size_}.accepted());
      acceptances_.setZero(chains_.size());
      const Window window = run_window(size_ > 50 ? 16 : 10, [&] { search_step(); });
      const std::vector<int> kept = survivors();
      const double change = update_metric(window, kept, search_scale_limit);
      metric_.write_to(move_);
      chains_.replace_others(kept);
      if (change > 4) {
        chains_.write(rows().log_step_factor(), VectorXd::Zero(chains_.size()));
      }
      const double before = std::exchange(log_density, quantile_of(chains_.log_densities(), 0.5));
      // The metric of a target that is far from normal stays noisy, so the tolerance grows.
      const bool is_calm = change < 2 + 0.03 * number &&
                           std::ssize(kept) >= 0.95 * chains_.size() &&
                           log_density - before < 1 + 0.4 * std::sqrt(size_);
      calm_windows = is_calm ? calm_windows + 1 : 0;
      if (!history_.add(metric_.marginal_scales(), positions())) {
        return false;
      }
      if (calm_windows == 2) {
        return true;
      }
    }
    return false;
  }

  /// Uses a gradient in float32 between the ends of a trajectory, if it is near enough.
  void try_single_precision() {
    if (!move_.gradient.has_matrix()) {
      return;
    }
    kernels::Program program = lower_gradient(unconstrained(*model_.density, model_.bounds), size_,
                                              {.with_value = false, .single_precision = true});
    const MatrixXd points = positions();
    const std::vector<double> results =
        evaluate_points(program, {points.data(), points.data() + points.size()}, points.rows());
    const Eigen::Map<const MatrixXd> rounded(&results[points.rows()], points.rows(), size_);
    if ((metric_.whiten_gradients(rounded - gradients()).rowwise().norm().array() < 0.01).all()) {
      move_.gradient = std::move(program);
    }
  }

  void tuning_step(TrajectoryTuner& tuner) {
    move_.trajectories = {tuner.next_trial()};
    chains_.advance(1);
    tuner.learn(take_outcome());
  }

  TrajectoryTuner::Outcome take_outcome() {
    const kernels::StateRows common{size_};
    return {chains_.take(common.accepted()).mean(), chains_.take(common.divergences()).mean(),
            chains_.take(rows().blocked()).mean()};
  }

  /// Tunes in rounds of valid Hamiltonian steps. The metric is fixed before the last round.
  void tune(TrajectoryTuner& tuner) {
    take_outcome();
    std::vector<int> everyone(chains_.size());
    std::iota(everyone.begin(), everyone.end(), 0);
    double change = INFINITY;
    for (int round = 0, calm_rounds = 0; round < most_tuning_rounds; ++round) {
      // Chains take long to find their way down a neck, and only then show that it needs more
      // levels.
      const bool has_neck = tuner.levels() > 3;
      const bool is_cheap = move_.value_and_gradient.cost() < 5000 && !move_.function;
      const int steps = std::min(24 * tuner.levels(), 192) * (has_neck && is_cheap ? 4 : 1);
      const Window window = run_window(steps, [&] { tuning_step(tuner); });
      const bool is_metric_final = change < 1.5 || round >= most_metric_rounds;
      if (!is_metric_final) {
        change = update_metric(window, everyone, final_scale_limit);
        metric_.simplify();
        metric_.write_to(move_);
      }
      const double widest = metric_.widest_sd(within_chains(window.positions, chains_.size()));
      const bool is_calm = tuner.end_round(std::isfinite(widest) ? widest : 1) && is_metric_final;
      calm_rounds = is_calm ? calm_rounds + 1 : 0;
      if (calm_rounds >= (has_neck ? 2 : 1)) {
        return;
      }
    }
  }

  const SamplerModel& model_;
  PilotChains& chains_;
  kernels::HamiltonianPlan& move_;
  int size_;
  WhiteningMetric metric_;
  /// The step size that suits a standard normal of this many variables.
  double first_step_size_;
  SpreadHistory history_;
  /// For each chain, the number of its last steps that were accepted, or minus those rejected.
  std::vector<int> streaks_;
  /// For each chain, the steps of this window that were accepted.
  VectorXd acceptances_;
};

}  // namespace

Adaptation adapt_hamiltonian(const SamplerModel& model, PilotChains& chains) {
  return HamiltonianAdapter(model, chains).run();
}

}  // namespace tallywalk
