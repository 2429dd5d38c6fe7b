#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>

#include "host/kinds/kind.hpp"
#include "host/kinds/reactions/io.hpp"
#include "host/kinds/reactions/job.hpp"
#include "host/kinds/reactions/model/model.hpp"

namespace tallywalk {
namespace {

/// The lines of a key, which may also be one text.
std::vector<std::string> lines_of(const StudyReader& reader, const std::string& key) {
  const auto value = reader.find(key);
  return !value             ? std::vector<std::string>()
         : value->is_text() ? std::vector{value->text()}
                            : value->texts();
}

std::shared_ptr<const ReactionNetwork> read_model(StudyReader& reader, const Value& name) {
  if (name.text().find_first_of("./\\") == std::string::npos) {
    return std::make_shared<const ReactionNetwork>(ReactionNetwork::named(name.lower_case()));
  }
  return reader.read_once(name, ReactionNetwork::read_sbml);
}

ReactionNetwork read_reactions(StudyReader& reader) {
  ReactionNetwork network;
  if (const auto name = reader.find("model")) {
    if (reader.has("reactions")) {
      throw InputError("model stands for reactions, which the study also has", "model",
                       "keep one or the other; `tallywalk models` shows the built-in networks");
    }
    return *read_model(reader, *name);
  }
  for (const std::string& line : lines_of(reader, "reactions")) {
    network.reactions.push_back(Reaction::parse(line));
  }
  return network;
}

/// A parameter that differs from one of the model's only in case would leave that at its default.
void refuse_other_case(const std::string& name, const Parameters& provided,
                       const StudyReader& reader) {
  if (provided.contains(name)) {
    return;
  }
  for (const auto& [known, value] : provided) {
    if (boost::iequals(name, known) && !reader.used_parameters().contains(name)) {
      throw InputError(fmt::format("the model has no parameter {}", name), "parameters." + name,
                       fmt::format("did you mean {}?", known));
    }
  }
}

/// The study's formulas stay formulas, so that they follow what is drawn or assigned.
void read_parameters(StudyReader& reader, ReactionNetwork& network) {
  // The reader works every formula out, so it is given NaN for what has no value yet.
  Parameters provided = network.parameters;
  for (const std::string& name : UncertainParameters(network.uncertain).names) {
    provided.emplace(name, NAN);
  }
  for (const auto* list : {&network.parameter_formulas, &network.start_formulas}) {
    for (const NamedFormula& formula : *list) {
      provided.emplace(formula.name, NAN);
    }
  }
  reader.provide(provided);
  const Parameters& values = reader.parameters();
  const auto table = reader.find("parameters");
  for (const std::string& name : table ? table->names() : std::vector<std::string>()) {
    refuse_other_case(name, provided, reader);
    const auto has_name = [&](const NamedFormula& formula) { return formula.name == name; };
    std::erase_if(network.parameter_formulas, has_name);
    std::erase_if(network.start_formulas, has_name);
    if (const Value value = *table->find(name); value.is_text()) {
      network.parameters.erase(name);
      network.parameter_formulas.push_back({name, value.text()});
    } else {
      network.parameters[name] = values.at(name);
    }
  }
}

void read_initial(const Value& table, ReactionNetwork& network) {
  if (!table.is_table()) {
    table.fail("a table of populations", "write, for example, initial = { S = 999, I = 1 }");
  }
  for (const std::string& name : table.names()) {
    if (const Value value = *table.find(name); value.is_text()) {
      network.initial[name] = value.text();
    } else {
      network.initial[name] = value.integer();
    }
  }
}

ReactionEnsemble read_ensemble(const StudyReader& reader) {
  ReactionEnsemble ensemble;
  ensemble.times = reader.require("times").grid(max_reaction_times);
  ensemble.trajectories = reader.sample_size("trajectories");
  ensemble.seed = reader.seed();
  ensemble.start = reader.get("start").number();
  ensemble.max_events = reader.get("max_events").count();
  ensemble.paths = reader.get("paths").count();
  if (const auto table = reader.find("outcomes")) {
    if (!table->is_table()) {
      table->fail("a table", "write, for example, outcomes = { peak = \"highest(I)\" }");
    }
    for (const std::string& name : table->names()) {
      ensemble.outcomes.push_back({name, table->find(name)->text()});
    }
  }
  if (const auto given = reader.find("given")) {
    ensemble.given = given->text();
  }
  return ensemble;
}

Study read_reaction_study(StudyReader& reader) {
  ReactionNetwork network = read_reactions(reader);
  network.uncertain = read_uncertain(reader);
  network.data = reader.data();
  read_parameters(reader, network);
  if (const auto initial = reader.find("initial")) {
    read_initial(*initial, network);
  }
  for (const std::string& line : lines_of(reader, "define")) {
    network.define.push_back(NamedFormula::parse(line));
  }
  for (const std::string& line : lines_of(reader, "triggers")) {
    network.triggers.push_back(Trigger::parse(line));
  }
  if (const auto condition = reader.find("stop_when")) {
    network.stop_when = condition->text();
  }
  return ReactionStudy{std::move(network), read_ensemble(reader)};
}

}  // namespace

Uncertainty read_uncertain(StudyReader& reader) {
  const auto value = reader.find("uncertain");
  if (value && value->is_text() && value->text().find('~') == std::string::npos) {
    return {.draws = reader.read_once(*value, read_data_table)};
  }
  return {.statements = lines_of(reader, "uncertain")};
}

Kind reactions_kind() {
  const Keys keys = {
      {"reactions", Key::mixed, "a list of lines such as \"recovery: I -> R @ gamma*I\""},
      {"model", Key::text, "a built-in network or an SBML file, in place of reactions"},
      {"initial", Key::mixed, "a table of first populations; other species start at 0"},
      {"times", Key::mixed, "the grid of observation times", "",
       "{ from = 0, to = 100, count = 11 }"},
      {"trajectories", Key::count, "the number of trajectories to sample", "", "1000"},
      {"define", Key::mixed, "a list of lines such as \"total = S + I + R\""},
      {"triggers", Key::mixed, "a list of lines such as \"t >= 25: X = 50\""},
      {"stop_when", Key::text, "a condition; a trajectory stays where it first holds"},
      {"outcomes", Key::mixed, "a table of numbers for each trajectory, such as \"highest(I)\""},
      {"given", Key::text, "a condition on the outcomes, which limits their summaries"},
      {"start", Key::mixed, "the time at which the process starts", "0"},
      {"uncertain", Key::mixed, "a list such as [\"k ~ gamma(3, 1)\"], or a CSV file of draws"},
      {"max_events", Key::count, "the most events that one trajectory may have",
       std::to_string(ReactionEnsemble().max_events)},
      {"paths", Key::count, "the number of first trajectories whose jumps are all kept", "0"}};
  return with_types<ReactionStudy, ReactionResult>({"reactions", "reactions.md", keys,
                                                    read_reaction_study,
                                                    [](const RunInfo&) { return "events"; }});
}

}  // namespace tallywalk
