// What the step of a reaction network calls on a CPU: the interpreter, and the output.
#pragma once

#include <algorithm>
#include <bit>

#include "kernels/reactions/launcher.hpp"

namespace tallywalk::kernels {

/// Collects observations for a sink, or with a `ReplayRequest` records whole trajectories.
class CpuBackend {
 public:
  static constexpr int unroll = 1;
  static constexpr int most_lanes = 64;

  explicit CpuBackend(const CompiledNetwork& compiled)
      : network(compiled), values_(buffered_values + network.observed() + network.shape.outcomes) {
    headers_.reserve(buffered_values);
  }

  const CompiledNetwork& network;
  /// A run sets the `sink`, and a replay sets the other two.
  ReactionSink* sink = nullptr;
  ReplayRequest request = {};
  const std::function<void(const Replay&)>* receive = nullptr;
  /// The events of the finished trajectories, and the steps of a replay.
  u64 events = 0;
  u64 steps = 0;

  void set_lanes(int lanes) { lanes_ = lanes; }

  void run(Stage stage, const double* variables) {
    program_ = &network.programs[static_cast<int>(stage)];
    interpreter_.run(*program_, variables, lanes_, lanes_);
  }
  const double* result(int k) const { return interpreter_.values(program_->results[k]); }

  template <class B>
  double* observation(const B& b, int lane, i32 index) {
    const u32 size = index < b.plan.observations ? network.observed() : b.net.outcomes;
    if (sink == nullptr) {
      std::vector<double>& values = replays_[lane].values;
      values.resize(values.size() + size);
      return &values[values.size() - size];
    }
    if (used_ >= buffered_values) {
      flush();
    }
    headers_.push_back({number_in(b, lane), static_cast<u32>(index * network.observed()), size});
    used_ += size;
    return &values_[used_ - size];
  }

  void flush() {
    if (sink != nullptr) {
      sink->add_observations(headers_, values_.data());
    }
    headers_.clear();
    used_ = 0;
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
  static constexpr std::size_t buffered_values = 1024;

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
  std::vector<ObservationHeader> headers_;
  std::vector<double> values_;
  std::size_t used_ = 0;
  std::array<Replay, most_lanes> replays_;
  std::array<float, most_lanes> waited_ = {};
};

}  // namespace tallywalk::kernels
