#include "host/kinds/mcmc/sampling/starts.hpp"

#include <fmt/format.h>

#include <cmath>

#include "host/kinds/mcmc/sampling/evaluate_points.hpp"
#include "host/numerics/transform.hpp"
#include "kernels/mcmc/step/one_lane.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

using kernels::Fault;
using kernels::UpdateKind;
using StartStream = kernels::one_lane::Stream<kernels::OneLane>;

constexpr int most_attempts = 1000;
/// A start on a bound has no unconstrained coordinate, so it is moved to this one, or its negative.
constexpr double coordinate_near_bound = 5;

double draw(const DrawLaw& law, std::span<const double> point, StartStream& stream) {
  const auto [a, b, c] = law.values(point);
  return kernels::one_lane::draw_from<kernels::Lane<double>>(law.distribution, stream, a, b, c)
      .value;
}

[[noreturn]] void refuse_draw(const std::string& key, const std::string& name, const DrawLaw& law,
                              std::span<const double> point, const std::string& where) {
  const DistributionInfo& kind = info(law.distribution);
  throw InputError(
      fmt::format("{} gives no finite {} from {}{}", key, name, law.describe(point), where), key,
      fmt::format("{} needs {}, and its draws must stay within the range of a double", kind.name,
                  kind.requirement));
}

/// An infinite cell makes most densities undefined everywhere, and is then the likelier cause.
[[noreturn]] void refuse_start(const SamplerModel& model, const std::string& problem) {
  for (const Node& node : model.density ? model.density->nodes() : std::span<const Node>()) {
    const DataTable* data = model.density->data();
    for (std::size_t row = 0; node.op == Op::column && row < data->columns[node.slot].size();
         ++row) {
      if (std::isinf(data->columns[node.slot][row])) {
        InputError error(
            fmt::format("{} is infinite in the data, and {}", data->names[node.slot], problem),
            "data", "write a finite number there, or remove the row");
        error.locate(data->place(row));
        throw InputError(error);
      }
    }
  }
  throw InputError(problem, "initial",
                   "start where log_density is finite, and give bounds that keep it so");
}

[[noreturn]] void refuse_update(const SamplerModel& model, const Update& update,
                                std::span<const double> point) {
  const std::string& name = model.scope.variables[update.variable];
  const std::string where = ", at " + model.describe(point);
  if (update.kind == UpdateKind::draw) {
    refuse_draw("updates", name, update.law, point, where);
  }
  if (const double value = (*update.conditional)(point); !(value < INFINITY)) {
    throw InputError(
        fmt::format("the formula in the update of {} is {}{}", name,
                    std::isnan(value) ? "NaN" : "infinite", where),
        "updates",
        update.kind == UpdateKind::metropolis
            ? fmt::format("keep {0} where it is defined, as with bounds = {{ {0} = [0, inf] }}",
                          name)
            : "it must be a number, or -inf, for every whole number from low to high");
  }
  const auto [low, high, unused] = update.law.values(point);
  throw InputError(
      fmt::format("discrete finds no {} from {} to {}{}", name, low, high, where), "updates",
      fmt::format("there must be from 1 to {:.0f} whole numbers, and one with a finite log weight",
                  kernels::max_discrete_values));
}

class StartDrawer {
 public:
  StartDrawer(const SamplerModel& model, const Schedule& schedule, const kernels::SamplerPlan& plan)
      : model_(model), schedule_(schedule), plan_(plan) {}

  /// Returns a group's position, followed by its log density.
  std::vector<double> operator()(std::uint32_t group) const {
    auto stream = StartStream::open(plan_.key, group, kernels::Purpose::start);
    std::vector<double> point;
    for (int left = schedule_.has_random_start ? most_attempts : 1; left > 0; --left) {
      point = draw_point(stream);
      std::vector<double> start = coordinates(point);
      const double value = start.empty() ? -INFINITY : log_density(start);
      if (std::isfinite(value)) {
        start.push_back(value);
        return start;
      }
      if (value != -INFINITY && !schedule_.has_default_start) {
        refuse_start(model_,
                     fmt::format("log_density is {} at the initial point {}",
                                 std::isnan(value) ? "NaN" : "infinite", model_.describe(point)));
      }
    }
    refuse_start(
        model_,
        fmt::format(
            "the density is 0{} at {} {}", schedule_.has_default_start ? " or undefined" : "",
            schedule_.has_random_start ? "every initial point drawn, such as" : "the initial point",
            model_.describe(point)));
  }

 private:
  std::vector<double> draw_point(StartStream& stream) const {
    std::vector<double> point(model_.size());
    for (int k = 0; k < model_.size(); ++k) {
      point[k] = draw(schedule_.start[k], {}, stream);
      if (!std::isfinite(point[k])) {
        const std::string& name = model_.scope.variables[k];
        refuse_draw("initial." + name, name, schedule_.start[k], {}, "");
      }
    }
    return point;
  }

  /// Returns the point in the plan's coordinates, or nothing if it is out of bounds.
  std::vector<double> coordinates(std::vector<double> point) const {
    for (int k = 0; k < model_.size(); ++k) {
      if (point[k] < model_.bounds[k].low || point[k] > model_.bounds[k].high) {
        return {};
      }
      if (!plan_.transform.empty()) {
        const ConstrainingTransform transform(model_.bounds[k]);
        double u = transform.inverse(point[k]);
        if (std::isinf(u)) {
          u = std::copysign(coordinate_near_bound, u);
          point[k] = transform.value(u);
        }
        point[k] = plan_.is_unconstrained() ? u : point[k];
      }
    }
    return point;
  }

  double log_density(const std::vector<double>& start) const {
    return model_.has_density() ? evaluate_points(plan_.density, start, 1)[0] : 0;
  }

  const SamplerModel& model_;
  const Schedule& schedule_;
  const kernels::SamplerPlan& plan_;
};

}  // namespace

std::vector<double> draw_starts(const SamplerModel& model, const Schedule& schedule,
                                const kernels::SamplerPlan& plan) {
  const StartDrawer drawer(model, schedule, plan);
  std::vector<double> table;
  std::vector<double> start;
  for (std::uint32_t group = 0; group < kernels::chain_groups; ++group) {
    if (group == 0 || schedule.has_random_start) {
      start = drawer(group);
    }
    table.insert(table.end(), start.begin(), start.end());
  }
  return table;
}

void refuse(const SamplerModel& model, const kernels::ChainFault& fault) {
  const std::vector<double>& point = fault.point;
  const std::string where = ", at " + model.describe(point);
  if (const int update = fault.code - static_cast<int>(Fault::first_update); update >= 0) {
    refuse_update(model, model.statements[update], point);
  }
  if (fault.code == static_cast<int>(Fault::density)) {
    const char* value = "NaN or infinite";
    if (model.density) {
      value = (*model.density)(point) == INFINITY ? "infinite" : "NaN";
    }
    throw InputError(fmt::format("log_density is {} at {}", value, model.describe(point)),
                     "log_density", model.hint_for_undefined(point));
  }
  auto stream = StartStream::open({}, 0, kernels::Purpose::start);
  for (const Update& line : model.statements) {
    if (std::isnan(draw(line.law, point, stream))) {
      refuse_draw("proposal", model.scope.variables[line.variable], line.law, point, where);
    }
  }
  throw InputError("the proposal or its Hastings ratio is undefined" + where, "proposal",
                   "it must have a finite density wherever the target is positive");
}

}  // namespace tallywalk
