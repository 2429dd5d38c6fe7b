#include "host/kinds/mcmc/reference/normal_scan.hpp"

#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <cmath>

#include "host/formula/affine.hpp"
#include "host/formula/collapse_sums.hpp"
#include "host/numerics/eigen.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A linear map with noise: x goes to slope x + shift, plus a normal with the covariance `noise`.
struct Scan {
  MatrixXd slope;
  VectorXd shift;
  MatrixXd noise;

  static Scan identity(int size) {
    return {MatrixXd::Identity(size, size), VectorXd::Zero(size), MatrixXd::Zero(size, size)};
  }

  Scan then(const Scan& next) const {
    return {next.slope * slope, next.slope * shift + next.shift,
            next.slope * noise * next.slope.transpose() + next.noise};
  }

  bool has_forgotten() const { return (slope.array() == 0).all(); }

  Scan repeated(std::uint64_t times) const {
    Scan total = identity(static_cast<int>(shift.size()));
    for (Scan power = *this; times > 0; times /= 2, power = power.then(power)) {
      if (power.has_forgotten()) {
        return power;
      }
      total = times % 2 == 1 ? total.then(power) : total;
    }
    return total;
  }
};

Scan one_sweep(const SamplerModel& model) {
  Scan scan = Scan::identity(model.size());
  for (const DrawStatement& update : model.statements) {
    const auto& [k, law] = update;
    const std::optional<double> sd = law.arguments[1].constant();
    Graph graph;
    const auto mean = law.distribution == Distribution::normal && sd >= 0
                          ? as_affine(collapse_sums(graph.add(law.arguments[0])), model.size())
                          : std::nullopt;
    if (!mean || !std::isfinite(mean->intercept)) {
      throw RunError("only updates that are normal and linear have an exact reference");
    }
    const VectorXd weights = to_eigen(mean->slopes);
    const VectorXd shared = scan.noise * weights;
    scan.slope.row(k) = (scan.slope.transpose() * weights).eval();
    scan.shift[k] = weights.dot(scan.shift) + mean->intercept;
    scan.noise.row(k) = shared;
    scan.noise.col(k) = shared;
    scan.noise(k, k) = weights.dot(shared) + *sd * *sd;
  }
  return scan;
}

double log_determinant(const Eigen::LLT<MatrixXd>& cholesky) {
  return cholesky.info() == Eigen::Success ? 2 * cholesky.matrixLLT().diagonal().array().log().sum()
                                           : NAN;
}

/// The integral of sqrt(p q) for two normal laws whose means differ by `offset`.
double overlap(const VectorXd& offset, const MatrixXd& first, const MatrixXd& second) {
  const Eigen::LLT<MatrixXd> middle((first + second) / 2);
  const double apart = (log_determinant(first.llt()) + log_determinant(second.llt())) / 2;
  return std::exp((apart - log_determinant(middle)) / 2 - offset.dot(middle.solve(offset)) / 8);
}

}  // namespace

TargetMoments solve_normal_scan(const SamplerModel& model) {
  const Scan sweep = one_sweep(model);
  TargetMoments target{{model.mean, model.covariance}, "closed-form"};
  if (model.mean.empty()) {
    const Scan limit = sweep.repeated(std::uint64_t{1} << 40);
    if (!limit.has_forgotten() || !limit.noise.allFinite()) {
      throw RunError("the updates never forget their start, so they have no stationary law");
    }
    target.mean = to_list(limit.shift);
    target.covariance = to_rows((limit.noise + limit.noise.transpose()) / 2);
  }
  const MatrixXd covariance = to_eigen(target.covariance);
  target.autocorrelation.resize(model.size());
  MatrixXd lagged = covariance;
  for (int lag = 0; lag <= max_lag; ++lag, lagged = sweep.slope * lagged) {
    for (int k = 0; k < model.size(); ++k) {
      target.autocorrelation[k].push_back(lagged(k, k) / covariance(k, k));
    }
  }
  return target;
}

// With the overlap B, the total variation lies between 1 - B and sqrt(1 - B^2).
std::optional<Convergence> normal_scan_convergence(const SamplerModel& model,
                                                   const Schedule& schedule) {
  if (schedule.at_equilibrium) {
    return Convergence{Convergence::Status::proved, 0.0};
  }
  TargetMoments target;
  try {
    target = solve_normal_scan(model);
  } catch (const RunError&) {
    return std::nullopt;
  }
  const MatrixXd covariance = to_eigen(target.covariance);
  VectorXd offset = -to_eigen(target.mean);
  MatrixXd excess = -covariance;
  for (int k = 0; k < model.size(); ++k) {
    if (schedule.start[k].distribution != Distribution::normal) {
      return std::nullopt;
    }
    offset[k] += *schedule.start[k].arguments[0].constant();
    excess(k, k) += std::pow(*schedule.start[k].arguments[1].constant(), 2);
  }
  const MatrixXd memory = one_sweep(model).repeated(schedule.warmup + 1).slope;
  const double shared =
      overlap(memory * offset, covariance + memory * excess * memory.transpose(), covariance);
  if (1 - shared * shared < 1e-4) {
    return Convergence{Convergence::Status::proved, std::nullopt,
                       "the first counted draw is within 0.01 of the target in total variation"};
  }
  if (1 - shared > 0.01) {
    return Convergence{Convergence::Status::failed, std::nullopt,
                       fmt::format("the first counted draw is at least {:.2g} from the target in "
                                   "total variation; raise warmup",
                                   1 - shared)};
  }
  return std::nullopt;
}

}  // namespace tallywalk
