// The finite state projection (Munsky and Khammash 2006) of a network's forward equation.
#pragma once

#include <boost/container_hash/hash.hpp>
#include <deque>
#include <unordered_map>

#include "host/kinds/reactions/reference/dynamics.hpp"
#include "host/numerics/budget.hpp"

namespace tallywalk {

/// The law of the state while the rates do not change with time. The set of states grows to where
/// the probability goes, and what leaves it is lost, so every probability is a lower bound.
class StateProjection {
 public:
  StateProjection(const NetworkDynamics& dynamics, Budget& budget)
      : dynamics_(&dynamics), budget_(&budget) {}

  void add(const NetworkState& state, double probability);
  /// Moves the law on by `duration`. The budget is asked early for the `remaining` time too.
  void advance(double duration, double remaining);

  std::size_t size() const { return states_.size(); }
  const NetworkState& state(std::size_t k) const { return *states_[k]; }
  double probability(std::size_t k) const { return p_[k]; }
  /// The number of steps of uniformisation so far, each of which rounds.
  double steps() const { return steps_; }

 private:
  /// The transitions out of a state. A state on the border has none yet, and absorbs.
  struct Row {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    double exit_rate = 0;
    bool on_border = true;
  };

  std::uint32_t index_of(const NetworkState& state);
  void add_transitions(int reaction, double rate, const NetworkState& from);
  void expand(std::uint32_t index);
  bool widen(const std::vector<double>& arrived, double tolerance, double remaining);
  std::vector<double> uniformised(double duration);

  const NetworkDynamics* dynamics_;
  Budget* budget_;
  std::unordered_map<NetworkState, std::uint32_t, boost::hash<NetworkState>> indices_;
  std::vector<const NetworkState*> states_;
  std::vector<Row> rows_;
  std::vector<std::uint32_t> targets_;
  std::vector<double> rates_;
  std::vector<double> p_;
  double fastest_ = 0;
  double steps_ = 0;
  /// The expected number of steps in the next segment of time.
  double segment_steps_ = 16;
};

}  // namespace tallywalk
