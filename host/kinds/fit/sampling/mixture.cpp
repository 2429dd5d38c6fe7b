#include "host/kinds/fit/sampling/mixture.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "host/schedule/shared_work.hpp"

namespace tallywalk {
namespace {

constexpr double prior_share = 0.05;
/// This share of the weight is spread evenly, so that no component is ever dropped.
constexpr double even_share = 0.05;

/// A point, in storage that needs no allocation.
using Point = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, FitModel::max_unknowns>;

double uniform_from_normal(double z) {
  return std::erfc(-z / std::numbers::sqrt2) / 2;
}

std::span<const double> column_of(const Eigen::MatrixXd& points, Eigen::Index k) {
  return {points.col(k).data(), static_cast<std::size_t>(points.rows())};
}

}  // namespace

Coordinates::Coordinates(const FitModel& model) {
  for (std::size_t k = 0; k < model.priors.size(); ++k) {
    scores_.emplace_back(model, k);
    bounds_.push_back(model.priors[k].bounds());
  }
}

double Coordinates::map(System system, std::span<const double> x,
                        Eigen::Ref<Eigen::VectorXd> point) const {
  double log_jacobian = 0;
  for (Eigen::Index k = 0; k < size(); ++k) {
    Mapped mapped{x[k]};
    if (system == scores) {
      mapped = scores_[k].score_of(x[k]);
    } else if (system == logs && bounds_[k].low >= 0) {
      mapped.coordinate = std::log(x[k]);
      mapped.log_slope = -mapped.coordinate;
    }
    point[k] = mapped.coordinate;
    log_jacobian += mapped.log_slope;
  }
  return log_jacobian;
}

bool Coordinates::unmap(System system, const Eigen::Ref<const Eigen::VectorXd>& point,
                        std::span<double> x) const {
  bool is_inside = true;
  for (Eigen::Index k = 0; k < size(); ++k) {
    x[k] = system == scores                        ? scores_[k].value_at(point[k])
           : system == logs && bounds_[k].low >= 0 ? std::exp(point[k])
                                                   : point[k];
    is_inside &= x[k] > bounds_[k].low && x[k] < bounds_[k].high;
  }
  return is_inside;
}

/// A point in each system, and each component's density there as a density of the values.
struct Mixture::Densities {
  std::array<Point, Coordinates::systems.size()> points;
  std::array<double, Coordinates::systems.size()> log_jacobians;
  /// The densities are e^log_scale times these, up to a constant.
  Eigen::VectorXd relative;
  double log_scale;
};

Mixture::Mixture(const Coordinates& coordinates, const Eigen::MatrixXd& points,
                 const Eigen::VectorXd& weights, Eigen::Index clusters, kernels::StreamKey key)
    : coordinates_(&coordinates), freedom_(static_cast<Eigen::Index>(freedom(coordinates.size()))) {
  std::array<std::vector<Cluster>, Coordinates::systems.size()> found;
  for_each_shared(found.size(), [&](std::size_t system) {
    Eigen::MatrixXd mapped(points.rows(), points.cols());
    for (Eigen::Index k = 0; k < points.cols(); ++k) {
      coordinates.map(Coordinates::systems[system], column_of(points, k), mapped.col(k));
    }
    RandomStream stream(key, system);
    found[system] = fit_clusters(mapped, weights, clusters, stream);
  });
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(points.rows(), points.rows());
  components_.push_back(
      {{1, Eigen::VectorXd::Zero(points.rows()), identity, identity}, Coordinates::scores});
  for (const Coordinates::System system : Coordinates::systems) {
    for (Cluster& cluster : found[system]) {
      components_.push_back({std::move(cluster), system});
    }
  }
  fit_weights(points, weights);
}

/// Weighs the components of all systems against each other, by expectation and maximisation.
void Mixture::fit_weights(const Eigen::MatrixXd& points, const Eigen::VectorXd& weights) {
  const Eigen::Index count = std::ssize(components_);
  Eigen::MatrixXd densities(count, points.cols());
  for (Eigen::Index k = 0; k < points.cols(); ++k) {
    densities.col(k) = densities_at(column_of(points, k)).relative;
  }
  weights_ =
      Eigen::VectorXd::NullaryExpr(count, [&](Eigen::Index k) { return components_[k].weight; });
  for (int round = 0; round < 20; ++round) {
    const Eigen::VectorXd totals = (densities.transpose() * weights_).cwiseMax(1e-300);
    weights_ = weights_.cwiseProduct(densities * weights.cwiseQuotient(totals));
  }
  weights_ =
      (1 - prior_share - even_share) * weights_.array() + even_share / static_cast<double>(count);
  weights_[0] += prior_share;
}

Mixture::Densities Mixture::densities_at(std::span<const double> x) const {
  const Eigen::Index size = coordinates_->size();
  Densities found{{}, {}, Eigen::VectorXd(components_.size()), 0};
  for (const Coordinates::System system : Coordinates::systems) {
    found.points[system].resize(size);
    found.log_jacobians[system] = coordinates_->map(system, x, found.points[system]);
  }
  const auto degrees = static_cast<double>(freedom_);
  for (Eigen::Index k = 0; k < found.relative.size(); ++k) {
    const Component& component = components_[k];
    const Point& point = found.points[component.system];
    double squares = 0;
    for (Eigen::Index row = 0; row < size; ++row) {
      double white = 0;
      for (Eigen::Index column = 0; column <= row; ++column) {
        white += component.whitening(row, column) * (point[column] - component.mean[column]);
      }
      squares += white * white;
    }
    found.relative[k] = found.log_jacobians[component.system] - component.log_volume -
                        (degrees + static_cast<double>(size)) / 2 *
                            std::log(1 + std::fmin(squares, 1e300) / degrees);
  }
  found.log_scale = found.relative.maxCoeff();
  found.relative = (found.relative.array() - found.log_scale).max(-600).exp();
  return found;
}

double Mixture::propose(std::span<const double> from, std::span<const double> noise,
                        std::span<double> to) const {
  const Eigen::Index size = coordinates_->size();
  const Eigen::Map<const Eigen::VectorXd> z(noise.data(), std::ssize(noise));
  const Densities here = densities_at(from);
  const bool is_fresh = uniform_from_normal(z[size]) < 0.75;
  // A step's component is chosen by its share of the density here.
  const Eigen::Index k =
      weighted_index(is_fresh ? weights_ : Eigen::VectorXd(weights_.cwiseProduct(here.relative)),
                     uniform_from_normal(z[size + 1]));
  const Component& component = components_[k];
  // A length that varies copes with a target that is narrower or wider in places.
  const double length =
      is_fresh ? std::sqrt(static_cast<double>(freedom_) / z.tail(freedom_).squaredNorm())
               : 1.7 / std::sqrt(size) * std::exp(0.8 * z[size + 2]);
  const Point centre = is_fresh ? Point(component.mean) : here.points[component.system];
  const Point point = centre + length * component.factor.lazyProduct(z.head(size));
  constexpr double never = -std::numeric_limits<double>::infinity();
  if (!coordinates_->unmap(component.system, point, to)) {
    return never;
  }
  const Densities there = densities_at(to);
  double log_ratio = std::log(weights_.dot(here.relative) / weights_.dot(there.relative));
  log_ratio += is_fresh ? here.log_scale - there.log_scale
                        : std::log(there.relative[k] / here.relative[k]) +
                              here.log_jacobians[component.system] -
                              there.log_jacobians[component.system];
  return std::isfinite(log_ratio) ? log_ratio : never;
}

}  // namespace tallywalk
