// A reaction study with its names resolved and its input checked.
#pragma once

#include <cstdint>
#include <optional>

#include "host/formula/uncertain_parameters.hpp"
#include "tallywalk/reactions.hpp"

namespace tallywalk {

inline constexpr std::size_t max_species = 200;
inline constexpr std::size_t max_reactions = 1000;
/// The limit on each of the lists of definitions, triggers, outcomes and uncertain parameters.
inline constexpr std::size_t max_list_entries = 1000;
inline constexpr std::size_t max_reaction_times = 100'001;
/// The limit on the number of times multiplied by the number of species and defined quantities.
inline constexpr std::size_t max_observed_values = 500'000;
/// The limit on a trajectory's events, whatever `max_events` says.
inline constexpr std::uint64_t max_reaction_events = 4'000'000'000;

struct SpeciesAmount {
  int species;
  std::int64_t amount;
};

/// A coefficient that is no fixed number. The law `flat` stands for the value of its argument.
struct VariableTerm {
  int species;
  /// This is -1 for a reactant, and 1 for a product.
  int sign;
  DrawLaw law;
};

struct ModelReaction {
  /// The reaction's name, or its text in quotes.
  std::string label;
  /// The fixed amounts on its left, and the fixed net changes.
  std::vector<SpeciesAmount> needs;
  std::vector<SpeciesAmount> changes;
  std::vector<VariableTerm> terms;
  /// The rate where nothing is lacking.
  Formula rate;
  /// Whether the rate changes with the time between the model's `jumps`.
  bool varies_smoothly = false;
};

struct ModelTrigger {
  std::string label;
  Formula condition;
  std::vector<std::pair<int, Formula>> assignments;
  bool fires_at_start;
};

struct ModelOutcome {
  enum Kind { last, highest, lowest, integral, count, first };

  std::string name;
  Kind kind;
  /// A `count` has a reaction, and the other kinds have a formula.
  Formula formula;
  int reaction = -1;
};

/// Formulas have these slots: the species, the uncertain parameters, the other parameters that
/// triggers assign, and the time. `given` has the outcomes after those. A condition holds where its
/// formula is a number other than 0.
struct ReactionModel {
  /// Throws an `InputError` for the first thing that is wrong. Sample sizes are not looked at.
  ReactionModel(const ReactionNetwork& network, const ReactionEnsemble& ensemble);

  /// The name of each slot up to the time's.
  std::vector<std::string> names;
  int species = 0;
  int time_slot = 0;
  UncertainParameters uncertain;
  /// The first value of each slot before the time's, as a formula in the uncertain parameters.
  std::vector<Formula> initial;
  std::vector<ModelReaction> reactions;
  /// The species' names, then the defined quantities'.
  std::vector<std::string> reported;
  std::vector<Formula> defined;
  std::vector<ModelTrigger> triggers;
  std::optional<Formula> stop_when;
  std::vector<ModelOutcome> outcomes;
  std::optional<Formula> given;

  double start = 0;
  std::vector<double> times;
  /// The moments after the start at which a rate, a condition or an outcome's formula jumps.
  std::vector<double> jumps;
  /// The start, the times, the jumps, and enough further moments that no smooth function of the
  /// time changes much between two of them.
  std::vector<double> boundaries;

  double duration() const { return times.back() - start; }
  /// A rate from this number up to 0 is rounding error, and counts as 0. It would amount to under
  /// a millionth of an event in the whole run.
  double least_rate() const { return -0x1p-20 / std::max(duration(), 0x1p-1000); }
  /// The rates, the conditions, and the formulas of the outcomes that look at the whole path. Only
  /// rates may change smoothly with the time.
  std::vector<const Formula*> path_formulas() const;
  /// Lists the values that a formula uses, as in " at S = 3, t = 0.5", if it uses any.
  std::string describe(const Formula& formula, std::span<const double> slots) const;
};

}  // namespace tallywalk
