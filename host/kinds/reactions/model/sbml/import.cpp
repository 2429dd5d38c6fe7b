// Reads an SBML file as a reaction network. Amounts are counts, and a species' symbol in a formula
// is its concentration unless it has only substance units.
#include <fmt/format.h>

#include <cmath>
#include <mutex>
#include <set>

#include "host/kinds/reactions/model/sbml/document.hpp"
#include "host/kinds/reactions/model/sbml/math.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"
#include "tallywalk/reactions.hpp"

namespace tallywalk {
namespace {

// libSBML's classes may be in the global namespace, where two of their names are also ours.
using SbmlReaction = LIBSBML_CPP_NAMESPACE ::Reaction;
using SbmlTrigger = LIBSBML_CPP_NAMESPACE ::Trigger;

constexpr const char* deterministic = "such a model needs a solver of differential equations";

class SbmlImport {
 public:
  explicit SbmlImport(Model& model) : model_(model) {
    for (const char* name : {"t", "time"}) {
      network_.time_name = name;
      if (model.getElementBySId(name) == nullptr) {
        break;
      }
    }
    while (model.getElementBySId(network_.time_name) != nullptr) {
      network_.time_name += "_";
    }
    if (network_.time_name != "t") {
      network_.notes.push_back(fmt::format(
          "the SBML file has its own t, so formulas call the time {}", network_.time_name));
    }
    symbols_ = {[this](const std::string& id) { return meaning(id); }, network_.time_name};
  }

  ReactionNetwork network() && {
    refuse_unsupported();
    for (unsigned k = 0; k < model_.getNumCompartments(); ++k) {
      const Compartment& compartment = *model_.getCompartment(k);
      add_quantity(compartment.getId(), compartment.isSetSize(), compartment.getSize());
    }
    for (unsigned k = 0; k < model_.getNumParameters(); ++k) {
      const Parameter& parameter = *model_.getParameter(k);
      add_quantity(parameter.getId(), parameter.isSetValue(), parameter.getValue());
    }
    for (unsigned k = 0; k < model_.getNumSpecies(); ++k) {
      add_species(*model_.getSpecies(k));
    }
    for (unsigned k = 0; k < model_.getNumReactions(); ++k) {
      add_reaction(*model_.getReaction(k));
    }
    for (unsigned k = 0; k < model_.getNumEvents(); ++k) {
      add_event(*model_.getEvent(k), k);
    }
    return std::move(network_);
  }

 private:
  void refuse_unsupported() const {
    for (unsigned k = 0; k < model_.getNumRules(); ++k) {
      if (const Rule& rule = *model_.getRule(k); !rule.isAssignment()) {
        refuse_sbml(rule.isRate() ? "a rate rule for " + rule.getVariable() : "an algebraic rule",
                    deterministic);
      }
    }
    if (model_.getNumConstraints() > 0) {
      refuse_sbml("a constraint, which tallywalk does not test",
                  "remove it, and use stop_when to end a trajectory where it fails");
    }
    if (model_.isSetConversionFactor()) {
      refuse_sbml("a conversion factor", "multiply the stoichiometries by it instead");
    }
  }

  /// A compartment of no dimensions has no size, so its species have no concentration.
  bool is_concentration(const Species& species) const {
    const Compartment* place = model_.getCompartment(species.getCompartment());
    return !species.getHasOnlySubstanceUnits() && place != nullptr &&
           place->getSpatialDimensionsAsDouble() != 0;
  }

  /// The size of a compartment that has none is 1 for every simulator that takes the file.
  std::string size_of(const Species& species) {
    const std::string& id = species.getCompartment();
    if (unset_.erase(id) > 0) {
      network_.parameters[id] = 1;
      network_.notes.push_back(fmt::format("the compartment {} has no size, and is given 1", id));
    }
    return id;
  }

  std::string meaning(const std::string& id) {  // NOLINT(misc-no-recursion)
    if (const Species* species = model_.getSpecies(id)) {
      return is_concentration(*species) ? fmt::format("({}/{})", id, size_of(*species)) : id;
    }
    if (model_.getReaction(id) != nullptr) {
      refuse_sbml(fmt::format("a formula that uses the rate of the reaction {}", id),
                  "write that rate out in its place");
    }
    if (const SpeciesReference* reference = model_.getSpeciesReference(id);
        reference != nullptr && declared_references_.insert(id).second) {
      add_quantity(id, reference->isSetStoichiometry(), reference->getStoichiometry());
    }
    return id;
  }

  /// A formula for a species gives a concentration wherever its symbol is one.
  std::string amount_from(const std::string& id, const ASTNode* math, const std::string& owner) {
    const std::string text = formula_text(math, symbols_, owner);
    const Species* species = model_.getSpecies(id);
    return species != nullptr && is_concentration(*species) ? text + "*" + size_of(*species) : text;
  }

  /// Adds a compartment, a parameter or a stoichiometry. One without any value is left for the
  /// study to give, and a formula that needs it says so.
  void add_quantity(const std::string& id, bool has_value, double value) {
    if (const Rule* rule = model_.getRule(id)) {
      std::string text = amount_from(id, rule->getMath(), "the rule for " + id);
      network_.parameter_formulas.push_back({id, std::move(text)});
    } else if (const InitialAssignment* first = model_.getInitialAssignment(id)) {
      std::string text = amount_from(id, first->getMath(), "the initial assignment to " + id);
      network_.start_formulas.push_back({id, std::move(text)});
    } else if (has_value) {
      network_.parameters[id] = value;
    } else {
      unset_.insert(id);
    }
  }

  std::string first_amount(const Species& species) {
    const std::string& id = species.getId();
    if (const InitialAssignment* first = model_.getInitialAssignment(id)) {
      return amount_from(id, first->getMath(), "the initial assignment to " + id);
    }
    if (species.isSetInitialConcentration()) {
      return fmt::format("{}*{}", species.getInitialConcentration(), size_of(species));
    }
    if (!species.isSetInitialAmount()) {
      network_.notes.push_back(
          fmt::format("the SBML file gives {} no first amount, so it starts "
                      "at 0 unless the study says otherwise",
                      id));
      return "0";
    }
    return fmt::format("{}", species.getInitialAmount());
  }

  bool is_set_by_event(const std::string& id) const {
    for (unsigned k = 0; k < model_.getNumEvents(); ++k) {
      if (model_.getEvent(k)->getEventAssignment(id) != nullptr) {
        return true;
      }
    }
    return false;
  }

  void add_species(const Species& species) {
    const std::string& id = species.getId();
    if (species.isSetConversionFactor()) {
      refuse_sbml("a conversion factor for " + id, "multiply its stoichiometries by it instead");
    }
    if (const Rule* rule = model_.getRule(id)) {
      network_.define.push_back({id, amount_from(id, rule->getMath(), "the rule for " + id)});
      return;
    }
    const std::string first = first_amount(species);
    // An amount that never changes need not be whole.
    const double amount = species.isSetInitialConcentration()
                              ? species.getInitialConcentration() *
                                    model_.getCompartment(species.getCompartment())->getSize()
                              : species.getInitialAmount();
    if ((species.getConstant() || species.getBoundaryCondition()) && !is_set_by_event(id) &&
        model_.getInitialAssignment(id) == nullptr && std::abs(amount - std::round(amount)) > 0) {
      network_.define.push_back({id, fmt::format("{}", amount)});
      return;
    }
    network_.species.push_back(id);
    network_.initial[id] = first;
  }

  std::string coefficient_of(const SpeciesReference& reference, const std::string& owner) {
    if (reference.isSetStoichiometryMath()) {
      return "(" + formula_text(reference.getStoichiometryMath()->getMath(), symbols_, owner) + ")";
    }
    if (reference.isSetId() && model_.getLevel() == 3) {
      return "(" + meaning(reference.getId()) + ")";
    }
    if (std::isnan(reference.getStoichiometry())) {
      refuse_sbml(fmt::format("no stoichiometry for {} in {}", reference.getSpecies(), owner),
                  "give it one");
    }
    return fmt::format("{}", reference.getStoichiometry() / reference.getDenominator());
  }

  /// Reactions do not change boundary species.
  std::vector<ReactionTerm> terms_of(const ListOfSpeciesReferences& side,
                                     const std::string& owner) {
    std::vector<ReactionTerm> terms;
    for (unsigned k = 0; k < side.size(); ++k) {
      const auto& reference = static_cast<const SpeciesReference&>(*side.get(k));
      const Species& species = *model_.getSpecies(reference.getSpecies());
      if (!species.getBoundaryCondition() && !species.getConstant()) {
        terms.push_back({species.getId(), coefficient_of(reference, owner)});
      }
    }
    return terms;
  }

  void add_direction(Reaction reaction) {
    network_.reactions.push_back(std::move(reaction));
    network_.reactions.back().rate_is_total = true;
  }

  void add_reaction(const SbmlReaction& written) {
    const std::string& id = written.getId();
    const std::string owner = "the reaction " + id;
    if (written.isSetFast() && written.getFast()) {
      refuse_sbml(fmt::format("the fast reaction {}", id), "give it a large finite rate instead");
    }
    const ASTNode* law = written.isSetKineticLaw() ? written.getKineticLaw()->getMath() : nullptr;
    if (law == nullptr) {
      refuse_sbml(fmt::format("no kinetic law in {}", owner), "give it one, or remove it");
    }
    const std::vector<ReactionTerm> left = terms_of(*written.getListOfReactants(), owner);
    const std::vector<ReactionTerm> right = terms_of(*written.getListOfProducts(), owner);
    // Level 2 calls a reaction reversible by default. Its law then often goes one way only.
    const auto can_be_negative = [](const ASTNode& node) {
      return node.getType() == AST_MINUS || (node.isNumber() && node.getValue() < 0);
    };
    if (!written.getReversible() || !has_node(law, can_be_negative)) {
      return add_direction({id, left, right, formula_text(law, symbols_, owner)});
    }
    const std::optional<SplitLaw> split = split_net_rate(law, symbols_, owner);
    if (!split || !is_directed(*law, written)) {
      refuse_sbml(fmt::format("the reversible reaction {}, whose law is no plain difference of a "
                              "forward and a backward rate",
                              id),
                  "write each direction as a reaction with reversible=\"false\"");
    }
    add_direction({id, left, right, split->forward});
    add_direction({id + "_reverse", right, left, split->backward});
    network_.notes.push_back(
        fmt::format("the reversible reaction {0} is split into {0} and {0}_reverse", id));
  }

  /// A difference such as A - 1 in k*A*(A - 1) is part of one rate, and no net rate. In a net rate
  /// the first term has the reactants and the second has the products.
  bool is_directed(const ASTNode& law, const SbmlReaction& reaction) const {
    const auto names_all = [&](const ASTNode* math, const ListOfSpeciesReferences& side) {
      for (unsigned k = 0; k < side.size(); ++k) {
        const std::string& id = side.get(k)->getSpecies();
        const auto is_it = [&](const ASTNode& node) {
          return node.getType() == AST_NAME && id == node.getName();
        };
        const bool is_catalyst =
            reaction.getReactant(id) != nullptr && reaction.getProduct(id) != nullptr;
        if (!model_.getSpecies(id)->getBoundaryCondition() && !is_catalyst &&
            !has_node(math, is_it)) {
          return false;
        }
      }
      return true;
    };
    return has_node(&law, [&](const ASTNode& node) {
      return node.getType() == AST_MINUS && node.getNumChildren() == 2 &&
             !node.getChild(1)->isNumber() &&
             names_all(node.getChild(0), *reaction.getListOfReactants()) &&
             names_all(node.getChild(1), *reaction.getListOfProducts());
    });
  }

  void add_event(const Event& event, unsigned number) {
    const std::string owner =
        "the event " + (event.isSetId() ? event.getId() : fmt::format("number {}", number + 1));
    const ASTNode* delay = event.isSetDelay() ? event.getDelay()->getMath() : nullptr;
    if (delay != nullptr && (!delay->isNumber() || delay->getValue() != 0)) {
      refuse_sbml(fmt::format("a delay in {}", owner), "remove it, or model the wait by reactions");
    }
    const SbmlTrigger* written = event.getTrigger();
    const bool is_level_3 = model_.getLevel() == 3;
    Trigger trigger = {
        formula_text(written != nullptr ? written->getMath() : nullptr, symbols_, owner)};
    trigger.fires_at_start = is_level_3 && !written->getInitialValue();
    // These say what happens when events fall together, so they mean nothing for a single event.
    const char* ordering = event.isSetPriority() ? "a priority"
                           : !event.getUseValuesFromTriggerTime()
                               ? "useValuesFromTriggerTime=\"false\""
                           : is_level_3 && !written->getPersistent() ? "persistent=\"false\""
                                                                     : nullptr;
    if (ordering != nullptr && model_.getNumEvents() > 1) {
      refuse_sbml(fmt::format("{} in {}", ordering, owner),
                  "remove it: events that fall together act in the file's order, on the values "
                  "from before any of them");
    }
    for (unsigned k = 0; k < event.getNumEventAssignments(); ++k) {
      const EventAssignment& assignment = *event.getEventAssignment(k);
      const std::string& id = assignment.getVariable();
      meaning(id);
      trigger.assignments.push_back({id, amount_from(id, assignment.getMath(), owner)});
    }
    network_.triggers.push_back(std::move(trigger));
  }

  Model& model_;
  ReactionNetwork network_;
  SbmlSymbols symbols_;
  /// The compartments and parameters that have no value.
  std::set<std::string> unset_;
  std::set<std::string> declared_references_;
};

}  // namespace

ReactionNetwork ReactionNetwork::read_sbml(const std::filesystem::path& path) {
  const FloatingPointScope scope;
  // libSBML keeps global registries, and does not say that it is thread-safe.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const std::unique_ptr<SBMLDocument> document = read_expanded_sbml(path);
  return SbmlImport(*document->getModel()).network();
}

}  // namespace tallywalk
