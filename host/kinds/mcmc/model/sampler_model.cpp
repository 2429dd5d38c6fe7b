#include "host/kinds/mcmc/model/sampler_model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/base/wording.hpp"
#include "host/formula/domain.hpp"
#include "host/formula/log_space.hpp"
#include "host/kinds/mcmc/model/statements.hpp"
#include "host/numerics/covariance.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

bool is_name(const std::string& name) {
  const std::optional<Reference> reference = as_reference(name);
  return reference && reference->name == name;
}

void check_variables(const Scope& scope, const std::string& key) {
  const auto& names = scope.variables;
  if (names.empty() || names.size() > max_variables) {
    throw InputError(fmt::format("there are {} variables, and there must be from 1 to {}",
                                 names.size(), max_variables),
                     key, "name them as in variables = [\"x\", \"y\"]");
  }
  for (const std::string& name : names) {
    if (!is_name(name)) {
      throw InputError(fmt::format("\"{}\" cannot name a variable", shortened(name)), key,
                       "use letters, digits and _, and begin with a letter");
    }
    if (std::ranges::count(names, name) > 1 || scope.parameters.contains(name)) {
      throw InputError(fmt::format("{} is named twice among the variables and parameters", name),
                       key, "rename one of them");
    }
  }
}

std::size_t draws_of(const std::vector<Update>& statements, int variable) {
  return std::ranges::count(statements, variable, &DrawStatement::variable);
}

/// Every variable must be drawn, or it would never move.
std::vector<Update> parse_statements(const DrawStatements& texts, const SamplerModel& model,
                                     const std::string& key) {
  const Scope& scope = model.scope;
  if (texts.size() > max_statements) {
    throw InputError(
        fmt::format("{} has {} lines, and the limit is {}", key, texts.size(), max_statements), key,
        "draw each variable fewer times");
  }
  std::vector<Update> statements;
  statements.reserve(texts.size());
  for (const std::string& text : texts) {
    statements.push_back(model.has_density() ? Update{parse_statement(text, scope, key)}
                                             : parse_update(text, scope, model.bounds));
  }
  for (int k = 0; k < std::ssize(scope.variables); ++k) {
    if (draws_of(statements, k) == 0) {
      throw InputError(fmt::format("{} never draws {}", key, scope.variables[k]), key,
                       "add a line for it, or make it a parameter");
    }
  }
  return statements;
}

std::vector<Bounds> bounds_by_slot(const std::map<std::string, Bounds>& by_name,
                                   const std::vector<std::string>& variables) {
  std::vector<Bounds> result(variables.size());
  for (const auto& [name, bounds] : by_name) {
    const std::string key = "bounds." + name;
    result[slot_of(name, variables, key)] = bounds;
    if (!(bounds.low < bounds.high)) {
      throw InputError(
          fmt::format("{} is [{}, {}], which leaves no room", key, bounds.low, bounds.high), key,
          "write the lower end first");
    }
  }
  return result;
}

void check_scales(std::vector<double>& scale, std::size_t variables) {
  if (scale.size() == 1) {
    scale.resize(variables, double{scale[0]});
  }
  if (scale.size() != variables ||
      std::ranges::any_of(scale, [](double sd) { return !(sd > 0) || std::isinf(sd); })) {
    throw InputError(
        fmt::format("proposal.scale is {}", shortened(fmt::to_string(fmt::join(scale, ", ")))),
        "proposal.scale", "give one positive number, or one for each variable");
  }
}

void check_proposal(SamplerModel& model) {
  if (std::holds_alternative<Hamiltonian>(model.proposal) && model.density_function &&
      !model.gradient_function) {
    throw InputError("Hamiltonian moves need a gradient, and log_density is a function without one",
                     "proposal", "set the model's gradient, or leave the proposal out");
  }
  if (auto* step = std::get_if<StepScale>(&model.proposal)) {
    check_scales(step->scale, model.size());
  } else if (const auto* joint = std::get_if<StepCovariance>(&model.proposal)) {
    check_covariance(joint->covariance, model.size(), "proposal.covariance");
  } else if (const auto* texts = std::get_if<DrawStatements>(&model.proposal)) {
    model.statements = parse_statements(*texts, model, "proposal");
    if (std::ssize(model.statements) > model.size()) {
      throw InputError("proposal draws a variable twice", "proposal",
                       "a proposal moves all variables at once, so give each one line");
    }
  } else if (const auto* function = std::get_if<ProposalFunction>(&model.proposal)) {
    if (!function->propose || function->normals > max_statements) {
      throw InputError(fmt::format("the proposal needs a function, and at most {} normals a move",
                                   max_statements),
                       "proposal");
    }
  }
}

/// x_k given the rest is normal, with variance 1/Q_kk and mean mu_k - sum of Q_kj/Q_kk (x_j -
/// mu_j), where Q is the inverse of the covariance.
std::vector<Update> full_conditionals(const std::vector<double>& mean,
                                      const FactoredCovariance& covariance) {
  const SquareMatrix precision = standard_precision(covariance);
  const std::vector<double>& scale = covariance.scale;
  std::vector<Update> statements;
  for (int k = 0; k < std::ssize(mean); ++k) {
    Formula centre;
    centre.push_constant(mean[k]);
    for (int j = 0; j < std::ssize(mean); ++j) {
      if (j != k && precision[k][j] != 0) {
        centre.push_variable(j);
        if (mean[j] != 0) {
          centre.push_constant(mean[j]);
          centre.push(Op::subtract);
        }
        centre.push_constant(-precision[k][j] / precision[k][k] * (scale[k] / scale[j]));
        centre.push(Op::multiply);
        centre.push(Op::add);
      }
    }
    Formula sd;
    sd.push_constant(scale[k] / std::sqrt(precision[k][k]));
    statements.push_back({{k, {Distribution::normal, {centre, sd}}}});
  }
  return statements;
}

/// Only a Metropolis update can keep its variable within bounds.
void check_gibbs_bounds(const Gibbs& given, const SamplerModel& model) {
  for (const auto& [name, bounds] : given.bounds) {
    const int variable = slot_of(name, model.scope.variables, "bounds");
    if (model.statements.empty() || std::ranges::any_of(model.statements, [&](const Update& line) {
          return line.variable == variable && line.kind != kernels::UpdateKind::metropolis;
        })) {
      throw InputError(fmt::format("{} has bounds, but its update cannot keep to them", name),
                       "bounds." + name,
                       fmt::format("remove them, or write \"{} ~ metropolis(LOG_DENSITY)\"", name));
    }
  }
}

/// The update that gives a variable its value at the end of a step, or null.
const Update* last_update(const SamplerModel& model, int variable) {
  const auto last = std::ranges::find(model.statements.rbegin(), model.statements.rend(), variable,
                                      &DrawStatement::variable);
  return last == model.statements.rend() ? nullptr : &*last;
}

std::vector<std::string> drawn_names(const DrawStatements& updates) {
  std::vector<std::string> names;
  for (const std::string& update : updates) {
    const std::string name = drawn_name(update, "updates");
    if (std::ranges::count(names, name) == 0 && names.size() <= max_statements) {
      names.push_back(name);
    }
  }
  return names;
}

}  // namespace

SamplerModel::SamplerModel(const Metropolis& model)
    : scope{model.variables, model.parameters, model.data},
      gradient_function(model.gradient),
      density_kernel(model.kernel),
      proposal(model.proposal) {
  if (has_statements(model)) {
    lower_statements(model, *this);
    check_proposal(*this);
    return;
  }
  check_variables(scope, "variables");
  bounds = bounds_by_slot(model.bounds, scope.variables);
  if (const auto* text = std::get_if<std::string>(&model.log_density)) {
    density = in_log_space(parse_formula(*text, scope, "log_density"), bounds);
  } else {
    density_function = std::get<DensityFunction>(model.log_density);
  }
  if (!density && !density_function) {
    throw InputError("log_density is an empty function", "log_density");
  }
  check_proposal(*this);
}

SamplerModel::SamplerModel(const Gibbs& model)
    : scope{model.variables.empty() ? drawn_names(model.updates) : model.variables,
            model.parameters, model.data},
      bounds(bounds_by_slot(model.bounds, scope.variables)),
      mean(model.mean),
      covariance(model.covariance) {
  if (model.updates.empty() == (mean.empty() && covariance.empty())) {
    throw InputError("a Gibbs study needs either updates, or a mean and a covariance", "updates",
                     "give one of the two");
  }
  check_variables(scope, model.variables.empty() ? "updates" : "variables");
  if (!model.updates.empty()) {
    statements = parse_statements(model.updates, *this, "updates");
  }
  check_gibbs_bounds(model, *this);
  if (!model.updates.empty()) {
    return;
  }
  if (std::ssize(mean) != size() ||
      !std::ranges::all_of(mean, [](double x) { return std::isfinite(x); })) {
    throw InputError(fmt::format("mean must have {} finite numbers", size()), "mean",
                     "give one for each variable");
  }
  check_covariance(covariance, size(), "covariance");
  statements = full_conditionals(mean, *factored(covariance));
}

std::vector<std::string> SamplerModel::reported_names() const {
  std::vector<std::string> names = scope.variables;
  names.insert(names.end(), derived_names.begin(), derived_names.end());
  return names;
}

Bounds SamplerModel::support(int k) const {
  const Update* update = has_density() ? nullptr : last_update(*this, k);
  if (update == nullptr || update->kind == kernels::UpdateKind::metropolis) {
    return k < size() ? bounds[k] : Bounds();
  }
  const DistributionInfo& law = info(update->law.distribution);
  const auto end = [&](std::optional<int> parameter, double otherwise) {
    return parameter ? update->law.arguments[*parameter].constant().value_or(otherwise) : otherwise;
  };
  return {end(law.lower_end, closure(law.support).low),
          end(law.upper_end, closure(law.support).high)};
}

bool SamplerModel::is_discrete(int variable) const {
  const Update* update = last_update(*this, variable);
  return update != nullptr && (update->kind == kernels::UpdateKind::discrete ||
                               info(update->law.distribution).is_discrete);
}

StartingPoint SamplerModel::with_elements(StartingPoint start) const {
  for (const IndexedVariable& variable : indexed) {
    const auto whole = variable.first < scope.variables.size() ? start.extract(variable.name)
                                                               : StartingPoint::node_type();
    for (std::size_t k = 0; whole && k < variable.labels.size(); ++k) {
      start.try_emplace(scope.variables[variable.first + k], whole.mapped());
    }
  }
  return start;
}

std::string SamplerModel::describe(std::span<const double> point) const {
  constexpr std::size_t most_described = 30;
  std::vector<std::string> values(std::min(point.size(), most_described));
  for (std::size_t k = 0; k < values.size(); ++k) {
    values[k] = fmt::format("{} = {}", scope.variables[k], point[k]);
  }
  return fmt::format("{}{}", fmt::join(values, ", "), point.size() > most_described ? ", ..." : "");
}

std::string SamplerModel::hint_for_undefined(std::span<const double> point) const {
  const std::optional<SuggestedBounds> found =
      density ? bounds_that_exclude(*density, bounds, point) : std::nullopt;
  if (!found) {
    return "keep the chains where it is defined, with bounds or with if(condition, ..., -inf)";
  }
  const std::string& name = scope.variables[found->variable];
  return fmt::format("keep the chains where it is defined, with bounds = {{ {} = [{}, {}] }}",
                     name.substr(0, name.find('[')), found->bounds.low, found->bounds.high);
}

}  // namespace tallywalk
