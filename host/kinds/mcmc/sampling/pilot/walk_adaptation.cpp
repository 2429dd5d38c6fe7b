// Adapts a normal step: first each variable's own scale, and then the covariance, in windows.
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <utility>

#include "host/kinds/mcmc/sampling/make_plan.hpp"
#include "host/kinds/mcmc/sampling/pilot/adaptation.hpp"
#include "host/numerics/eigen.hpp"

namespace tallywalk {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int most_scale_rounds = 200;
constexpr int most_walk_windows = 40;
constexpr int snapshots_a_window = 20;
constexpr int most_correlated_variables = 100;

VectorXd eigenvalues(const MatrixXd& symmetric) {
  return Eigen::SelfAdjointEigenSolver<MatrixXd>(symmetric, Eigen::EigenvaluesOnly).eigenvalues();
}

class WalkAdapter {
 public:
  explicit WalkAdapter(PilotChains& chains)
      : chains_(chains),
        size_(chains.variables()),
        is_dense_(size_ <= most_correlated_variables),
        target_(0.234 + 0.2 / size_),
        scale_(search_scales() / std::sqrt(size_)),
        factor_(MatrixXd::Identity(is_dense_ ? size_ : 0, is_dense_ ? size_ : 0)),
        // A well-tuned chain forgets its place in about 3d steps.
        window_(is_dense_ ? std::max(30 * size_, 3 * size_ * (30 + 8 * size_) / chains.size())
                          : 5 * size_) {}

  Adaptation run() {
    Adaptation adaptation;
    adaptation.has_settled = search();
    adaptation.settled_spreads = chains_.spreads();
    if (adaptation.has_settled) {
      finish();
    } else {
      history_.explain(adaptation);
    }
    adaptation.conditional_scales = scale_ * std::sqrt(size_ / 5.66);
    if (is_dense_) {
      adaptation.conditional_scales.array() *= factor_.diagonal().array();
      adaptation.proposal_covariance = step().covariance();
    }
    chains_.move<kernels::RandomWalkPlan>() = lower_step(step());
    return adaptation;
  }

 private:
  /// Returns the share of the proposals that were accepted.
  double advance(const FactoredCovariance& step, int steps) {
    chains_.move<kernels::RandomWalkPlan>() = lower_step(step);
    chains_.advance(steps);
    return chains_.take(kernels::StateRows{size_}.accepted()).mean() / steps;
  }

  /// A step too short to change its variable is accepted, so the scales cannot shrink without end.
  VectorXd search_scales() {
    std::vector<ScaleSearch> searches(size_);
    for (int round = 0;
         round < most_scale_rounds && !std::ranges::all_of(searches, &ScaleSearch::is_settled);
         ++round) {
      for (int k = 0; k < size_; ++k) {
        FactoredCovariance step{std::vector<double>(searches.size())};
        step.scale[k] = searches[k].scale;
        searches[k].update(advance(step, 1));
      }
      chains_.replace_others(chains_.leaders());
    }
    VectorXd scales(size_);
    std::ranges::transform(searches, scales.begin(), &ScaleSearch::scale);
    return scales;
  }

  bool search() {
    double log_density = -INFINITY;
    for (int window = 0; window < most_walk_windows; ++window) {
      if (!history_.add(scale_, chains_.read(0, size_))) {
        return false;
      }
      const double unevenness = reshape(run_window(window_));
      const std::vector<int> leaders = chains_.leaders();
      chains_.replace_others(leaders);
      const double before = std::exchange(log_density, quantile_of(chains_.log_densities(), 0.5));
      if (unevenness < (2 + 0.2 * window) * std::pow(noise_edge(window_), 2) &&
          std::ssize(leaders) >= 0.9 * chains_.size() &&
          log_density - before < 1 + 3 * std::sqrt(size_ / static_cast<double>(chains_.size()))) {
        return true;
      }
    }
    return false;
  }

  void finish() {
    reshape(run_window(2 * window_));
    if (is_dense_) {
      // Correlations that are within the noise would only cost time.
      const VectorXd spectrum = eigenvalues(factor_ * factor_.transpose());
      if (spectrum.maxCoeff() < 1.1 * noise_edge(2 * window_) * spectrum.minCoeff()) {
        factor_.setIdentity();
      }
    }
    run_window(window_);
  }

  FactoredCovariance step() const {
    return {to_list(scale_), factor_.isDiagonal(0) ? SquareMatrix() : to_rows(factor_)};
  }

  /// The ratio of the extreme eigenvalues that noise alone gives a window (Marchenko and Pastur).
  double noise_edge(int steps) const {
    const double ratio = std::sqrt(3.0 * size_ * (is_dense_ ? size_ : 4) / steps / chains_.size());
    return std::pow((1 + ratio) / (1 - ratio), 2);
  }

  /// Adapts the step's length as it goes, by ever smaller corrections while they change sign.
  /// Returns the positions, with a row for each snapshot and then chain.
  MatrixXd run_window(int steps) {
    MatrixXd draws(snapshots_a_window * chains_.size(), size_);
    const int stage = std::max(1, steps / snapshots_a_window / 2);
    double turns = 1;
    double last_error = 0;
    for (int k = 0; k < 2 * snapshots_a_window; ++k) {
      const double error = advance(step(), stage) - target_;
      turns += error * std::exchange(last_error, error) < 0 ? 1 : 0;
      scale_ *= std::exp(2 * error / turns);
      if (k % 2 == 1) {
        draws.middleRows(k / 2 * chains_.size(), chains_.size()) = chains_.read(0, size_);
      }
    }
    return draws;
  }

  /// Gives the step the shape of the draws about each chain's own mean, so that separate peaks do
  /// not count. Returns how far the step was from that shape.
  double reshape(const MatrixXd& draws) {
    MatrixXd moves =
        (within_chains(draws, chains_.size()) * scale_.cwiseInverse().asDiagonal()).transpose();
    // 2.38^2/d times the covariance is the best step for a normal target.
    moves *= std::sqrt(5.66 / size_ / static_cast<double>(moves.cols()));
    if (!moves.allFinite() || moves.isZero(0)) {
      return INFINITY;
    }
    if (!is_dense_) {
      const VectorXd variances = moves.rowwise().squaredNorm();
      scale_.array() *= (variances.array() + 0.1 * variances.mean()).sqrt();
      return variances.maxCoeff() / variances.minCoeff();
    }
    factor_.triangularView<Eigen::Lower>().solveInPlace(moves);
    MatrixXd spread = moves * moves.transpose();
    const VectorXd spectrum = eigenvalues(spread);
    // The ridge keeps noise from closing a direction.
    spread.diagonal().array() += 0.1 * spectrum[(size_ - 1) / 2] + 1e-6 * spectrum.maxCoeff();
    const MatrixXd root = factor_ * MatrixXd(spread.llt().matrixL());
    const VectorXd lengths = root.rowwise().norm();
    if (!root.allFinite()) {
      return INFINITY;
    }
    scale_.array() *= lengths.array();
    factor_ = lengths.cwiseInverse().asDiagonal() * root;
    return spectrum.maxCoeff() / std::max(spectrum.minCoeff(), 0.0);
  }

  PilotChains& chains_;
  int size_;
  bool is_dense_;
  double target_;
  VectorXd scale_;
  MatrixXd factor_;
  int window_;
  SpreadHistory history_;
};

}  // namespace

Adaptation adapt_random_walk(PilotChains& chains) {
  return WalkAdapter(chains).run();
}

}  // namespace tallywalk
