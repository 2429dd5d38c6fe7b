#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/base/wording.hpp"
#include "host/kinds/finite_chain/input/matrix_key.hpp"
#include "host/kinds/finite_chain/io.hpp"
#include "host/kinds/finite_chain/job.hpp"
#include "host/kinds/finite_chain/model/chain_model.hpp"
#include "host/kinds/kind.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

States read_states(const StudyReader& reader) {
  const auto states = reader.find("states");
  if (!states) {
    return {};
  }
  if (states->is_number()) {
    states->fail("a list or a grid", "write, for example, { from = 1, to = 60 }");
  }
  if (!states->is_list() || std::ranges::none_of(states->list(), &Value::is_text)) {
    return {.values = states->grid(max_states)};
  }
  States named;
  for (const Value& label : states->list()) {
    named.names.push_back(label.formula());
  }
  return named;
}

/// The result repeats the study with "inf" in quotes, so that is read too.
bool has_no_end(const Value& states) {
  const auto to = states.is_table() ? states.find("to") : std::nullopt;
  return to && to->formula() == "inf";
}

std::vector<std::uint64_t> read_times(const Value& value) {
  std::vector<std::uint64_t> times;
  // A grid on a log scale cannot be whole numbers, so it is rounded to them.
  const bool is_rounded = value.is_table() && value.has("log") && value.find("log")->boolean();
  for (const double time : value.grid(max_chain_times)) {
    const double whole = std::round(time);
    if (whole < 0 || whole > max_chain_steps ||
        (!is_rounded && std::abs(time - whole) > 1e-12 * whole)) {
      throw InputError(fmt::format("times holds {}, which is no number of steps", time), "times",
                       "give whole numbers from 0, as in [1, 5, 10] or { from = 0, to = 20 }");
    }
    if (!is_rounded || times.empty() || whole != static_cast<double>(times.back())) {
      times.push_back(static_cast<std::uint64_t>(whole));
    }
  }
  return times;
}

/// Where the states are `numbered`, a label may be a formula in the parameters.
StateLabel read_label(const StudyReader& reader, const Value& label, bool numbered) {
  if (label.is_number() || (numbered && reader.has("parameters") && label.text() != "stationary")) {
    return reader.number_formula(label);
  }
  return label.text();
}

std::vector<StateLabel> read_stop_at(const StudyReader& reader, const Value& value, bool numbered) {
  if (value.is_table()) {
    const std::vector<double> grid = value.grid(max_states);
    return {grid.begin(), grid.end()};
  }
  std::vector<StateLabel> labels;
  for (const Value& label : value.is_list() ? value.list() : std::vector{value}) {
    labels.push_back(read_label(reader, label, numbered));
  }
  if (labels.empty()) {
    value.fail("a state's label, or a list of one or more");
  }
  return labels;
}

ChainEnsemble read_ensemble(const StudyReader& reader, bool numbered) {
  ChainEnsemble ensemble{.chains = reader.sample_size("chains"),
                         .warmup = reader.get("warmup").count()};
  if (const auto times = reader.find("times")) {
    ensemble.times = read_times(*times);
  }
  ensemble.steps =
      ensemble.times.empty()
          ? reader.sample_size("steps")
          : reader.get("steps", fmt::to_string(std::max<std::uint64_t>(ensemble.times.back(), 1)))
                .count();
  ensemble.seed = reader.seed();
  if (const auto stop_at = reader.find("stop_at")) {
    ensemble.stop_at = read_stop_at(reader, *stop_at, numbered);
  }
  const auto initial = reader.find("initial");
  if (initial && initial->is_table()) {
    initial->allow({"weights"});
    ensemble.initial = StartWeights{read_numbers(reader, initial->require("weights", "[3, 1]"))};
  } else if (initial && (initial->is_number() || initial->is_text())) {
    std::visit([&](const auto& label) { ensemble.initial = label; },
               read_label(reader, *initial, numbered));
  } else if (initial) {
    initial->fail("a state's label", "a random start is { weights = [...] }, or \"stationary\"");
  }
  return ensemble;
}

/// A study that has a `target` gets no default prior or likelihood filled in.
ByState read_by_state(const StudyReader& reader, const std::string& key, const char* neutral) {
  const auto value = reader.has("target") ? reader.find(key) : reader.get(key);
  if (!value) {
    return neutral;
  }
  return value->is_list() ? ByState(read_numbers(reader, *value)) : ByState(value->formula());
}

DiscreteProposal read_proposal(StudyReader& reader) {
  const Value proposal = reader.get("proposal");
  const std::string name = proposal.is_text() ? proposal.text() : "";
  DiscreteProposal built_in;
  if (proposal.is_table() && !proposal.has("values")) {
    proposal.allow({"width"});
    const std::int64_t width = reader.integer_formula(proposal.require("width", "10"));
    built_in = Neighbours{static_cast<std::uint64_t>(std::max<std::int64_t>(width, 0))};
  } else if (proposal.is("uniform")) {
    built_in = AnyState{};
  } else if (!proposal.is("neighbour") && !proposal.is("neighbor")) {
    if (proposal.is_text() && name.find_first_of("./") == std::string::npos) {
      proposal.fail("neighbour, uniform, { width = ... } or a matrix",
                    suggest(name, {"neighbour", "uniform"}));
    }
    return read_transition_matrix(reader, proposal);
  }
  if (reader.has("current_state")) {
    throw InputError("current_state is about a matrix, and the proposal is none", "current_state",
                     "remove it");
  }
  return built_in;
}

/// Reads a list of states, or a list with one such list for each series.
DataTable listed_sequences(const Value& value) {
  DataTable table{.names = {"series", "state"}, .columns = {{}, {}}, .texts = {{}, {}}};
  const std::vector<Value> entries = value.list();
  const auto all_series = !entries.empty() && entries[0].is_list() ? entries : std::vector{value};
  for (std::size_t series = 0; series < all_series.size(); ++series) {
    for (const Value& state : all_series[series].list()) {
      table.columns[0].push_back(static_cast<double>(series));
      table.columns[1].push_back(NAN);
      table.texts[1].push_back(state.formula());
    }
  }
  return table;
}

Study read_estimated_chain(StudyReader& reader, const Value& sequences) {
  for (const char* key : {"matrix", "current_state"}) {
    if (reader.has(key)) {
      throw InputError(fmt::format("the study has both {} and sequences", key), key,
                       "remove it: the matrix is estimated from the sequences");
    }
  }
  MarkovChain chain{.states = read_states(reader)};
  chain.sequences =
      sequences.is_text()
          ? reader.read_once(sequences, read_sequences)
          : std::make_shared<DataTable>(sequences.is_table() ? inline_data(sequences)
                                                             : listed_sequences(sequences));
  const bool numbered = chain.states.numeric();
  return FiniteChainStudy{std::move(chain), read_ensemble(reader, numbered)};
}

Study read_markov_chain(StudyReader& reader) {
  if (const auto sequences = reader.find("sequences")) {
    return read_estimated_chain(reader, *sequences);
  }
  MarkovChain chain{read_transition_matrix(reader, reader.require("matrix")), read_states(reader)};
  const bool numbered = chain.states.names.empty() && chain.matrix.labels.empty();
  return FiniteChainStudy{std::move(chain), read_ensemble(reader, numbered)};
}

Study read_discrete_metropolis(StudyReader& reader) {
  if (!reader.has("target") && !reader.has("prior") && !reader.has("log_likelihood")) {
    throw InputError("the study has no target", "log_likelihood",
                     "add log_likelihood, prior or target");
  }
  DiscreteMetropolis chain{.prior = read_by_state(reader, "prior", "1"),
                           .log_likelihood = read_by_state(reader, "log_likelihood", "0"),
                           .proposal = read_proposal(reader),
                           .parameters = reader.parameters(),
                           .data = reader.data()};
  if (const auto states = reader.find("states"); states && has_no_end(*states)) {
    states->allow({"from", "to"});
    chain.states = IntegersFrom{states->require("from", "0").integer()};
  } else {
    chain.states = read_states(reader);
  }
  if (const auto target = reader.find("target")) {
    if (!target->is_list() || target->list().empty()) {
      target->fail("a list of weights", "a formula goes in prior, or its log in log_likelihood");
    }
    chain.target = read_numbers(reader, *target);
  }
  const auto* listed = std::get_if<States>(&chain.states);
  ChainEnsemble ensemble = read_ensemble(reader, listed == nullptr || listed->numeric());
  ensemble.method = static_cast<ChainMethod>(reader.choice("method"));
  return FiniteChainStudy{std::move(chain), std::move(ensemble)};
}

Keys chain_keys() {
  return {{"current_state",
           Key::choice,
           "the side of a matrix that has the current state",
           "",
           "",
           {"rows", "columns"}},
          {"states", Key::mixed, "the labels of the states, as names or a grid of numbers"},
          {"initial", Key::mixed, R"(a state's label, { weights } or "stationary")"},
          {"chains", Key::count, "the number of chains to run", "", "1000"},
          {"warmup", Key::count, "the number of first steps that are not counted", "0"},
          {"steps", Key::count, "the number of counted steps in each chain", "", "1000"},
          {"times", Key::mixed, "a grid of the numbers of steps after which the law is wanted"},
          {"stop_at", Key::mixed, "the label of the state where chains stop, or a list of labels"}};
}

}  // namespace

Kind markov_chain_kind() {
  const Keys keys = {{"matrix", Key::mixed, "the transition matrix, as a file or a list of rows",
                      "", R"("walk.csv")"},
                     {"sequences", Key::mixed, "a table of observed states, in place of matrix"}};
  return with_types<FiniteChainStudy, FiniteChainResult>(
      {"markov-chain", "chains.md", keys + chain_keys(), read_markov_chain});
}

Kind discrete_metropolis_kind() {
  const Keys keys = {
      {"prior", Key::mixed, "the prior weights, as a formula in theta or a list", R"("1")"},
      {"log_likelihood", Key::mixed, "a formula in theta or a list", R"("0")"},
      {"target", Key::mixed, "a list of weights, in place of prior and log_likelihood"},
      {"proposal", Key::mixed, "neighbour, uniform, { width } or a matrix", R"("neighbour")"},
      {"method",
       Key::choice,
       "the sampling method",
       R"("auto")",
       "",
       {"auto", "table", "propose"}}};
  return with_types<FiniteChainStudy, FiniteChainResult>(
      {"discrete-metropolis", "chains.md", keys + chain_keys(), read_discrete_metropolis});
}

}  // namespace tallywalk
