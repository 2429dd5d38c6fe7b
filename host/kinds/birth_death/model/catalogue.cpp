// The built-in birth-death models.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/base/wording.hpp"
#include "host/kinds/birth_death/model/catalogue.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"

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
      // clang-format off
      {"logistic", "lambda*n*max(0, 1 - n/K)", "mu*n", {"lambda", "mu", "K"}, 1,
       "Verhulst: births fall in a line, and stop at K"},
      {"ricker", "lambda*n*exp(-n/K)", "mu*n", {"lambda", "mu", "K"}, 1,
       "births fall exponentially with crowding"},
      {"beverton-holt", "lambda*n/(1 + n/K)", "mu*n", {"lambda", "mu", "K"}, 1,
       "births a head are halved at K"},
      {"hassell", "lambda*n/(1 + n/K)^c", "mu*n", {"lambda", "mu", "K", "c"}, 1,
       "from contest (c = 1) to scramble competition"},
      {"maynard-smith-slatkin", "lambda*n/(1 + (n/K)^c)", "mu*n", {"lambda", "mu", "K", "c"}, 1,
       "crowding that sets in at K, abruptly for large c"},
      {"moran", "r*n*(N - n)/(r*n + N - n)", "n*(N - n)/(r*n + N - n)", {"r", "N"}, 1,
       "n mutants of fitness r among N; one generation a unit of time"},
      {"sis", "beta*n*(N - n)/N", "gamma*n", {"beta", "gamma", "N"}, 1,
       "n infected among N, who recover without immunity"},
      {"mm1", "lambda", "mu", {"lambda", "mu"}, 0, "the M/M/1 queue: one server"},
      {"mmc", "lambda", "mu*min(n, c)", {"lambda", "mu", "c"}, 0, "the M/M/c queue: c servers"},
      {"mmck", "lambda*(n < K)", "mu*min(n, c)", {"lambda", "mu", "c", "K"}, 0,
       "the M/M/c/K queue: c servers, and room for K customers in all"},
      {"mm-infinity", "lambda", "mu*n", {"lambda", "mu"}, 0,
       "the M/M/infinity queue: a server for everyone"},
      {"erlang-a", "lambda", "mu*min(n, c) + theta*max(0, n - c)", {"lambda", "mu", "c", "theta"}, 0,
       "c servers, and each waiting customer leaves at rate theta"},
      // clang-format on
  };
  return models;
}

namespace {

/// Whether `typed` is `name` with one letter dropped or doubled, or two neighbours swapped. A
/// replaced letter does not count, since that is how models differ: sir and sis, erlang-a and -c.
bool is_typing_slip(const std::string& typed, const std::string& name) {
  for (std::size_t k = 0; name.size() > 4 && k < name.size(); ++k) {
    std::string swapped = name;
    std::swap(swapped[k], swapped[std::min(k + 1, name.size() - 1)]);
    if (typed == swapped || typed == std::string(name).erase(k, 1) ||
        typed == std::string(name).insert(k, 1, name[k])) {
      return true;
    }
  }
  return false;
}

std::string model_hint(const std::string& typed, const std::vector<std::string>& known) {
  for (const std::string& name : known) {
    if (is_typing_slip(typed, name)) {
      return fmt::format("did you mean {}?", name);
    }
  }
  return fmt::format(
      "models of several species, such as sir, have kind = \"reactions\"; those of one are {}",
      fmt::join(known, ", "));
}

}  // namespace

const BuiltInModel& built_in_model(const std::string& name) {
  std::vector<std::string> known;
  for (const BuiltInModel& model : built_in_models()) {
    if (model.name == name) {
      return model;
    }
    known.push_back(model.name);
  }
  throw InputError(fmt::format("there is no model called {}", shortened(name)), "model",
                   model_hint(name, known));
}

BirthDeath BirthDeath::named(const std::string& name, Parameters parameters) {
  const FloatingPointScope scope;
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
