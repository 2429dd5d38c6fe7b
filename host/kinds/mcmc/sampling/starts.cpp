#include "host/kinds/mcmc/sampling/starts.hpp"

#include <fmt/format.h>

#include <cmath>

#include "host/kinds/mcmc/sampling/make_plan.hpp"
#include "kernels/mcmc/step/one_lane.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

using kernels::Fault;

constexpr int most_attempts = 1000;

double draw(const DrawLaw& law, std::span<const double> point,
            kernels::one_lane::Stream<kernels::OneLane>& stream) {
  return kernels::one_lane::draw_from<kernels::Lane<double>>(
             family_of(law.distribution), stream, law.arguments[0](point), law.arguments[1](point))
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

[[noreturn]] void refuse_density(const SamplerModel& model, std::span<const double> point,
                                 const char* value) {
  throw InputError(fmt::format("log_density is {} at {}", value, model.describe(point)),
                   "log_density",
                   fmt::format("keep the chains where it is defined, with bounds = {{ {} = [0, "
                               "inf] }} or the like",
                               model.scope.variables.back()));
}

class StartDrawer {
 public:
  StartDrawer(const SamplerModel& model, const Schedule& schedule, const kernels::SamplerPlan& plan)
      : model_(model), schedule_(schedule), plan_(plan) {}

  /// The position, then its log density.
  std::vector<double> operator()(std::uint32_t group) {
    auto stream = kernels::one_lane::Stream<kernels::OneLane>::open(plan_.key, group,
                                                                    kernels::Purpose::start);
    std::vector<double> point(model_.size());
    for (int left = schedule_.has_random_start ? most_attempts : 1; left > 0; --left) {
      for (int k = 0; k < model_.size(); ++k) {
        point[k] = draw(schedule_.start[k], {}, stream);
        if (!std::isfinite(point[k])) {
          const std::string& name = model_.scope.variables[k];
          refuse_draw("initial." + name, name, schedule_.start[k], {}, "");
        }
      }
      if (schedule_.has_random_start && model_.ease_start) {
        model_.ease_start(point);
      }
      const double value = log_density(point);
      if (std::isfinite(value)) {
        point.push_back(value);
        return point;
      }
      if (value != -INFINITY) {
        refuse_start(model_,
                     fmt::format("log_density is {} at the initial point {}",
                                 std::isnan(value) ? "NaN" : "infinite", model_.describe(point)));
      }
    }
    refuse_start(model_,
                 fmt::format("the density is 0 at {} {}",
                             schedule_.has_random_start ? "every initial point drawn, such as"
                                                        : "the initial point",
                             model_.describe(point)));
  }

 private:
  double log_density(const std::vector<double>& point) {
    for (int k = 0; k < model_.size(); ++k) {
      if (point[k] < model_.bounds[k].low || point[k] > model_.bounds[k].high) {
        return -INFINITY;
      }
    }
    double log_density = 0;
    if (model_.density_function) {
      model_.density_function({point.data(), 1, 1}, {&log_density, 1});
    } else if (model_.density) {
      std::vector<double> block;
      for (const double x : point) {
        block.insert(block.end(), kernels::block_step, x);
      }
      interpreter_.run(plan_.density, block.data(), kernels::block_step, 1);
      log_density = *interpreter_.values(plan_.density.results[0]);
    }
    return log_density;
  }

  const SamplerModel& model_;
  const Schedule& schedule_;
  const kernels::SamplerPlan& plan_;
  kernels::Interpreter interpreter_;
};

}  // namespace

std::vector<double> draw_starts(const SamplerModel& model, const Schedule& schedule,
                                const kernels::SamplerPlan& plan) {
  StartDrawer drawer(model, schedule, plan);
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
    const auto& [variable, law] = model.statements[update];
    refuse_draw("updates", model.scope.variables[variable], law, point, where);
  }
  if (fault.code == static_cast<int>(Fault::density)) {
    const bool is_infinite = model.density && (*model.density)(point) == INFINITY;
    refuse_density(model, point,
                   !model.density ? "NaN or infinite"
                   : is_infinite  ? "infinite"
                                  : "NaN");
  }
  auto stream = kernels::one_lane::Stream<kernels::OneLane>::open({}, 0, kernels::Purpose::start);
  for (const auto& [variable, law] : model.statements) {
    if (std::isnan(draw(law, point, stream))) {
      refuse_draw("proposal", model.scope.variables[variable], law, point, where);
    }
  }
  throw InputError("the proposal or its Hastings ratio is undefined" + where, "proposal",
                   "it must have a finite density wherever the target is positive");
}

}  // namespace tallywalk
