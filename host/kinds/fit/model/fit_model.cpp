#include "host/kinds/fit/model/fit_model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/base/wording.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

std::vector<std::string> names_of(const std::vector<Prior>& priors) {
  std::vector<std::string> names(priors.size());
  std::ranges::transform(priors, names.begin(), &Prior::name);
  return names;
}

void check_name(const std::string& name, const Fit& fit, const std::vector<Prior>& priors) {
  if (name == "n" || name == "t") {
    throw InputError(fmt::format("{} has a prior, but it stands for the {}", name,
                                 name == "n" ? "population" : "time"),
                     "priors", "give the unknown another name");
  }
  if (std::ranges::count(priors, name, &Prior::name) > 1) {
    throw InputError(fmt::format("{} has two priors", shortened(name)), "priors", "keep one");
  }
  if (fit.model.parameters.contains(name)) {
    throw InputError(fmt::format("{} has both a prior and a fixed value", name),
                     "parameters." + name, "remove it from [parameters] to fit it");
  }
}

std::vector<Prior> read_priors(const Fit& fit) {
  if (fit.priors.empty() || fit.priors.size() > FitModel::max_unknowns) {
    throw InputError(
        fmt::format("there are {} priors", fit.priors.size()), "priors",
        fmt::format("give from 1 to {}, as in [\"mu ~ uniform(0, 2)\"]", FitModel::max_unknowns));
  }
  std::vector<Prior> priors;
  for (const std::string& statement : fit.priors) {
    priors.emplace_back(statement, fit.model.parameters);
    check_name(priors.back().name(), fit, priors);
  }
  if (fit.variables.empty()) {
    return priors;
  }
  const std::vector<std::string> names = names_of(priors);
  if (!std::ranges::is_permutation(fit.variables, names)) {
    throw InputError("variables and priors name different unknowns", "variables",
                     fmt::format("list each of {} once, or leave it out", fmt::join(names, ", ")));
  }
  std::ranges::sort(priors, {}, [&](const Prior& prior) {
    return slot_of(prior.name(), fit.variables, "priors");
  });
  return priors;
}

bool uses(const RateFunction& rate, int slot) {
  return rate.formula() != nullptr && rate.formula()->depends_on(slot);
}

}  // namespace

FitModel::FitModel(const Fit& fit)
    : priors(read_priors(fit)),
      variables(names_of(priors)),
      process(fit.model, {}, variables),
      table(fit.counts) {
  if (process.depends_on_time()) {
    throw InputError("a fit needs rates that do not depend on t",
                     process.birth().depends_on_time() ? "birth" : "death",
                     "fit each period with constant rates by itself");
  }
  int slot = RateFunction::first_unknown_slot;
  for (const std::string& name : variables) {
    if (!uses(process.birth(), slot) && !uses(process.death(), slot)) {
      throw InputError(fmt::format("{} has a prior, but neither rate uses it", shortened(name)),
                       "priors", "remove the prior, or check its spelling");
    }
    ++slot;
  }
  if (!table) {
    throw InputError("the fit has no data", "data",
                     "add data = \"counts.csv\", a file with the columns time and count");
  }
  counts = read_counts(*table);
}

std::vector<double> FitModel::values_at(std::span<const double> position) const {
  std::vector<double> values(priors.size());
  std::ranges::transform(priors, position, values.begin(), &Prior::value_at);
  return values;
}

double FitModel::log_prior(std::span<const double> values) const {
  double sum = 0;
  for (std::size_t k = 0; k < priors.size(); ++k) {
    sum += priors[k].log_density(values[k]);
  }
  return sum;
}

}  // namespace tallywalk
