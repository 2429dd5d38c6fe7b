// What the step of a reaction network calls on a CPU: the interpreter, and the output.
#pragma once

#include <algorithm>
#include <bit>

#include "kernels/reactions/cpu/observation_buffer.hpp"

namespace tallywalk::kernels {

/// Collects observations for a sink, or with a `ReplayRequest` records whole trajectories.
class CpuBackend {
 public:
  static constexpr int unroll = 1;
  static constexpr int sums_in_registers = 0;
  static constexpr int most_lanes = 64;

  explicit CpuBackend(const CompiledNetwork& compiled)
      : network(compiled),
        populations_(network.general ? 0 : network.observed()),
        observations_(network.observed()),
        outcomes_(network.shape.outcomes) {}

  const CompiledNetwork& network;
  /// A run sets the `sink`, and a replay sets the other two.
  ReactionSink* sink = nullptr;
  ReplayRequest request = {};
  const std::function<void(const Replay&)>* receive = nullptr;
  /// The events of the finished trajectories, and the steps of a replay.
  u64 events = 0;
  u64 steps = 0;
  /// Whether a trajectory has been passed to `try_alone`.
  bool has_tried_one = false;

  void begin_batch(int lanes) {
    lanes_ = lanes;
    populations_.open(sink);
    observations_.open(sink);
    outcomes_.open(sink);
  }

  static StreamKey key(const ReactionPlan& plan) { return plan.key; }

  void run(Stage stage, const double* variables) {
    program_ = &network.programs[static_cast<int>(stage)];
    interpreter_.run(*program_, variables, lanes_, lanes_);
  }
  const double* result(int k) const { return interpreter_.values(program_->results[k]); }

  template <class B>
  auto observation(const B& b, int lane, i32 index) {
    const auto row_in = [&](auto& buffer) {
      const auto row = buffer.take(1);
      *row.numbers = b.state.number[lane];
      *row.observations = index;
      return row.values;
    };
    if constexpr (B::general) {
      const bool is_last = index == b.plan.observations;
      if (sink != nullptr) {
        return row_in(is_last ? outcomes_ : observations_);
      }
      std::vector<double>& values = replays_[lane].values;
      const std::size_t first = values.size();
      values.resize(first + (is_last ? b.net.outcomes : network.observed()));
      return StridedValues<double>{&values[first], 1};
    } else {
      return row_in(populations_);
    }
  }

  /// Whether it is quicker to treat whole vectors than these lanes one by one.
  static bool are_many(u64 lanes) { return std::popcount(lanes) >= 5; }
  /// Rows for the observations of several lanes of a plain network.
  ObservationRows<i32> next_rows(int count) { return populations_.take(count); }

  void flush() {
    populations_.flush();
    observations_.flush();
    outcomes_.flush();
  }

  template <class B>
  void finish(const B& b, int lane) {
    events += b.state.events[lane];
    if (sink == nullptr) {
      replays_[lane].complete = true;
      (*receive)(replays_[lane]);
    }
  }

  /// Hands over the replays of the `lanes` as far as they have got.
  void cut_off(u64 lanes) {
    for (; lanes != 0; lanes &= lanes - 1) {
      (*receive)(replays_[std::countr_zero(lanes)]);
    }
  }

  template <class B>
  [[noreturn]] void fail(const B& b, int lane, ReactionError error) const {
    ReactionFailure failure{error, number_in(b, lane)};
    if (sink == nullptr) {
      copy_variables(b, lane, network.variables, failure.variables);
    }
    throw failure;  // NOLINT(misc-throw-by-value-catch-by-reference)
  }

  template <class B>
  void record_start(const B& b, u64 lanes) {
    for (lanes = sink == nullptr ? lanes : 0; lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      Replay& replay = replays_[lane];
      replay.number = number_in(b, lane);
      replay.complete = false;
      replay.events.clear();
      for (auto* list : {&replay.start, &replay.coefficients, &replay.values, &replay.states}) {
        list->clear();
      }
      copy_variables(b, lane, network.variables, replay.start);
      waited_[lane] = 0;
    }
  }

  template <class B>
  void record_event(const B& b, const float* waits) {
    if (request.with_events) {
      record_events(b, waits);
    }
  }

  template <class B>
  void record_state(const B& b) {
    for (u64 lanes = request.with_states ? b.state.live : 0; lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      std::vector<double>& states = replays_[lane].states;
      const int size = b.net.species;
      states.push_back(variable_in(b, b.net.time_slot, lane));
      copy_variables(b, lane, size, states);
      if (std::ssize(states) > size + 1 &&
          std::equal(states.end() - size, states.end(), states.end() - 2 * size - 1)) {
        states.resize(states.size() - size - 1);
      }
    }
  }

 private:
  template <class B>
  static u64 number_in(const B& b, int lane) {
    return u64{b.plan.number_high} << 32 | b.state.number[lane];
  }

  template <class B>
  static double variable_in(const B& b, int slot, int lane) {
    return b.variables[slot * B::Lanes::count + lane];
  }

  template <class B>
  static void copy_variables(const B& b, int lane, int count, std::vector<double>& to) {
    for (int slot = 0; slot < count; ++slot) {
      to.push_back(variable_in(b, slot, lane));
    }
  }

  template <class B>
  void record_events(const B& b, const float* waits) {
    for (u64 lanes = b.state.live; lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      const i32 reaction = b.state.chosen[lane];
      // A lane that reaches a boundary has overdrawn its clock, and has not waited that long.
      const float left = b.state.left[lane];
      waited_[lane] += left >= 0 || reaction < b.net.reactions ? waits[lane] : 0;
      if (reaction == b.net.reactions) {
        continue;
      }
      Replay& replay = replays_[lane];
      replay.events.push_back({variable_in(b, b.net.time_slot, lane), waited_[lane], reaction});
      waited_[lane] = 0;
      for (int k = 0; k < b.net.coefficient_count; ++k) {
        if (b.net.coefficients[k].reaction == reaction) {
          replay.coefficients.push_back(variable_in(b, b.net.first_coefficient_slot + k, lane));
        }
      }
    }
  }

  Interpreter interpreter_;
  const Program* program_ = nullptr;
  int lanes_ = 1;
  ObservationBuffer<i32> populations_;
  ObservationBuffer<double> observations_;
  ObservationBuffer<double> outcomes_;
  std::array<Replay, most_lanes> replays_;
  std::array<float, most_lanes> waited_ = {};
};

}  // namespace tallywalk::kernels
