#include "host/kinds/birth_death/cells/model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "host/base/wording.hpp"
#include "host/formula/compile.hpp"
#include "host/formula/parse.hpp"
#include "host/kinds/birth_death/model/process.hpp"
#include "kernels/birth_death/step/one_lane.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {

using kernels::CellStatus;

/// Formulas run on whole blocks. Lists and functions are asked about one cell at a time.
class CellModel::Prepared::Evaluator final : public kernels::CellEvaluator {
 public:
  explicit Evaluator(const Prepared& cells) : program_(cells.program_) {
    const BirthDeath& model = cells.model_;
    for (int k = 0; k < 2; ++k) {
      if (const Rate& rate = k == 0 ? model.birth : model.death;
          !std::holds_alternative<std::string>(rate)) {
        functions_[k].emplace(rate, model, "");
      }
    }
  }

  Values evaluate(const double* inputs, std::size_t stride, int count) override {
    interpreter_.run(program_, inputs, stride, count);
    return {values(0, inputs, count), values(1, inputs, count)};
  }

 private:
  const double* values(int rate, const double* populations, int count) {
    if (!functions_[rate]) {
      return interpreter_.values(program_.results[rate]);
    }
    std::transform(populations, populations + count, values_[rate].begin(), [&](double n) {
      return (*functions_[rate])(static_cast<std::int64_t>(std::max(n, 0.0)), 0.0);
    });
    return values_[rate].data();
  }

  const kernels::Program& program_;
  kernels::Interpreter interpreter_;
  std::array<std::optional<RateFunction>, 2> functions_;
  std::array<std::array<double, kernels::block_points>, 2> values_;
};

CellModel::Prepared::Prepared(BirthDeath model, std::vector<std::string> varying,
                              const CellSettings& settings)
    : model_(std::move(model)), varying_(std::move(varying)), settings_(settings) {
  const FloatingPointScope floating_point;
  check_names();
  if (settings.max_events == 0 || settings.max_events > kernels::most_cell_events) {
    throw InputError(fmt::format("max_events is {}", settings.max_events), "max_events",
                     fmt::format("give from 1 to {}", kernels::most_cell_events));
  }
  Scope scope{{"n"}, model_.parameters, model_.data};
  for (const std::string& name : varying_) {
    scope.variables.push_back(name);
    scope.parameters.erase(name);
  }
  scope.variables.emplace_back("t");
  std::vector<Formula> formulas;
  for (const auto& [rate, key] : {std::pair{&model_.birth, "birth"}, {&model_.death, "death"}}) {
    const auto* text = std::get_if<std::string>(rate);
    formulas_only_ &= text != nullptr;
    formulas.push_back(parse_formula(text != nullptr ? *text : "0", scope, key));
    if (formulas.back().depends_on(static_cast<int>(varying_.size()) + 1)) {
      throw InputError(fmt::format("{} depends on t, but advance holds the rates of a state "
                                   "constant through a time step",
                                   key),
                       key, "give what changes as a varying parameter, with each step");
    }
  }
  program_ = lower_formulas(formulas);
}

void CellModel::Prepared::check_names() const {
  if (varying_.size() > kernels::most_cell_parameters) {
    throw InputError(fmt::format("{} parameters vary, and the limit is {}", varying_.size(),
                                 kernels::most_cell_parameters),
                     "varying", "combine some of them before the call");
  }
  for (const std::string& name : varying_) {
    if (name == "n" || name == "t" || std::ranges::count(varying_, name) > 1) {
      throw InputError(fmt::format("the name {} is used twice", shortened(name)), "varying",
                       "give each parameter a name of its own, other than n and t");
    }
  }
}

std::unique_ptr<kernels::CellEvaluator> CellModel::Prepared::make_evaluator() const {
  return std::make_unique<Evaluator>(*this);
}

kernels::CellBatch CellModel::Prepared::batch(std::span<std::int64_t> populations,
                                              const std::vector<CellValues>& parameters,
                                              FirstCell first, const TimeStep& step) const {
  const double duration = step.to - step.from;
  if (!(duration >= 0) || std::isinf(duration)) {
    throw InputError(fmt::format("the time step goes from {:g} to {:g}", step.from, step.to), "",
                     "give finite times, the earlier one first");
  }
  if (first.number + populations.size() < first.number) {
    throw InputError(fmt::format("the cells' numbers from {} pass 2^64", first.number));
  }
  if (parameters.size() != varying_.size()) {
    throw InputError(fmt::format("the model has {} varying parameters, but the call gives {}",
                                 varying_.size(), parameters.size()),
                     "parameters", fmt::format("give, in order: {}", fmt::join(varying_, ", ")));
  }
  kernels::CellBatch batch = {{kernels::one_lane::time_step_key(settings_.seed, step.number),
                               duration, static_cast<std::uint32_t>(settings_.max_events)},
                              first.number,
                              populations.size(),
                              populations.data(),
                              static_cast<int>(parameters.size())};
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    const CellValues& given = parameters[k];
    if (given.is_array && given.values.size() != populations.size()) {
      throw InputError(fmt::format("{} has {} values for {} cells", varying_[k],
                                   given.values.size(), populations.size()),
                       "parameters." + varying_[k], "give one for each cell, or a single number");
    }
    batch.parameters[k] = {given.values.data(), given.value};
  }
  return batch;
}

void CellModel::Prepared::refuse(const kernels::CellFault& fault) const {
  try {
    refuse_without_place(fault);
  } catch (Error& error) {
    std::vector<std::string> values;
    values.reserve(varying_.size());
    for (const std::string& name : varying_) {
      values.push_back(fmt::format("{} = {:g}", name, fault.parameters[values.size()]));
    }
    error.locate(fmt::format("cell {} in time step {}", fault.cell, fault.time_step),
                 fmt::format("{}", fmt::join(values, ", ")));
    throw;
  }
}

void CellModel::Prepared::refuse_without_place(const kernels::CellFault& fault) const {
  if (fault.status == CellStatus::bad_population) {
    throw InputError(fmt::format("the population is {}", fault.population), "populations",
                     fmt::format("give from 0 to {}", kernels::largest_cell));
  }
  if (fault.status == CellStatus::too_many_events) {
    throw RunError(
        fmt::format("the cell reached the limit max_events = {}, with a population of {}",
                    settings_.max_events, fault.population),
        "max_events", "unless it runs away, take shorter steps or raise max_events");
  }
  BirthDeath own = model_;
  for (std::size_t k = 0; k < varying_.size(); ++k) {
    own.parameters[varying_[k]] = fault.parameters[k];
  }
  const Process process(own);
  const Rates rates = process.rates(fault.population);
  if (!rates.valid()) {
    process.refuse(fault.population);
  }
  throw RunError(
      fmt::format("birth and death are {:g} and {:g} at n = {}, past the limit of {:g} "
                  "events a time step",
                  rates.birth, rates.death, fault.population, kernels::fastest_cell_rate),
      "", "take shorter steps");
}

CellModel::CellModel(const BirthDeath& model, std::vector<std::string> varying,
                     const CellSettings& settings)
    : prepared_(std::make_shared<Prepared>(model, std::move(varying), settings)) {}

CellModel CellModel::named(const std::string& name, Parameters fixed,
                           const std::vector<std::string>& varying, const CellSettings& settings) {
  const FloatingPointScope scope;
  for (const std::string& parameter : varying) {
    fixed.try_emplace(parameter);
  }
  return CellModel(BirthDeath::named(name, std::move(fixed)), varying, settings);
}

CellModel cell_model_of(const std::optional<std::string>& name, const std::optional<Rate>& birth,
                        const std::optional<Rate>& death, const Parameters& fixed,
                        const std::vector<std::string>& varying, const CellSettings& settings) {
  if (name.has_value() == (birth || death)) {
    throw InputError(
        name ? "the cells have both a model's name and rates" : "the cells have no rates", "model",
        "give a built-in model's name, or else birth and death");
  }
  return name ? CellModel::named(*name, fixed, varying, settings)
              : CellModel({birth.value_or("0"), death.value_or("0"), fixed}, varying, settings);
}

const std::vector<std::string>& CellModel::varying() const {
  return prepared_->varying();
}

}  // namespace tallywalk
