// The proposal of a fit's particles and chains: a mixture of Student laws that covers the target.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "host/kinds/fit/sampling/clusters.hpp"
#include "host/kinds/fit/sampling/normal_scores.hpp"

namespace tallywalk {

/// The three systems of coordinates in which a mixture's components live. A ridge on which a sum of
/// unknowns is fixed is straight in the values, and one on which a product is fixed, in their logs.
/// The normal scores fit where the prior dominates.
class Coordinates {
 public:
  enum System { scores, logs, values };
  static constexpr std::array<System, 3> systems = {scores, logs, values};

  explicit Coordinates(const FitModel& model);

  Eigen::Index size() const { return std::ssize(scores_); }
  /// Sets `point` to the coordinates of `x`, and returns the log of their Jacobian determinant.
  double map(System system, std::span<const double> x, Eigen::Ref<Eigen::VectorXd> point) const;
  /// Sets `x` from the coordinates, and returns whether it lies within the range of the priors.
  bool unmap(System system, const Eigen::Ref<const Eigen::VectorXd>& point,
             std::span<double> x) const;

 private:
  std::vector<NormalScores> scores_;
  std::vector<Bounds> bounds_;
};

class Mixture {
 public:
  /// Fits up to `clusters` components in each system to weighted points, which are the columns.
  Mixture(const Coordinates& coordinates, const Eigen::MatrixXd& points,
          const Eigen::VectorXd& weights, Eigen::Index clusters, kernels::StreamKey key);

  /// Returns the number of standard normals that a move of so many unknowns reads.
  static std::size_t normals(std::size_t size) { return size + 2 + freedom(size); }

  /// Proposes a fresh draw from the mixture three times in four, and otherwise a normal step with
  /// the shape of a nearby component. Returns log q(from | to) - log q(to | from), or minus
  /// infinity if the move leaves the range of the priors.
  double propose(std::span<const double> from, std::span<const double> noise,
                 std::span<double> to) const;

 private:
  struct Component : Cluster {
    Coordinates::System system;
  };
  struct Densities;

  /// Returns the degrees of freedom of the Student laws.
  static std::size_t freedom(std::size_t size) { return 4 + size; }
  Densities densities_at(std::span<const double> x) const;
  void fit_weights(const Eigen::MatrixXd& points, const Eigen::VectorXd& weights);

  const Coordinates* coordinates_;
  Eigen::Index freedom_;
  /// The first component stands for the prior.
  std::vector<Component> components_;
  Eigen::VectorXd weights_;
};

}  // namespace tallywalk
