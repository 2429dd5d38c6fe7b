#include "host/formula/uncertain_parameters.hpp"
#include "host/kinds/birth_death/io.hpp"
#include "host/kinds/birth_death/job.hpp"
#include "host/kinds/birth_death/model/catalogue.hpp"
#include "host/kinds/birth_death/model/ensemble.hpp"
#include "host/kinds/kind.hpp"
#include "host/kinds/reactions/io.hpp"

namespace tallywalk {
namespace {

Rate read_rate(const Value& rate) {
  return rate.is_list() ? Rate(rate.numbers()) : Rate(rate.formula());
}

std::vector<std::int64_t> read_states(const StudyReader& reader, const Value& value) {
  std::vector<std::int64_t> states;
  for (const Value& state : value.is_list() ? value.list() : std::vector{value}) {
    states.push_back(reader.integer_formula(state));
  }
  return states;
}

Start read_start(const StudyReader& reader) {
  const auto model = reader.find("model");
  const Value initial =
      reader.get("initial", std::to_string(model ? built_in_model(model->text()).initial : 1));
  if (!initial.is_table()) {
    return reader.integer_formula(initial);
  }
  initial.allow({"poisson", "states", "weights"});
  if (const auto mean = initial.find("poisson")) {
    if (initial.names().size() > 1) {
      initial.fail("either { poisson } or { states, weights }");
    }
    return PoissonStart{reader.number_formula(*mean)};
  }
  return WeightedStart{read_states(reader, initial.require("states", "[1, 2]")),
                       initial.require("weights", "[3, 1]").numbers()};
}

std::vector<Transition> read_transitions(const StudyReader& reader, const Value& list) {
  std::vector<Transition> transitions;
  for (const Value& entry : list.list()) {
    entry.allow({"from", "to", "time"});
    transitions.push_back({reader.integer_formula(entry.require("from", "1")),
                           reader.integer_formula(entry.require("to", "0")),
                           reader.number_formula(entry.require("time", "1.0"))});
  }
  return transitions;
}

/// Returns whether any formula within `value` uses one of the `names`.
bool uses_any(const StudyReader& reader, const Value& value,
              const std::vector<std::string>& names) {
  if (value.is_text()) {
    Scope scope{names, reader.parameters()};
    std::erase_if(scope.parameters,
                  [&](const auto& entry) { return std::ranges::count(names, entry.first) > 0; });
    return !parse_formula(value.text(), scope, value.key()).constant();
  }
  const auto uses = [&](const Value& part) { return uses_any(reader, part, names); };
  return value.is_table()
             ? std::ranges::any_of(value.names(),
                                   [&](const std::string& name) { return uses(*value.find(name)); })
             : value.is_list() && std::ranges::any_of(value.list(), uses);
}

/// Finds the parameters that follow the uncertain ones, and refuses states that do.
void read_dependents(const StudyReader& reader, Ensemble& ensemble) {
  std::vector<std::string> drawn = UncertainParameters(ensemble.uncertain).names;
  const auto table = reader.find("parameters");
  for (std::size_t known = 0; table && known < drawn.size();) {
    known = drawn.size();
    for (const std::string& name : table->names()) {
      if (std::ranges::count(drawn, name) == 0 && uses_any(reader, *table->find(name), drawn)) {
        drawn.push_back(name);
        ensemble.dependent[name] = table->find(name)->text();
      }
    }
  }
  for (const std::string key : {"initial", "stop_at"}) {
    if (const auto value = reader.find(key); value && uses_any(reader, *value, drawn)) {
      throw InputError(key + " uses a parameter that is uncertain", key,
                       "only rates can; a study with kind = \"reactions\" has no such limit");
    }
  }
}

Study read_birth_death(StudyReader& reader) {
  Uncertainty uncertain = read_uncertain(reader);
  // The reader works every formula out, so it is given NaN for what each trajectory draws.
  Parameters stand_ins;
  for (const std::string& name : UncertainParameters(uncertain).names) {
    stand_ins[name] = NAN;
  }
  reader.provide(std::move(stand_ins));
  BirthDeathStudy study{read_birth_death_model(reader), {}};
  if (const auto name = reader.find("model")) {
    study.model = BirthDeath::named(name->text(), study.model.parameters);
  }
  Ensemble& ensemble = study.ensemble;
  ensemble.uncertain = std::move(uncertain);
  if (is_uncertain(ensemble)) {
    read_dependents(reader, ensemble);
  }
  ensemble.start = reader.get("start").number();
  ensemble.initial = read_start(reader);
  if (const auto times = reader.find("times")) {
    ensemble.times = times->grid(max_times);
  }
  ensemble.trajectories = reader.sample_size("trajectories");
  ensemble.seed = reader.seed();
  ensemble.method = static_cast<Method>(reader.choice("method"));
  ensemble.max_events = reader.get("max_events").count();
  ensemble.paths = reader.get("paths").count();
  ensemble.stationary = reader.get("stationary").boolean();
  if (const auto stops = reader.find("stop_at")) {
    ensemble.stop_at = read_states(reader, *stops);
  }
  if (const auto transitions = reader.find("transitions")) {
    ensemble.transitions = read_transitions(reader, *transitions);
  }
  return study;
}

}  // namespace

BirthDeath read_birth_death_model(StudyReader& reader) {
  const bool has_rates = reader.has("birth") || reader.has("death");
  if (const auto name = reader.find("model")) {
    if (has_rates) {
      throw InputError("model stands for birth and death, which the study also has", "model",
                       "keep one or the other; `tallywalk models` shows each model's formulas");
    }
    const BuiltInModel& model = built_in_model(name->lower_case());
    reader.uses(model.birth);
    reader.uses(model.death);
    return {model.birth, model.death, reader.parameters(), reader.data()};
  }
  if (!has_rates) {
    throw InputError("the study has no rates", "birth", "add birth, death or model");
  }
  Rate birth = read_rate(reader.get("birth"));
  Rate death = read_rate(reader.get("death"));
  return {std::move(birth), std::move(death), reader.parameters(), reader.data()};
}

Keys rate_keys() {
  return {{"model", Key::text, "the name of a built-in model, in place of birth and death"},
          {"birth", Key::mixed, "the birth rate, as a formula in n or a list by n", R"("0")"},
          {"death", Key::mixed, "the death rate, as a formula in n or a list by n", R"("0")"}};
}

Kind birth_death_kind() {
  const Keys keys = {
      {"initial", Key::mixed, "the first population, { poisson } or { states, weights }"},
      {"times", Key::mixed, "the grid of observation times"},
      {"start", Key::mixed, "the time at which the process starts", "0"},
      {"uncertain", Key::mixed, "a list such as [\"k ~ gamma(3, 1)\"], or a CSV file of draws"},
      {"trajectories", Key::count, "the number of trajectories to sample", "", "1000"},
      {"method", Key::choice, "the sampling method", R"("auto")", "", {"auto", "events", "direct"}},
      {"max_events", Key::count, "the most events that one trajectory may have",
       std::to_string(Ensemble().max_events)},
      {"paths", Key::count, "the number of first trajectories whose jumps are all kept", "0"},
      {"stop_at", Key::mixed, "a state, or a low and a high one, where trajectories stay"},
      {"stationary", Key::boolean, "whether to compute the long-run laws", "false"},
      {"transitions", Key::mixed, "a list of { from, to, time } whose probabilities are wanted"}};
  return with_types<BirthDeathStudy, BirthDeathResult>(
      {"birth-death", "birth-death.md", rate_keys() + keys, read_birth_death,
       [](const RunInfo& run) { return run.method == "direct" ? "draws" : "events"; }});
}

}  // namespace tallywalk
