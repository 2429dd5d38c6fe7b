#include "host/kinds/mcmc/sampling/pilot/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <numeric>

#include "host/formula/log_space.hpp"
#include "host/kinds/mcmc/sampling/evaluate_points.hpp"
#include "host/kinds/mcmc/sampling/starts.hpp"
#include "host/numerics/transform.hpp"
#include "kernels/mcmc/step/one_lane.hpp"

namespace tallywalk {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The search covers this far from 0 in each unconstrained coordinate.
constexpr double search_radius = 8;
/// The operations that the search may take.
constexpr double search_budget = 3e7;
constexpr int most_edges_examined = 8;

VectorXd log_densities_at(const kernels::TargetDensity& density, const MatrixXd& points) {
  const std::vector<double> values =
      evaluate_points(density, {points.data(), points.data() + points.size()}, points.rows());
  return Eigen::Map<const VectorXd>(values.data(), points.rows());
}

/// The log densities as the plan's move sees them: NaN where it needs a gradient and finds none.
VectorXd usable_log_densities(const kernels::SamplerPlan& plan, const MatrixXd& points) {
  VectorXd values = log_densities_at(plan.density, points);
  const auto* move = std::get_if<kernels::HamiltonianPlan>(&plan.move);
  if (move == nullptr) {
    return values;
  }
  MatrixXd results = MatrixXd::Zero(points.rows(), points.cols() + 1);
  const std::size_t count = points.rows();
  if (move->function) {
    for (std::size_t first = 0; first < count; first += kernels::block_step) {
      const std::size_t size = std::min<std::size_t>(count - first, kernels::block_step);
      move->function({points.data() + first, size, count}, {results.data() + first, size},
                     {results.data() + count + first, size, count});
    }
  } else {
    std::ranges::copy(evaluate_points(move->value_and_gradient,
                                      {points.data(), points.data() + points.size()}, count),
                      results.data());
  }
  for (Index row = 0; row < points.rows(); ++row) {
    values[row] = std::isfinite(values[row]) && !results.row(row).allFinite() ? NAN : values[row];
  }
  return values;
}

/// Uniform numbers between 0 and 1, from a stream that no chain uses.
MatrixXd uniforms(kernels::StreamKey key, Index rows, Index columns) {
  auto stream =
      kernels::one_lane::Stream<kernels::OneLane>::open(pilot_key(key), 0, kernels::Purpose::pilot);
  MatrixXd values(rows, columns);
  for (Index first = 0; first < values.size(); first += 4) {
    const auto block = stream.next();
    for (Index k = first; k < std::min(first + 4, values.size()); ++k) {
      values(k) = (block.word[k - first].value + 0.5) * 0x1p-32;
    }
  }
  return values;
}

/// Whether the formula can be minus infinity without an overflow or an underflow.
bool states_an_edge(const Formula& formula) {
  constexpr Op piecewise[] = {Op::choose, Op::min,        Op::max,     Op::floor,
                              Op::less,   Op::less_equal, Op::greater, Op::greater_equal};
  return std::ranges::any_of(
      formula.nodes(), [&](const Node& node) { return std::ranges::count(piecewise, node.op); });
}

/// Examines places where the density stops being finite.
class EdgeInspector {
 public:
  EdgeInspector(const SamplerModel& model, const kernels::SamplerPlan& plan)
      : model_(model), plan_(plan) {
    if (model.density) {
      formula_ = unconstrained(*model.density, model.bounds);
    }
  }

  /// The move can go to `inside`, but not to `outside`.
  std::string objection(VectorXd inside, VectorXd outside) const {
    const double value = log_densities_at(plan_.density, outside.transpose())[0];
    if (!(value < INFINITY) && !overflows(outside)) {
      refuse(model_, {static_cast<int>(kernels::Fault::density), constrained(outside)});
    }
    if (!formula_ && value == -INFINITY) {
      return {};
    }
    const double at_draw = log_density(inside);
    for (int halving = 0; halving < 50; ++halving) {
      const VectorXd middle = (inside + outside) / 2;
      (std::isfinite(log_density(middle)) ? inside : outside) = middle;
    }
    if (log_density(inside) < at_draw - 10) {
      return {};
    }
    if (std::isfinite(log_densities_at(plan_.density, outside.transpose())[0])) {
      return fmt::format(
          "the gradient is undefined at {}, which cuts off part of the target; either that is "
          "improper and needs a prior, or it needs proposal = \"tuned\"",
          model_.describe(constrained(outside)));
    }
    if (!formula_ || (states_an_edge(*formula_) && (overflows(inside) || !overflows(outside)))) {
      return {};
    }
    return fmt::format(
        "log_density overflows or underflows at {}, which cuts off part of the target; either that "
        "is improper and needs a prior, or the formula must be written in logarithms",
        model_.describe(constrained(outside)));
  }

 private:
  double log_density(const VectorXd& point) const {
    return usable_log_densities(plan_, point.transpose())[0];
  }

  bool overflows(const VectorXd& point) const {
    if (!formula_) {
      return false;
    }
    std::feclearexcept(FE_OVERFLOW);
    (*formula_)({point.data(), point.data() + point.size()});
    return std::fetestexcept(FE_OVERFLOW) != 0;
  }

  std::vector<double> constrained(const VectorXd& point) const {
    std::vector<double> x(point.size());
    for (int k = 0; k < model_.size(); ++k) {
      x[k] = ConstrainingTransform(model_.bounds[k]).value(point[k]);
    }
    return x;
  }

  const SamplerModel& model_;
  const kernels::SamplerPlan& plan_;
  /// The density in unconstrained coordinates, unless it is a function.
  std::optional<Formula> formula_;
};

}  // namespace

// The highest points get the first starts, since a narrow peak with any mass is high. The others
// are ranked by half their log density plus a Gumbel variate, which samples them in proportion to
// the square root of the density, so that a lower peak gets its share too.
void add_searched_starts(kernels::SamplerPlan& plan) {
  const int size = plan.variables;
  const auto count = static_cast<Index>(
      std::clamp(search_budget / (plan.density.cost() + 10.0 * size), 256.0, 16384.0));
  const MatrixXd random = uniforms(plan.key, count, size + 1);
  MatrixXd points = search_radius * (2 * random.leftCols(size).array() - 1);
  // A plan has bounds only if it moves the variables themselves.
  for (int k = 0; k < size && !plan.bounds.empty(); ++k) {
    const ConstrainingTransform transform({plan.bounds[2 * k], plan.bounds[2 * k + 1]});
    points.col(k) = points.col(k).unaryExpr([&](double u) { return transform.value(u); });
  }
  const VectorXd values = log_densities_at(plan.density, points);
  std::vector<std::pair<double, Index>> ranked;
  for (Index row = 0; row < count; ++row) {
    if (std::isfinite(values[row])) {
      ranked.emplace_back(values[row], row);
    }
  }
  const std::size_t taken = std::min<std::size_t>(ranked.size(), kernels::chain_groups / 2);
  const auto others = ranked.begin() + taken / 3;
  std::ranges::partial_sort(ranked, others, std::greater());
  for (auto& [key, row] : std::ranges::subrange(others, ranked.end())) {
    key = key / 2 - std::log(-std::log(random(row, size)));
  }
  std::partial_sort(others, ranked.begin() + taken, ranked.end(), std::greater());
  for (std::size_t k = 0; k < taken; ++k) {
    double* start = &plan.starts[(2 * k + 1) * (size + 1)];
    std::ranges::copy(points.row(ranked[k].second), start);
    start[size] = values[ranked[k].second];
  }
}

// A peak's log mass is about its chain's mean log density plus the log of the volume that the chain
// covers. Its effect on a variance also grows with the square of its distance.
void drop_negligible_peaks(PilotChains& chains, const Observation& stage) {
  const int size = chains.variables();
  const Index snapshots = stage.draws.rows() / chains.size();
  MatrixXd means(chains.size(), size + 1);
  MatrixXd sds(chains.size(), size + 1);
  for (int k = 0; k <= size; ++k) {
    const Eigen::Map<const MatrixXd> draws(stage.draws.col(k).data(), chains.size(), snapshots);
    means.col(k) = draws.rowwise().mean();
    sds.col(k) = (draws.colwise() - means.col(k)).rowwise().stableNorm() / std::sqrt(snapshots);
  }
  const VectorXd log_masses =
      means.col(size).array() + sds.leftCols(size).array().log().rowwise().sum();
  // The distance of one chain from another, in the sds of the second.
  const auto apart = [&](int chain, int from) {
    return ((means.row(chain) - means.row(from)).array() / sds.row(from).array()).abs().maxCoeff();
  };
  // A lone chain deep in a neck has a high density too, so the best peak must hold several.
  int best = -1;
  for (int chain = 0; chain < chains.size(); ++chain) {
    int companions = 0;
    for (int other = 0; other < chains.size(); ++other) {
      companions += other != chain && apart(other, chain) < 1.5 ? 1 : 0;
    }
    best = companions >= 3 && (best < 0 || log_masses[chain] > log_masses[best]) ? chain : best;
  }
  if (best < 0) {
    return;
  }
  std::vector<int> survivors;
  for (int chain = 0; chain < chains.size(); ++chain) {
    const double distance = apart(chain, best);
    const double log_effect = log_masses[chain] - log_masses[best] + 2 * std::log1p(distance);
    const bool is_lower = means(chain, size) < means(best, size) - 5;
    const bool is_negligible =
        is_lower && distance > 5 && std::isfinite(log_effect) && log_effect < -5 - std::sqrt(size);
    if (!is_negligible) {
      survivors.push_back(chain);
    }
  }
  chains.replace_others(survivors);
}

// A probe adds the difference of two other draws of its own chain, so it has the shape of the peak.
std::string probe_edges(const SamplerModel& model, const PilotChains& chains,
                        const Observation& seen) {
  const int size = model.size();
  const Index quarter = seen.draws.rows() / chains.size() / 4 * chains.size();
  const auto part = [&](int k) { return seen.draws.block(k * quarter, 0, quarter, size); };
  const double length = std::min(1.0, 2.38 / std::sqrt(size)) / std::sqrt(2);
  const EdgeInspector inspector(model, chains.plan());
  // Edges where the density is 0 are counted apart, so that they cannot hide an undefined point.
  std::array<int, 2> examined = {};
  for (const double sign : {-1, 1}) {
    const MatrixXd probes = part(3) + sign * length * (part(0) - part(1));
    const VectorXd values = usable_log_densities(chains.plan(), probes);
    for (Index row = 0; row < quarter; ++row) {
      const bool is_undefined = !(values[row] < INFINITY);
      if (!std::isfinite(values[row]) && ++examined[is_undefined ? 1 : 0] <= most_edges_examined) {
        if (std::string objection = inspector.objection(part(3).row(row), probes.row(row));
            !objection.empty()) {
          return objection;
        }
      }
    }
  }
  return {};
}

}  // namespace tallywalk
