#include "host/kinds/mcmc/sampling/make_plan.hpp"

#include <algorithm>
#include <cmath>

#include "host/formula/collapse_sums.hpp"
#include "host/formula/compile.hpp"
#include "host/formula/log_space.hpp"
#include "host/numerics/transform.hpp"

namespace tallywalk {
namespace {

bool is_bounded(const Bounds& bounds) {
  return std::isfinite(bounds.low) || std::isfinite(bounds.high);
}

kernels::Program lower_density(const Formula& density) {
  const Formula collapsed = collapse_sums(density);
  return lower_formulas({&collapsed, 1}, Rounding::relaxed);
}

/// Gives the variables and then the derived quantities, or nothing if there are none of those.
kernels::Program lower_report(const SamplerModel& model) {
  if (model.derived.empty()) {
    return {};
  }
  std::vector<Formula> columns(model.size());
  for (int k = 0; k < model.size(); ++k) {
    columns[k].push_variable(k);
  }
  columns.insert(columns.end(), model.derived.begin(), model.derived.end());
  return lower_formulas(columns);
}

/// Calls a density of the model's own variables at unconstrained points. A point that rounds onto a
/// bound has no density, and is not passed on.
class UnconstrainedFunction {
 public:
  UnconstrainedFunction(const std::vector<Bounds>& bounds, GradientFunction inner)
      : transforms_(bounds.begin(), bounds.end()), inner_(std::move(inner)) {}

  void operator()(const Points& points, std::span<double> log_density,
                  const PointBlock<double>& gradient = {}) const {
    const std::size_t stride = points.count;
    std::vector<double> x(transforms_.size() * stride);
    std::vector<std::size_t> inside;
    for (std::size_t chain = 0; chain < points.count; ++chain) {
      log_density[chain] = -INFINITY;
      if (constrain(points, chain, {x.data() + inside.size(), 1, stride})) {
        inside.push_back(chain);
      }
    }
    std::vector<double> values(inside.size());
    std::vector<double> partials(gradient.values != nullptr ? x.size() : 0);
    if (!inside.empty()) {
      inner_({x.data(), inside.size(), stride}, values, {partials.data(), inside.size(), stride});
    }
    for (std::size_t n = 0; n < inside.size(); ++n) {
      log_density[inside[n]] = values[n];
      for (std::size_t k = 0; k < transforms_.size(); ++k) {
        const double u = points(k, inside[n]);
        log_density[inside[n]] += transforms_[k].log_jacobian(u);
        if (!partials.empty()) {
          gradient(k, inside[n]) = partials[k * stride + n] * transforms_[k].derivative(u) +
                                   transforms_[k].log_jacobian_derivative(u);
        }
      }
    }
  }

 private:
  /// Returns whether the point lies strictly inside the bounds.
  bool constrain(const Points& points, std::size_t chain, const PointBlock<double>& x) const {
    bool is_inside = true;
    for (std::size_t k = 0; k < transforms_.size(); ++k) {
      x(k, 0) = transforms_[k].value(points(k, chain));
      is_inside &= x(k, 0) > transforms_[k].bounds().low && x(k, 0) < transforms_[k].bounds().high;
    }
    return is_inside;
  }

  std::vector<ConstrainingTransform> transforms_;
  GradientFunction inner_;
};

kernels::StatementList::Line lower_line(const Update& update) {
  kernels::StatementList::Line line{{update.law.distribution, update.variable, update.kind}};
  std::vector<Formula> arguments;
  arguments.reserve(update.law.arguments.size());
  for (const Formula& argument : update.law.arguments) {
    arguments.push_back(collapse_sums(argument));
  }
  if (update.conditional) {
    line.conditional = lower_density(*update.conditional);
    line.evaluations = 2;
  }
  if (update.kind == kernels::UpdateKind::discrete) {
    const double range =
        arguments[1].constant().value_or(100) - arguments[0].constant().value_or(0);
    line.evaluations = std::clamp(range, 1.0, kernels::max_discrete_values);
  }
  if (arguments.size() == 2) {
    line.constant = arguments[1].constant();
    arguments.resize(line.constant ? 1 : 2);
  }
  // The other families have parameters with an edge, which a rounding could cross.
  const bool is_smooth = line.statement.takes_normal() &&
                         update.law.distribution == Distribution::normal && line.constant;
  line.arguments = lower_formulas(arguments, is_smooth ? Rounding::relaxed : Rounding::as_written);
  return line;
}

/// Monitors the log density, and with `bounded_variables` their unconstrained coordinates.
std::vector<kernels::i32> monitors_of(const SamplerModel& model, bool bounded_variables) {
  std::vector<kernels::i32> monitors(model.size() + 1, -1);
  int next = model.reported_size();
  for (int k = 0; k < model.size() && bounded_variables; ++k) {
    monitors[k] = is_bounded(model.bounds[k]) ? next++ : -1;
  }
  monitors.back() = model.has_density() ? next : -1;
  return monitors;
}

}  // namespace

std::vector<double> ends_table(const std::vector<Bounds>& bounds) {
  std::vector<double> ends;
  for (const auto [low, high] : bounds) {
    ends.insert(ends.end(), {low, high});
  }
  return ends;
}

kernels::SamplerPlan constrained_plan(const SamplerModel& model) {
  kernels::SamplerPlan plan{.variables = model.size(),
                            .density = {.function = model.density_function},
                            .report = lower_report(model),
                            .monitors = monitors_of(model, false)};
  if (model.density) {
    plan.density.program = lower_density(*model.density);
  }
  if (model.has_density() && std::ranges::any_of(model.bounds, is_bounded)) {
    plan.bounds = ends_table(model.bounds);
  }
  return plan;
}

kernels::SamplerPlan unconstrained_plan(const SamplerModel& model) {
  kernels::SamplerPlan plan{.variables = model.size(),
                            .rejects_undefined = true,
                            .report = lower_report(model),
                            .monitors = monitors_of(model, true)};
  if (model.density) {
    plan.density.program = lower_density(unconstrained(*model.density, model.bounds));
  } else {
    plan.density.function = UnconstrainedFunction(
        model.bounds, [density = model.density_function](
                          const Points& points, std::span<double> values,
                          const PointBlock<double>& /*gradient*/) { density(points, values); });
  }
  if (std::ranges::any_of(model.bounds, is_bounded)) {
    plan.transform = ends_table(model.bounds);
  }
  return plan;
}

kernels::RandomWalkPlan lower_step(const FactoredCovariance& step) {
  kernels::RandomWalkPlan walk{step.scale};
  for (std::size_t k = 0; k < step.factor.size(); ++k) {
    const auto row = step.factor[k].begin();
    walk.factor.insert(walk.factor.end(), row, row + k + 1);
  }
  return walk;
}

kernels::StatementList lower_lines(const SamplerModel& model) {
  kernels::StatementList list;
  std::ranges::transform(model.statements, std::back_inserter(list.lines), lower_line);
  return list;
}

kernels::HamiltonianPlan lower_hamiltonian(const SamplerModel& model) {
  if (!model.density) {
    return {.function = UnconstrainedFunction(model.bounds, model.gradient_function)};
  }
  const Formula density = unconstrained(*model.density, model.bounds);
  return {lower_gradient(density, model.size()),
          lower_gradient(density, model.size(), {.with_value = false})};
}

}  // namespace tallywalk
