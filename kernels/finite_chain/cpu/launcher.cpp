// A batch of chains goes through a segment of steps in three passes over buffers in the first
// cache: random draws, then steps, then counts. The first and last pass fill their lanes with
// several steps of each chain where there are few chains.
// clang-format off
#include "kernels/lanes/instruction_order.hpp"
// clang-format on

#include <algorithm>
#include <array>
#include <bit>
#include <boost/align/aligned_allocator.hpp>
#include <utility>

#include "host/base/cancellation.hpp"
#include "kernels/finite_chain/launcher.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/finite_chain/cpu/launcher.cpp"
#include <hwy/foreach_target.h>

#include "kernels/finite_chain/cpu/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {

/// This is the number of Philox blocks in a segment, over all its chains.
constexpr int segment_blocks = 512;
constexpr int draw_stride = segment_blocks + 16;
constexpr int most_visits = 8 * segment_blocks;
constexpr u64 steps_between_checks = 1 << 21;

#include "kernels/finite_chain/cpu/counters.inl"
#include "kernels/finite_chain/cpu/segment.inl"
#include "kernels/finite_chain/cpu/speculation.inl"

class CpuChains final : public ChainLauncher {
 public:
  explicit CpuChains(const ChainPlan& plan)
      : plan_(plan),
        block_bits_(std::countr_zero<u32>(128 / plan.draw_bits / draws_per_step(plan.step))),
        visits_(plan.states),
        after_warmup_(plan.states),
        final_(plan.states) {
    for (u32 k = 0; k < plan.time_count; ++k) {
      at_times_.emplace_back(plan.states, false);
    }
  }

  u32 capacity() const override { return 1 << 20; }
  u32 width() const override { return ChainRow::count; }

  void run(u64 first, u32 count) override {
    for (u32 done = 0; done < count; done += active_) {
      begin_batch(first + done, count - done);
      count_times(0, 0);
      walk(0, plan_.warmup, false);
      count_states(after_warmup_);
      walk(plan_.warmup, plan_.warmup + plan_.steps, true);
      count_states(final_);
      add_scores();
    }
  }

  ChainTotals take() override {
    ChainTotals totals = std::exchange(totals_, {});
    totals.visits = visits_.take();
    totals.after_warmup = after_warmup_.take();
    totals.final = final_.take();
    for (StateCounter& counter : at_times_) {
      const std::vector<u64> counts = counter.take();
      totals.at_times.insert(totals.at_times.end(), counts.begin(), counts.end());
    }
    return totals;
  }

 private:
  /// Idle lanes run chains that nobody counts, unless a narrower batch first wastes much less.
  void begin_batch(u64 first, u32 left) {
    first_ = first;
    next_time_ = 0;
    width_ = static_cast<int>(std::bit_ceil(std::min<u32>(left, ChainRow::count)));
    width_ /= width_ > 16 && 4 * left <= 3U * width_ ? 2 : 1;
    active_ = std::min<u32>(left, width_);
    constexpr std::array choosers = {stepper_for<ChainStep::dense>, stepper_for<ChainStep::band>,
                                     stepper_for<ChainStep::sparse>,
                                     stepper_for<ChainStep::propose>};
    stepper_ = choosers[static_cast<int>(plan_.step)](width_);
    wide_stepper_ = choosers[static_cast<int>(plan_.step)](ChainRow::count);
    store(start_chains<ChainRow>(plan_, ChainRow::iota() + static_cast<u32>(first), first >> 32),
          states_.data());
    store(On<ChainRow, u64>(0), scores_.data());
  }

  bool is_full() const { return active_ == static_cast<u32>(width_); }
  bool steps_count() const { return is_full() && visits_.counts_one_by_one(); }

  void walk(u64 from, u64 to, bool counted) {
    while (from < to) {
      const Segment segment = segment_from(from, to, counted);
      const u64 steps = speculate(segment, to, counted) ? SpeculativeSteps::span(width_)
                                                        : run_segment(segment, counted);
      from += steps;
      unchecked_steps_ += steps * width_;
      if (unchecked_steps_ >= steps_between_checks) {
        unchecked_steps_ = 0;
        check_cancellation();
      }
    }
  }

  /// Segments end at multiples of their length, so the high word of their blocks never changes.
  Segment segment_from(u64 from, u64 to, bool counted) {
    const u64 length = u64{segment_blocks} << block_bits_ >> std::countr_zero<u32>(width_);
    return {.begin = {first_, from},
            .steps = static_cast<int>(std::min(to - from, length - (from & (length - 1)))),
            .width = width_,
            .block_bits = block_bits_,
            .draws = draws_.data(),
            .states = states_.data(),
            .visits = counted && steps_count() ? &visits_ : nullptr};
  }

  /// Returns the number of steps.
  u64 run_segment(const Segment& segment, bool counted) {
    stepper_(plan_, segment);
    if (counted) {
      count_visits(states_.data(), width_, segment.steps * width_, segment.visits == nullptr);
    }
    count_times(segment.begin.step, segment.begin.step + segment.steps);
    // Lanes past the batch's width keep whatever states they had.
    store(ChainRow::load(&states_[segment.steps * width_]), states_.data());
    return segment.steps;
  }

  /// Runs a whole span in place of the segment, and returns true, if the batch is narrow and the
  /// span ends before `to` and before the next time.
  bool speculate(const Segment& segment, u64 to, bool counted) {
    const u64 span = SpeculativeSteps::span(width_);
    const u64 end = next_time_ < plan_.time_count ? std::min(to, plan_.times[next_time_] - 1) : to;
    if (8 * width_ > ChainRow::count || (segment.begin.step & (span - 1)) != 0 ||
        segment.begin.step + span > end || !speculation_.is_worth_trying()) {
      return false;
    }
    if (!speculation_.run(plan_, segment, wide_stepper_)) {
      return false;
    }
    constexpr int rows = most_visits / ChainRow::count;
    for (int row = 0; counted && row < SpeculativeSteps::piece_steps; row += rows) {
      count_visits(speculation_.row(row), ChainRow::count, most_visits, true);
    }
    return true;
  }

  /// Counts the moves and scores of `size` states, and with `adds_visits` their visits. They begin
  /// `apart` places into `states`, which is how far each is from the state before it. The draws
  /// have been used, so their buffer is free.
  HWY_NOINLINE void count_visits(const u32* states, int apart, const int size, bool adds_visits) {
    const int whole = is_full() ? size - size % ChainRow::count : 0;
    if (plan_.counts_moves) {
      totals_.moves += count_moves(states, apart, whole, size);
    }
    const u32* const visits = states + apart;
    // What is not to be counted becomes the state after the last, whose score is 0.
    int rounded = whole == size ? size : 0;
    for (; rounded < size; rounded += ChainRow::count) {
      store(select(counted_lanes(rounded, size), ChainRow::load(visits + rounded), plan_.states),
            &draws_[rounded]);
    }
    const u32* const keys = whole == size ? visits : draws_.data();
    add_to_scores(keys, rounded, whole == size);
    if (adds_visits) {
      visits_.add(keys, rounded);
    }
  }

  /// Returns the lanes of the row at `at` that hold a counted chain, and lie below `size`.
  TALLYWALK_INLINE MaskOn<ChainRow, u32> counted_lanes(int at, int size) const {
    return ((ChainRow::iota() & (width_ - 1)) < active_) & (ChainRow::iota() < size - at);
  }

  /// Counts the steps that changed the state. All lanes hold counted chains up to `whole`.
  TALLYWALK_INLINE u64 count_moves(const u32* states, int apart, int whole, int size) const {
    const auto stayed = [&](int at) HWY_ATTR {
      return ChainRow::load(states + at) == ChainRow::load(states + at + apart);
    };
    RowWords stays = 0U;
    for (int at = 0; at < whole; at += ChainRow::count) {
      stays = select(stayed(at), stays + 1U, stays);
    }
    u64 moves = whole - sum_of(stays);
    for (int at = whole; at < size; at += ChainRow::count) {
      moves += count(counted_lanes(at, size) & !stayed(at));
    }
    return moves;
  }

  TALLYWALK_INLINE void add_to_scores(const u32* keys, int size, bool counts_all) {
    On<ChainRow, u64> scores = ChainRow::load(scores_.data());
    RowWords numbers = 0U;
    const u32 uncounted = plan_.states;
    for (int at = 0; at < size && plan_.scores == nullptr; at += ChainRow::count) {
      const RowWords states = ChainRow::load(keys + at);
      numbers =
          counts_all ? numbers + states : select(states == uncounted, numbers, numbers + states);
    }
    for (int at = 0; at < size && plan_.scores != nullptr; at += ChainRow::count) {
      scores = scores + gather(plan_.scores, bit_cast<i32>(ChainRow::load(keys + at)));
    }
    store(scores + convert<u64>(numbers), scores_.data());
  }

  /// Counts the states that the chains had `steps` steps into the segment.
  void count_states(StateCounter& counter, u64 steps = 0) {
    store(
        select(ChainRow::iota() < active_, ChainRow::load(&states_[steps * width_]), plan_.states),
        draws_.data());
    counter.add(draws_.data(), ChainRow::count);
  }

  /// Counts the states at the times up to `to`, out of a segment that began at step `from`.
  void count_times(u64 from, u64 to) {
    for (; next_time_ < plan_.time_count && plan_.times[next_time_] <= to; ++next_time_) {
      count_states(at_times_[next_time_], plan_.times[next_time_] - from);
    }
  }

  void add_scores() {
    for (int lane = ChainRow::count - 1; lane >= width_; --lane) {
      scores_[lane - width_] += scores_[lane];
    }
    u64 sum = 0;
    u128 squares = 0;
    for (u32 lane = 0; lane < active_; ++lane) {
      const u64 score = scores_[lane] >> plan_.score_shift;
      sum += score;
      squares += u128{score} * score;
    }
    totals_.score_sum += sum;
    totals_.score_squares += squares;
  }

  alignas(64) std::array<u32, 8 * draw_stride> draws_;
  alignas(64) std::array<u32, most_visits + 2 * ChainRow::count> states_ = {};
  alignas(64) std::array<u64, ChainRow::count> scores_;
  const ChainPlan plan_;
  const int block_bits_;
  StateCounter visits_;
  StateCounter after_warmup_;
  StateCounter final_;
  std::vector<StateCounter> at_times_;
  SpeculativeSteps speculation_;
  ChainTotals totals_;
  u64 unchecked_steps_ = 0;

  /// These describe the batch: its first chain, its lanes, and how many of them are counted.
  u64 first_ = 0;
  int width_ = 1;
  u32 active_ = 0;
  u32 next_time_ = 0;
  Stepper stepper_ = nullptr;
  Stepper wide_stepper_ = nullptr;
};

ChainLauncher* new_chain_launcher(const ChainPlan& plan) {
  return new CpuChains(plan);
}

}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tallywalk::kernels {

HWY_EXPORT(new_chain_launcher);

std::unique_ptr<ChainLauncher> make_cpu_chain_launcher(const ChainPlan& plan) {
  return std::unique_ptr<ChainLauncher>(HWY_DYNAMIC_DISPATCH(new_chain_launcher)(plan));
}

}  // namespace tallywalk::kernels
#endif
