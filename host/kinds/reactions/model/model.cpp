#include "host/kinds/reactions/model/model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/base/wording.hpp"
#include "host/io/labels.hpp"
#include "host/kinds/reactions/model/lines.hpp"
#include "host/kinds/reactions/model/names.hpp"
#include "host/kinds/reactions/model/reaction.hpp"
#include "host/kinds/reactions/model/timeline.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

void check_length(const char* key, std::size_t length, std::size_t limit) {
  if (length > limit) {
    throw InputError(fmt::format("{} has {} entries, and the limit is {}", key, length, limit), key,
                     "leave some out");
  }
}

void check_sizes(const ReactionNetwork& network, const ReactionEnsemble& ensemble) {
  if (network.reactions.empty()) {
    throw InputError("the study has no reactions", "reactions",
                     "add reactions = [\"A -> B @ k*A\"], or a model such as \"sir\"");
  }
  check_length("reactions", network.reactions.size(), max_reactions);
  check_length("define", network.define.size(), max_list_entries);
  check_length("triggers", network.triggers.size(), max_list_entries);
  check_length("outcomes", ensemble.outcomes.size(), max_list_entries);
  check_length("times", ensemble.times.size(), max_reaction_times);
}

void check_observation_times(const ReactionEnsemble& ensemble) {
  if (ensemble.times.empty()) {
    throw InputError("the study has no times", "times",
                     "add, for example, times = { from = 0, to = 100, count = 11 }");
  }
  if (!(std::abs(ensemble.start) < 1e300)) {
    throw InputError(fmt::format("start is {}", ensemble.start), "start", "give a finite time");
  }
  double last = just_before(ensemble.start);
  for (const double time : ensemble.times) {
    if (!(time > last) || time >= 1e300) {
      throw InputError(fmt::format("times holds {} out of turn", time), "times",
                       fmt::format("list finite times in increasing order, from the start at {} on",
                                   ensemble.start));
    }
    last = time;
  }
}

/// Fills in a model, one list of the study after another.
class ModelBuilder {
 public:
  ModelBuilder(const ReactionNetwork& network, const ReactionEnsemble& ensemble,
               ReactionModel& model)
      : network_(network),
        ensemble_(ensemble),
        model_(model),
        names_(network, model.uncertain.names, ensemble.start) {
    model.names = names_.slots();
    model.species = names_.species();
    model.time_slot = static_cast<int>(model.names.size()) - 1;
    model.reported.assign(model.names.begin(), model.names.begin() + model.species);
  }

  void add_uncertain() {
    model_.uncertain.parse_laws(network_.uncertain, names_.scope());
    int slot = model_.species + model_.uncertain.tabled;
    for (DrawLaw& law : model_.uncertain.laws) {
      for (Formula& argument : law.arguments) {
        const Expression value = names_.at_start(names_.resolve(argument));
        if (names_.uses(value, slot, model_.time_slot)) {
          throw InputError(fmt::format("the law of {} uses a parameter that is not yet drawn",
                                       model_.names[slot]),
                           "uncertain", "list a parameter before those whose laws use it");
        }
        argument = names_.formula(value, "uncertain");
      }
      ++slot;
    }
  }

  void add_initial() {
    for (int slot = 0; slot < model_.time_slot; ++slot) {
      Expression value = names_.at_start(names_.graph().variable(slot));
      if (slot < model_.species && value->is_constant()) {
        const std::optional<double> count = as_count(value->value);
        if (!count) {
          throw InputError(fmt::format("initial gives {} = {}", model_.names[slot], value->value),
                           "initial", "a population is a whole number from 0 to under 2^53");
        }
        value = names_.graph().constant(*count);
      }
      model_.initial.push_back(names_.formula(value, "initial"));
    }
  }

  void add_reaction(const Reaction& written) {
    model_.reactions.push_back(resolve_reaction(written, names_));
  }

  void add_defined() {
    for (const NamedFormula& line : network_.define) {
      model_.reported.push_back(line.name);
      model_.defined.push_back(names_.formula(names_.parse(line.name, "define"), "define"));
    }
  }

  void add_conditions() {
    for (const Trigger& written : network_.triggers) {
      ModelTrigger trigger = {fmt::format("\"{}\"", shortened(written.condition)),
                              watched(written.condition, "triggers"),
                              {},
                              written.fires_at_start};
      for (const auto& [name, text] : written.assignments) {
        trigger.assignments.emplace_back(
            slot_of(name, model_.names, "triggers"),
            names_.formula(names_.parse(text, "triggers"), "triggers"));
      }
      model_.triggers.push_back(std::move(trigger));
    }
    if (!network_.stop_when.empty()) {
      model_.stop_when = watched(network_.stop_when, "stop_when");
    }
  }

  void add_outcomes() {
    std::vector<std::string> names;
    for (const auto& [name, text] : ensemble_.outcomes) {
      check_name(name, "outcomes");
      if (std::ranges::count(names, name) > 0) {
        throw InputError(fmt::format("outcomes names {} twice", name), "outcomes", "rename one");
      }
      names.push_back(name);
      model_.outcomes.push_back(outcome_from(name, text));
    }
    if (!ensemble_.given.empty()) {
      const Expression given = names_.parse_with(ensemble_.given, names, "given");
      const int first = model_.time_slot + 1;
      if (names_.uses(given, 0, model_.species) || names_.uses(given, model_.time_slot, first) ||
          names.empty()) {
        throw InputError("given is no condition on the outcomes", "given",
                         "name an outcome, as in outcomes = { size = \"last(R)\" }, and write "
                         "given = \"size > 10\"");
      }
      model_.given = names_.formula(given, "given");
    }
  }

  void add_timeline() {
    std::vector<Expression> all;
    for (const Formula* formula : model_.path_formulas()) {
      all.push_back(names_.graph().add(*formula));
    }
    const TimeAnalysis analysis(names_.graph(), all, model_.time_slot);
    for (std::size_t k = 0; k < model_.reactions.size(); ++k) {
      model_.reactions[k].varies_smoothly = analysis.of(all[k]).smooth;
    }
    model_.jumps = analysis.jumps(model_.start, model_.times.back(), "times");
    model_.boundaries =
        analysis.refined(sorted_union(sorted_union({model_.start}, model_.times), model_.jumps));
  }

  /// A name that only `initial` or `uncertain` has is most likely misspelt.
  void refuse_unused_names() const {
    std::set<std::string> known(network_.species.begin(), network_.species.end());
    for (const Reaction& reaction : network_.reactions) {
      for (const auto* side : {&reaction.reactants, &reaction.products}) {
        std::ranges::transform(*side, std::inserter(known, known.end()), &ReactionTerm::species);
      }
    }
    for (const auto& [name, value] : network_.initial) {
      if (!known.contains(name) && !names_.is_used(name)) {
        throw InputError(fmt::format("initial names {}, which no reaction or formula has", name),
                         "initial", suggest(name, {known.begin(), known.end()}));
      }
    }
    // A table of draws may have further columns, such as a chain's number.
    const std::vector<std::string>& drawn = model_.uncertain.names;
    const auto used = [&](const std::string& name) { return names_.is_used(name); };
    for (const std::string& column : drawn) {
      for (const std::string& name : names_.scope().variables) {
        if (!used(column) && used(name) && lower_case(name) == lower_case(column) &&
            std::ranges::count(drawn, name) == 0) {
          throw InputError(
              fmt::format("uncertain draws {}, but the formulas have {}", column, name),
              "uncertain", "spell them alike");
        }
      }
    }
    const auto unused =
        std::find_if_not(drawn.begin() + model_.uncertain.tabled, drawn.end(), used);
    if (unused != drawn.end() || (!drawn.empty() && std::ranges::none_of(drawn, used))) {
      const std::string& name = unused != drawn.end() ? *unused : drawn.front();
      std::vector<std::string> others;
      std::ranges::copy_if(names_.scope().variables, std::back_inserter(others), used);
      throw InputError(fmt::format("uncertain draws {}, which no formula uses", name), "uncertain",
                       suggest(name, others));
    }
  }

 private:
  /// Parses a formula that is looked at only when something happens, so it must be constant between
  /// events and jumps.
  Formula watched(std::string_view text, const std::string& key) {
    const Expression value = names_.parse(text, key);
    if (TimeAnalysis(names_.graph(), {&value, 1}, model_.time_slot).of(value).smooth) {
      throw InputError(
          fmt::format("{} holds \"{}\", which changes between events", key, shortened(text)), key,
          fmt::format(
              "there, {0} may only be compared with fixed numbers, as in ({0} >= 25)*(X > 3)",
              network_.time_name));
    }
    return names_.formula(value, key);
  }

  ModelOutcome outcome_from(const std::string& name, const std::string& text) {
    static const std::vector<std::string> kinds = {"last",     "highest", "lowest",
                                                   "integral", "count",   "first"};
    const std::string key = "outcomes." + name;
    const std::optional<OutcomeCall> call = split_outcome(text);
    const auto found = call ? std::ranges::find(kinds, call->function) : kinds.end();
    if (found == kinds.end()) {
      throw InputError(fmt::format("{} is \"{}\"", key, shortened(text)), key,
                       "write one of last(f), highest(f), lowest(f), integral(f), count(REACTION) "
                       "and first(condition), with nothing around it");
    }
    ModelOutcome outcome = {name, static_cast<ModelOutcome::Kind>(found - kinds.begin()),
                            Formula()};
    if (outcome.kind == ModelOutcome::count) {
      outcome.reaction = reaction_named(call->argument, key);
    } else if (outcome.kind == ModelOutcome::last) {
      outcome.formula = names_.formula(names_.parse(call->argument, key), key);
    } else {
      outcome.formula = watched(call->argument, key);
    }
    return outcome;
  }

  int reaction_named(std::string_view name, const std::string& key) const {
    std::vector<std::string> known;
    std::ranges::transform(network_.reactions, std::back_inserter(known), &Reaction::name);
    if (const auto matches = std::ranges::count(known, name); name.empty() || matches != 1) {
      std::erase(known, "");
      throw InputError(
          fmt::format("{} counts \"{}\", which does not name exactly one reaction", key,
                      shortened(name)),
          key, known.empty() ? "name it, as in \"recovery: I -> R @ I\"" : suggest(name, known));
    }
    return static_cast<int>(std::ranges::find(known, name) - known.begin());
  }

  const ReactionNetwork& network_;
  const ReactionEnsemble& ensemble_;
  ReactionModel& model_;
  NetworkNames names_;
};

}  // namespace

ReactionModel::ReactionModel(const ReactionNetwork& network, const ReactionEnsemble& ensemble)
    : uncertain(network.uncertain), start(ensemble.start), times(ensemble.times) {
  check_sizes(network, ensemble);
  check_length("uncertain", uncertain.names.size(), max_list_entries);
  check_observation_times(ensemble);
  ModelBuilder builder(network, ensemble, *this);
  if (species == 0) {
    throw InputError("the reactions have no species", "reactions",
                     "write a reaction as in \"A -> B @ k*A\"");
  }
  builder.add_uncertain();
  builder.add_initial();
  for (const Reaction& reaction : network.reactions) {
    builder.add_reaction(reaction);
  }
  builder.add_defined();
  builder.add_conditions();
  builder.add_outcomes();
  builder.refuse_unused_names();
  if (times.size() * reported.size() > max_observed_values) {
    throw InputError(fmt::format("{} times for each of {} quantities pass the limit of {} in all",
                                 times.size(), reported.size(), max_observed_values),
                     "times", "observe less often");
  }
  builder.add_timeline();
}

std::vector<const Formula*> ReactionModel::path_formulas() const {
  std::vector<const Formula*> formulas;
  formulas.reserve(reactions.size());
  for (const ModelReaction& reaction : reactions) {
    formulas.push_back(&reaction.rate);
  }
  for (const ModelTrigger& trigger : triggers) {
    formulas.push_back(&trigger.condition);
  }
  if (stop_when) {
    formulas.push_back(&*stop_when);
  }
  for (const ModelOutcome& outcome : outcomes) {
    if (outcome.kind != ModelOutcome::last && outcome.kind != ModelOutcome::count) {
      formulas.push_back(&outcome.formula);
    }
  }
  return formulas;
}

std::string ReactionModel::describe(const Formula& formula, std::span<const double> slots) const {
  std::vector<std::string> values;
  for (int slot = 0; slot <= time_slot && values.size() < 12; ++slot) {
    if (formula.depends_on(slot)) {
      values.push_back(fmt::format("{} = {:.10g}", names[slot], slots[slot]));
    }
  }
  return values.empty() ? "" : fmt::format(" at {}", fmt::join(values, ", "));
}

}  // namespace tallywalk
