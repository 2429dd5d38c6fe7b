// Markov chains on real variables: Metropolis-Hastings and systematic-scan Gibbs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "tallywalk/inputs.hpp"
#include "tallywalk/options.hpp"
#include "tallywalk/samplers_result.hpp"

namespace tallywalk {

inline constexpr std::size_t max_variables = 2000;

/// One point for each of `count` chains. The values of one variable lie side by side.
template <class Value>
struct PointBlock {
  Value* values = nullptr;
  std::size_t count = 0;
  std::size_t stride = 0;

  Value& operator()(std::size_t variable, std::size_t chain) const {
    return values[variable * stride + chain];
  }
};

using Points = PointBlock<const double>;

/// Writes the log density, up to a constant, of each point; minus infinity rejects it. It sees only
/// points within the bounds, and must be pure and safe to call from several threads.
using DensityFunction = std::function<void(const Points& points, std::span<double> log_density)>;

/// Writes the log density of each point as a `DensityFunction` does, and its partial derivatives.
using GradientFunction = std::function<void(const Points& points, std::span<double> log_density,
                                            const PointBlock<double>& gradient)>;

/// Enqueues the steps of a density that nvcc compiled. tallywalk/compiled_density.cuh makes one.
using DensityKernel = std::function<void(const void* segment, void* stream)>;

/// A proposal as C++ code, under the same rules as a `DensityFunction`.
struct ProposalFunction {
  /// How many independent standard normals each move reads from `noise`.
  std::size_t normals = 1;
  /// Fills `to`. `log_ratio` arrives as 0, and takes log q(from | to) - log q(to | from).
  std::function<void(const Points& from, const Points& noise, const PointBlock<double>& to,
                     std::span<double> log_ratio)>
      propose = {};
};

/// Hamiltonian moves where the density has a gradient, and otherwise a `TunedStep`.
struct AutomaticMove {};

/// Hamiltonian Monte Carlo without the bounds, whose metric and trajectories a pilot run finds.
struct Hamiltonian {};

/// A normal step without the bounds, whose covariance a pilot run finds.
struct TunedStep {};

/// A normal step with one standard deviation for all variables, or one for each.
struct StepScale {
  std::vector<double> scale;
};

struct StepCovariance {
  SquareMatrix covariance;
};

/// Lines such as "x ~ normal(y, 1)".
using DrawStatements = std::vector<std::string>;

/// Statements propose all variables at once, each given the current point.
using RealProposal = std::variant<AutomaticMove, Hamiltonian, TunedStep, StepScale, StepCovariance,
                                  DrawStatements, ProposalFunction>;

struct Metropolis {
  /// With `priors`, these come first, and any that has no prior has a flat one.
  std::vector<std::string> variables = {};
  /// A formula in the variables, or a function, which runs on the CPU. With `priors` or a
  /// `likelihood` it may be empty, and is otherwise added to them.
  std::variant<std::string, DensityFunction> log_density = {};
  RealProposal proposal = {};
  std::map<std::string, Bounds> bounds = {};
  Parameters parameters = {};
  std::shared_ptr<const DataTable> data = {};
  /// The same density as the function, for a GPU. It cannot run a proposal of statements.
  DensityKernel kernel = {};
  /// The model as statements, such as "z[school] ~ normal(0, 1)", "theta[school] = mu +
  /// tau*z[school]" and "y ~ normal(theta[school], sigma)". docs/models.md describes them.
  DrawStatements priors = {};
  std::vector<std::string> define = {};
  DrawStatements likelihood = {};
  /// The gradient of a `log_density` that is a function. A formula has its own.
  GradientFunction gradient = {};
};

/// Give either `updates`, or the `mean` and `covariance` of a normal target.
struct Gibbs {
  /// By default, in the order of `updates`.
  std::vector<std::string> variables = {};
  /// A sweep runs these in order, each given the newest values.
  DrawStatements updates = {};
  std::vector<double> mean = {};
  SquareMatrix covariance = {};
  Parameters parameters = {};
  std::shared_ptr<const DataTable> data = {};
  /// The bounds of variables whose update is `metropolis`.
  std::map<std::string, Bounds> bounds = {};
};

/// For each variable a number, a formula in the parameters, or a distribution: "uniform(-3, 3)".
using StartingPoint = std::map<std::string, std::variant<double, std::string>>;

/// Every chain starts at its own draw from a normal target.
struct AtEquilibrium {};

/// How many chains to run, from where, and for how long.
struct Sampling {
  /// A size with this value is chosen by tallywalk.
  static constexpr std::uint64_t automatic = std::numeric_limits<std::uint64_t>::max();

  /// A Metropolis model may leave out any variable. Where tallywalk chooses the moves, this is
  /// where the pilot starts.
  std::variant<StartingPoint, AtEquilibrium> initial = {};
  std::uint64_t chains = automatic;
  /// The steps that are not counted, and then those that are.
  std::uint64_t warmup = automatic;
  std::uint64_t steps = automatic;
  std::uint64_t seed = 0;
  /// How many of the first chains keep their draws, for the diagnostics and for the caller.
  std::uint64_t keep = 16;
  /// Those keep one draw in this many. By default they keep all, unless that would be millions.
  std::optional<std::uint64_t> thin = {};
};

struct MetropolisStudy {
  Metropolis model;
  Sampling sampling;
};

struct GibbsStudy {
  Gibbs model;
  Sampling sampling;
};

/// Runs the chains.
Posterior simulate(const Metropolis& model, const Sampling& sampling, const Options& options = {});
Posterior simulate(const Gibbs& model, const Sampling& sampling, const Options& options = {});

/// The target's moments, by quadrature for a formula in one or two variables, and in closed form
/// for updates that are normal and linear. Throws `RunError` where they cannot be had.
TargetMoments solve(const Metropolis& model);
TargetMoments solve(const Gibbs& model);

/// Tests the means, the variances, and the covariance of each variable with the next. The verdict
/// is `unchecked` if the sample is too small to rule out an error of a tenth of an sd.
Verdict compare(const Posterior& sample, const TargetMoments& exact);

}  // namespace tallywalk
