// Tunes a normal step: first each variable's own scale, then the covariance, in windows.
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <utility>

#include "host/kinds/mcmc/sampling/pilot.hpp"
#include "host/numerics/eigen.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int most_scale_rounds = 200;
constexpr int most_windows = 40;
constexpr int snapshots_a_window = 20;

[[noreturn]] void refuse_improper() {
  throw InputError("the chains run off without limit, so log_density has no finite integral",
                   "log_density", "add a prior, or give bounds");
}

/// Homes in on one variable's scale, in leaps that grow until they overshoot and then shrink.
struct ScaleSearch {
  double scale = 1;
  double leap = 1;
  int direction = 0;
  int turns = 0;

  bool is_settled() const { return turns >= 3 && leap <= 1; }

  void update(double acceptance) {
    const int wanted = acceptance > 0.35 ? 1 : -1;
    const bool is_extreme = acceptance == 0 || acceptance > 0.9;
    turns += wanted == -direction ? 1 : 0;
    leap = wanted == direction && is_extreme ? std::min(2 * leap, 32.0) : std::max(leap / 2, 1.0);
    direction = wanted;
    scale = std::clamp(std::scalbn(scale, wanted * static_cast<int>(leap)), 1e-300, 1e300);
  }
};

/// A step too short to change the variable is accepted, so the scales cannot shrink without end.
VectorXd search_scales(PilotChains& chains) {
  std::vector<ScaleSearch> searches(chains.variables());
  for (int round = 0;
       round < most_scale_rounds && !std::ranges::all_of(searches, &ScaleSearch::is_settled);
       ++round) {
    for (int k = 0; k < chains.variables(); ++k) {
      FactoredCovariance step{std::vector<double>(searches.size())};
      step.scale[k] = searches[k].scale;
      chains.set_step(step);
      searches[k].update(chains.advance(chains.size() < 16 ? 2 : 1));
    }
  }
  VectorXd scales(searches.size());
  std::ranges::transform(searches, scales.begin(), &ScaleSearch::scale);
  return scales;
}

VectorXd eigenvalues(const MatrixXd& symmetric) {
  return Eigen::SelfAdjointEigenSolver<MatrixXd>(symmetric, Eigen::EigenvaluesOnly).eigenvalues();
}

class Tuner {
 public:
  explicit Tuner(PilotChains& chains)
      : chains_(chains),
        size_(chains.variables()),
        target_(0.234 + 0.2 / size_),
        scale_(search_scales(chains) / std::sqrt(size_)),
        factor_(MatrixXd::Identity(size_, size_)),
        // A well-tuned chain forgets its place in about 3d steps.
        window_(std::max(30 * size_, 3 * size_ * (30 + 8 * size_) / chains.size())) {}

  FactoredCovariance tune(Snapshots& snapshots) {
    double log_density = -INFINITY;
    for (int window = 0; window < most_windows; ++window) {
      chains_.gather_stragglers();
      const double unevenness = reshape(run(window_));
      const double before = std::exchange(log_density, chains_.upper_log_density());
      if (unevenness < 2 * std::pow(noise_edge(window_), 2) &&
          log_density - before < 1 + 3 * std::sqrt(size_ / static_cast<double>(chains_.size()))) {
        break;
      }
    }
    chains_.gather_stragglers();
    reshape(run(2 * window_));
    // Correlations that are within the noise would only cost time.
    const VectorXd spectrum = eigenvalues(factor_ * factor_.transpose());
    if (spectrum.maxCoeff() < 1.1 * noise_edge(2 * window_) * spectrum.minCoeff()) {
      factor_.setIdentity();
    }
    snapshots = run(window_);
    return step();
  }

 private:
  FactoredCovariance step() const {
    if (!(scale_.array() < 1e290).all() || !factor_.allFinite()) {
      refuse_improper();
    }
    return {to_list(scale_), factor_.isDiagonal(0) ? SquareMatrix() : to_rows(factor_)};
  }

  /// The ratio of the extreme eigenvalues that noise alone gives a window (Marchenko and Pastur).
  double noise_edge(int steps) const {
    const double ratio = std::sqrt(3.0 * size_ * size_ / steps / chains_.size());
    return std::pow((1 + ratio) / (1 - ratio), 2);
  }

  /// Adapts the step's length as it goes, by ever smaller corrections while they change sign.
  Snapshots run(int steps) {
    Snapshots snapshots;
    const int stage = std::max(1, steps / snapshots_a_window / 2);
    double turns = 1;
    double last_error = 0;
    for (int k = 0; k < 2 * snapshots_a_window; ++k) {
      chains_.set_step(step());
      const double acceptance = chains_.advance(stage);
      const double error = acceptance - target_;
      turns += error * std::exchange(last_error, error) < 0 ? 1 : 0;
      scale_ *= std::exp(2 * error / turns);
      if (k % 2 == 1) {
        chains_.record(snapshots);
      }
    }
    return snapshots;
  }

  /// About each chain's own mean, so that separate peaks do not count. In units of the step.
  MatrixXd spread_within(const Snapshots& snapshots) const {
    MatrixXd draws(size_, snapshots[0].size());
    for (int k = 0; k < size_; ++k) {
      const Eigen::Map<const MatrixXd> values(snapshots[k].data(), chains_.size(),
                                              snapshots_a_window);
      MatrixXd moves = (values.colwise() - values.col(0)) / scale_[k];
      moves.colwise() -= moves.rowwise().mean().eval();
      draws.row(k) = moves.reshaped();
    }
    factor_.triangularView<Eigen::Lower>().solveInPlace(draws);
    return draws * draws.transpose() / draws.cols();
  }

  /// Gives the step the shape of the draws, and returns how far it was from that shape.
  double reshape(const Snapshots& snapshots) {
    MatrixXd spread = spread_within(snapshots);
    const VectorXd spectrum = eigenvalues(spread);
    if (!(spectrum.maxCoeff() > 0)) {
      return INFINITY;
    }
    // The ridge keeps noise from closing a direction. 2.38^2/d is optimal for a normal target.
    spread.diagonal().array() += 0.1 * spectrum[(size_ - 1) / 2] + 1e-6 * spectrum.maxCoeff();
    const MatrixXd root = factor_ * MatrixXd((spread * 5.66 / size_).llt().matrixL());
    const VectorXd lengths = root.rowwise().norm();
    scale_.array() *= lengths.array();
    factor_ = lengths.cwiseInverse().asDiagonal() * root;
    return spectrum.maxCoeff() / std::max(spectrum.minCoeff(), 0.0);
  }

  PilotChains& chains_;
  int size_;
  double target_;
  VectorXd scale_;
  MatrixXd factor_;
  int window_;
};

}  // namespace

FactoredCovariance tune_step(PilotChains& chains, Snapshots& snapshots) {
  return Tuner(chains).tune(snapshots);
}

}  // namespace tallywalk
