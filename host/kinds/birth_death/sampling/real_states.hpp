// What the methods that hold a population in a double have in common.
#pragma once

#include "host/kinds/birth_death/sampling/start_weights.hpp"
#include "kernels/birth_death/launcher.hpp"

namespace tallywalk {

/// The start of a study, as those methods read it.
class RealStartTable {
 public:
  RealStartTable(const Start& start, kernels::StreamKey key)
      : table_(start_weights(start)),
        states_(table_.states.begin(), table_.states.end()),
        key_(key) {}

  kernels::RealStart view() const { return {key_, table_.view(), states_.data()}; }
  std::int64_t lowest() const { return table_.states.front(); }
  std::int64_t mode() const { return table_.mode; }
  std::int64_t highest() const { return table_.states.back(); }

 private:
  StartTable table_;
  std::vector<double> states_;
  kernels::StreamKey key_;
};

kernels::StopStates stop_states(const Ensemble& ensemble);

/// Throws the error for a population that has outgrown a double's integers by `time`.
[[noreturn]] void refuse_huge_population(double time);

}  // namespace tallywalk
