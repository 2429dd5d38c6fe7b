#include "host/kinds/reactions/model/names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/base/wording.hpp"
#include "host/kinds/reactions/model/model.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

constexpr std::size_t max_definition_depth = 200;
constexpr double max_written_out_nodes = 200'000;

const char* role_of(const std::string& key) {
  if (key == "reactions" || key == "initial") {
    return "a species";
  }
  return key == "define" ? "a defined quantity" : key.empty() ? "the time" : "a parameter";
}

}  // namespace

void check_name(const std::string& name, const std::string& key) {
  if (is_formula_name(name)) {
    return;
  }
  throw InputError(fmt::format("{} has \"{}\" where a name belongs", key, shortened(name)), key,
                   "a name has letters, digits and _, and does not begin with a digit");
}

NetworkNames::NetworkNames(const ReactionNetwork& network,
                           const std::vector<std::string>& uncertain, double start) {
  scope_.data = network.data;
  declare(network.time_name, {"", start});
  declare_species(network);
  declare_parameters(network, uncertain);
  for (const auto& [name, text] : network.define) {
    declare(name, {"define", text});
  }
  for (const Trigger& trigger : network.triggers) {
    for (const NamedFormula& assignment : trigger.assignments) {
      const auto found = definitions_.find(assignment.name);
      if (found == definitions_.end() || found->second.key == "define" ||
          found->second.key.empty()) {
        throw InputError(fmt::format("triggers assigns to {}, which is no species or parameter",
                                     shortened(assignment.name)),
                         "triggers", suggest(assignment.name, slots_));
      }
      give_slot(assignment.name);
    }
  }
  give_slot(network.time_name);
}

void NetworkNames::declare(const std::string& name, const Definition& definition) {
  const std::string key = definition.key.empty() ? "model" : definition.key;
  check_name(name, key);
  if (const auto [other, is_new] = definitions_.emplace(name, definition); !is_new) {
    const std::string first = role_of(other->second.key);
    throw InputError(first == role_of(definition.key) ? fmt::format("{} names {} twice", key, name)
                                                      : fmt::format("{} is both {} and {}", name,
                                                                    first, role_of(definition.key)),
                     key, "rename one of them");
  }
  scope_.variables.push_back(name);
}

void NetworkNames::give_slot(const std::string& name) {
  if (int& slot = definitions_.at(name).slot; slot < 0) {
    slot = static_cast<int>(slots_.size());
    slots_.push_back(name);
  }
}

void NetworkNames::declare_species(const ReactionNetwork& network) {
  const auto add = [&](const std::string& name, const char* key) {
    if (std::ranges::count(slots_, name) > 0) {
      return;
    }
    if (slots_.size() == max_species) {
      throw InputError(
          fmt::format("the network has more than the limit of {} species", max_species), key,
          "merge species, or leave some out");
    }
    declare(name, {key});
    give_slot(name);
  };
  for (const std::string& name : network.species) {
    add(name, "reactions");
  }
  for (const Reaction& reaction : network.reactions) {
    for (const auto* side : {&reaction.reactants, &reaction.products}) {
      for (const ReactionTerm& term : *side) {
        add(term.species, "reactions");
      }
    }
  }
  for (const auto& [name, value] : network.initial) {
    add(name, "initial");
    Definition& definition = definitions_.at(name);
    definition.key = "initial";
    definition.value = std::visit([](const auto& any) { return fmt::format("{}", any); }, value);
  }
  species_ = static_cast<int>(slots_.size());
}

void NetworkNames::declare_parameters(const ReactionNetwork& network,
                                      const std::vector<std::string>& uncertain) {
  for (const std::string& name : uncertain) {
    declare(name, {"uncertain"});
    give_slot(name);
  }
  uncertain_end_ = static_cast<int>(slots_.size());
  const auto is_drawn = [&](const std::string& name) {
    return std::ranges::count(uncertain, name) > 0;
  };
  for (const auto& [name, value] : network.parameters) {
    if (!is_drawn(name)) {
      declare(name, {"parameters", value});
    }
  }
  for (const auto* list : {&network.parameter_formulas, &network.start_formulas}) {
    for (const auto& [name, text] : *list) {
      if (!is_drawn(name) && !network.parameters.contains(name)) {
        declare(name, {"parameters", text, list == &network.start_formulas});
      }
    }
  }
}

/// The formula of a name without a slot, or the first value of one with a slot.
Expression NetworkNames::defined_value(const std::string& name) {  // NOLINT(misc-no-recursion)
  if (const auto known = values_.find(name); known != values_.end()) {
    return known->second;
  }
  const Definition& definition = definitions_.at(name);
  if (const double* number = std::get_if<double>(&definition.value)) {
    return graph_.constant(*number);
  }
  if (const auto again = std::ranges::find(open_, name); again != open_.end()) {
    throw InputError(fmt::format("{} is given in terms of itself: {} uses {}", name,
                                 fmt::join(again, open_.end(), " uses "), name),
                     definition.key, "give one of them as a number");
  }
  if (open_.size() == max_definition_depth) {
    throw InputError(fmt::format("formulas are built on each other more than the limit of {} deep",
                                 max_definition_depth),
                     definition.key, "write some of them out");
  }
  open_.push_back(name);
  Expression value = parse(std::get<std::string>(definition.value), definition.key);
  if (definition.fixed_at_start || definition.slot >= 0) {
    value = at_start(value);
  }
  open_.pop_back();
  return values_[name] = value;
}

Expression NetworkNames::meaning(const std::string& name) {  // NOLINT(misc-no-recursion)
  used_.insert(name);
  const int slot = definitions_.at(name).slot;
  return slot >= 0 ? graph_.variable(slot) : defined_value(name);
}

// NOLINTNEXTLINE(misc-no-recursion)
Expression NetworkNames::substitute(const Formula& formula, const Scope& scope, int own_variables) {
  return graph_.rewrite(graph_.add(formula), [&](Expression vertex, const Expressions& arguments) {
    if (vertex->op != Op::variable) {
      return graph_.like(vertex, arguments);
    }
    return vertex->slot < own_variables
               ? graph_.variable(static_cast<int>(slots_.size()) + vertex->slot)
               : meaning(scope.variables[vertex->slot]);
  });
}

Expression NetworkNames::resolve(const Formula& formula) {  // NOLINT(misc-no-recursion)
  return substitute(formula, scope_, 0);
}

// NOLINTNEXTLINE(misc-no-recursion)
Expression NetworkNames::parse(std::string_view text, const std::string& key) {
  return resolve(parse_formula(text, scope_, key));
}

Expression NetworkNames::parse_with(std::string_view text, const std::vector<std::string>& outcomes,
                                    const std::string& key) {
  Scope scope = scope_;
  scope.variables.insert(scope.variables.begin(), outcomes.begin(), outcomes.end());
  return substitute(parse_formula(text, scope, key), scope, static_cast<int>(outcomes.size()));
}

Expression NetworkNames::at_start(Expression expression) {  // NOLINT(misc-no-recursion)
  return graph_.rewrite(expression, [&](Expression vertex, const Expressions& arguments) {
    const bool is_drawn = vertex->slot >= species_ && vertex->slot < uncertain_end_;
    return vertex->op == Op::variable && !is_drawn ? defined_value(slots_[vertex->slot])
                                                   : graph_.like(vertex, arguments);
  });
}

Formula NetworkNames::formula(Expression expression, const std::string& key) {
  if (graph_.tree_size(expression) > max_written_out_nodes) {
    throw InputError(fmt::format("a formula of {} has more than the limit of {} operations once "
                                 "its names are written out",
                                 key, max_written_out_nodes),
                     key, "nest fewer definitions");
  }
  return graph_.formula(expression);
}

bool NetworkNames::uses(Expression expression, int first, int end) {
  return std::ranges::any_of(graph_.below({&expression, 1}), [&](Expression vertex) {
    return vertex->op == Op::variable && vertex->slot >= first && vertex->slot < end;
  });
}

}  // namespace tallywalk
