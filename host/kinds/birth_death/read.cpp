#include "host/kinds/birth_death/io.hpp"
#include "host/kinds/birth_death/job.hpp"
#include "host/kinds/birth_death/model/catalogue.hpp"
#include "host/kinds/birth_death/model/ensemble.hpp"
#include "host/kinds/kind.hpp"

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

Study read_birth_death(StudyReader& reader) {
  BirthDeathStudy study{read_birth_death_model(reader), {}};
  if (const auto name = reader.find("model")) {
    study.model = BirthDeath::named(name->text(), study.model.parameters);
  }
  Ensemble& ensemble = study.ensemble;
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
