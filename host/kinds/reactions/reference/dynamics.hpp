// What a reaction model does to one state, in double and from the model's formulas alone.
#pragma once

#include "host/kinds/reactions/model/model.hpp"

namespace tallywalk {

/// A state is a list: the model's slots, the outcomes so far, whether each trigger's condition
/// held when it was last tested, and whether the trajectory has stopped.
using NetworkState = std::vector<double>;

class NetworkDynamics {
 public:
  /// The states keep the outcomes whose numbers are `tracked`. Integrals are left to the caller.
  NetworkDynamics(const ReactionModel& model, std::vector<int> tracked);

  const ReactionModel& model() const { return model_; }
  int outcome_slot(int outcome) const { return model_.time_slot + 1 + outcome; }

  /// The state before any trigger has fired, given the uncertain parameters.
  NetworkState first_state(std::span<const double> parameters) const;
  static bool has_stopped(const NetworkState& state) { return state.back() != 0; }

  /// The rate, which is 0 where a reactant is lacking. It is NaN if it is truly negative.
  double rate(int reaction, const NetworkState& state) const {
    const Shortcut& shortcut = shortcuts_[reaction];
    if (shortcut.applies) [[likely]] {
      const auto factor = [&](int k) { return state[shortcut.slots[k]]; };
      return shortcut.constant * factor(0) * factor(1);
    }
    return formula_rate(reaction, state);
  }

  /// Makes a reaction's jumps, given the `sizes` of its variable terms. Nothing happens if they
  /// take more than there is.
  void fire(int reaction, std::span<const double> sizes, NetworkState& state) const;

  /// Whether there are conditions or outcomes, so that `settle` has anything to do.
  bool is_watched() const { return is_watched_; }
  /// Updates the outcomes, and fires triggers until none is due. Returns whether any fired. Throws
  /// a `RunError` if that has no end, or gives a population that is no count.
  bool settle(NetworkState& state) const;

  /// The reactions whose rates can change when this one fires.
  const std::vector<int>& dependents(int reaction) const { return dependents_[reaction]; }

 private:
  /// A rate that is a constant times two slots of the state, and is 0 if a reactant is lacking.
  struct Shortcut {
    bool applies = false;
    double constant = 0;
    std::array<int, 2> slots = {};
  };

  Shortcut shortcut_of(const ModelReaction& reaction) const;
  double formula_rate(int reaction, const NetworkState& state) const;
  void update_outcomes(NetworkState& state) const;
  void find_dependents();

  const ReactionModel& model_;
  std::vector<int> tracked_;
  bool is_watched_;
  int first_trigger_slot_;
  /// This slot, the last but one, always holds 1.
  int one_slot_;
  std::vector<Shortcut> shortcuts_;
  std::vector<std::vector<int>> dependents_;
};

inline bool condition_holds(const Formula& condition, std::span<const double> state) {
  return std::abs(condition(state)) > 0;
}

}  // namespace tallywalk
