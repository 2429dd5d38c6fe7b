// The built-in birth-death models.
#include <fmt/format.h>

#include "host/base/wording.hpp"
#include "host/model/catalogue.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {

const std::vector<BuiltInModel>& built_in_models() {
  static const std::vector<BuiltInModel> models = {
      {"poisson", "lambda", "0", {"lambda"}, 0, "arrivals at a constant rate"},
      {"yule", "lambda*n", "0", {"lambda"}, 1, "linear birth"},
      {"linear-death", "0", "mu*n", {"mu"}, 1, "independent lifetimes"},
      {"linear", "lambda*n", "mu*n", {"lambda", "mu"}, 1, "linear birth and death"},
      {"linear-immigration",
       "lambda*n + a",
       "mu*n",
       {"lambda", "mu", "a"},
       1,
       "linear birth and death with immigration"},
      {"immigration-death", "a", "mu*n", {"a", "mu"}, 1, "arrivals with independent lifetimes"},
  };
  return models;
}

const BuiltInModel& built_in_model(const std::string& name) {
  std::vector<std::string> known;
  for (const BuiltInModel& model : built_in_models()) {
    if (model.name == name) {
      return model;
    }
    known.push_back(model.name);
  }
  throw InputError(fmt::format("there is no model called {}", shortened(name)), "model",
                   suggest(name, known));
}

BirthDeath BirthDeath::named(const std::string& name, Parameters parameters) {
  const BuiltInModel& model = built_in_model(name);
  for (const std::string& parameter : model.parameters) {
    if (!parameters.contains(parameter)) {
      throw InputError(
          fmt::format("the model {} needs the parameter {}", name, parameter), "model",
          fmt::format("give {} under [parameters]", fmt::join(model.parameters, ", ")));
    }
  }
  return {.birth = model.birth, .death = model.death, .parameters = std::move(parameters)};
}

BirthDeath BirthDeath::linear(const LinearRates& rates) {
  return named("linear-immigration", {{"lambda", rates.lambda}, {"mu", rates.mu}, {"a", rates.a}});
}

}  // namespace tallywalk
