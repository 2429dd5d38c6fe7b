// Resolves the names in the formulas of a reaction study.
#pragma once

#include <map>
#include <set>

#include "host/formula/graph.hpp"
#include "host/formula/parse.hpp"
#include "tallywalk/reactions.hpp"

namespace tallywalk {

/// Gives slots to what a trajectory carries, and writes out every other name as its value or its
/// formula. Errors are `InputError`s about the key that is passed in.
class NetworkNames {
 public:
  NetworkNames(const ReactionNetwork& network, const std::vector<std::string>& uncertain,
               double start);

  /// The names of the slots, in the order of `ReactionModel`.
  const std::vector<std::string>& slots() const { return slots_; }
  int species() const { return species_; }
  /// Every name is a variable here. `resolve` turns a formula in them into one in the slots.
  const Scope& scope() const { return scope_; }
  Graph& graph() { return graph_; }

  Expression resolve(const Formula& formula);
  Expression parse(std::string_view text, const std::string& key);
  /// As `parse`, where the `outcomes` hide other names, and have the slots after the time's.
  Expression parse_with(std::string_view text, const std::vector<std::string>& outcomes,
                        const std::string& key);
  /// The value of an expression at the start, in terms of the uncertain parameters.
  Expression at_start(Expression expression);
  Formula formula(Expression expression, const std::string& key);

  /// Whether an expression uses any slot from `first` up to `end`.
  bool uses(Expression expression, int first, int end);
  /// Whether a formula that has been resolved uses this name.
  bool is_used(const std::string& name) const { return used_.contains(name); }

 private:
  struct Definition {
    std::string key;
    /// The formula that the name stands for, or for a slot its first value.
    std::variant<double, std::string> value = 0.0;
    bool fixed_at_start = false;
    int slot = -1;
  };

  void declare(const std::string& name, const Definition& definition);
  void declare_species(const ReactionNetwork& network);
  void declare_parameters(const ReactionNetwork& network,
                          const std::vector<std::string>& uncertain);
  void give_slot(const std::string& name);
  Expression meaning(const std::string& name);
  Expression defined_value(const std::string& name);
  Expression substitute(const Formula& formula, const Scope& scope, int own_variables);

  Graph graph_;
  Scope scope_;
  std::map<std::string, Definition> definitions_;
  std::vector<std::string> slots_;
  int species_ = 0;
  int uncertain_end_ = 0;
  std::map<std::string, Expression> values_;
  /// The names whose definitions are being read, outermost first.
  std::vector<std::string> open_;
  std::set<std::string> used_;
};

/// Throws an `InputError` about `key` unless formulas could refer to `name`.
void check_name(const std::string& name, const std::string& key);

}  // namespace tallywalk
