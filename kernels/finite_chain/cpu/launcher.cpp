// A batch of chains goes through a stretch of steps in three passes over buffers in the first
// cache: random draws, then steps, then counts. The first and last pass fill their lanes with
// several steps of each chain where there are few chains.
// clang-format off
#include "kernels/lanes/instruction_order.hpp"
// clang-format on

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "host/base/cancellation.hpp"
#include "kernels/finite_chain/launcher.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/finite_chain/cpu/launcher.cpp"
#include <hwy/foreach_target.h>

#include "kernels/finite_chain/cpu/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {

/// The Philox blocks of a stretch, over all its chains.
constexpr int segment_blocks = 512;
constexpr int draw_stride = segment_blocks + 16;
constexpr int most_visits = 8 * segment_blocks;

#include "kernels/finite_chain/cpu/counters.inl"
#include "kernels/finite_chain/cpu/segment.inl"

class CpuChains final : public ChainLauncher {
 public:
  explicit CpuChains(const ChainPlan& plan)
      : plan_(plan),
        block_bits_(std::countr_zero<u32>(128 / plan.draw_bits / draws_per_step(plan.step))),
        visits_(plan.states),
        after_warmup_(plan.states),
        final_(plan.states) {}

  u32 capacity() const override { return 1 << 20; }
  u32 width() const override { return ChainRow::count; }

  void run(u64 first, u32 count) override {
    for (u32 done = 0; done < count; done += live_) {
      begin_batch(first + done, count - done);
      walk(0, plan_.warmup, false);
      count_places(after_warmup_);
      walk(plan_.warmup, plan_.warmup + plan_.steps, true);
      count_places(final_);
      add_scores();
    }
  }

  ChainTotals take() override {
    ChainTotals totals = std::exchange(totals_, {});
    totals.visits = visits_.take();
    totals.after_warmup = after_warmup_.take();
    totals.final = final_.take();
    return totals;
  }

 private:
  /// Idle lanes run chains that nobody counts, unless a narrower batch first wastes much less.
  void begin_batch(u64 first, u32 left) {
    first_ = first;
    width_ = static_cast<int>(std::bit_ceil(std::min<u32>(left, ChainRow::count)));
    width_ /= width_ > 16 && 4 * left <= 3U * width_ ? 2 : 1;
    live_ = std::min<u32>(left, width_);
    constexpr std::array choosers = {stepper_for<ChainStep::dense>, stepper_for<ChainStep::band>,
                                     stepper_for<ChainStep::sparse>,
                                     stepper_for<ChainStep::propose>};
    stepper_ = choosers[static_cast<int>(plan_.step)](width_);
    store(start_chains<ChainRow>(plan_, ChainRow::iota() + static_cast<u32>(first), first >> 32),
          states_.data());
    store(On<ChainRow, u64>(0), scores_.data());
  }

  bool is_full() const { return live_ == static_cast<u32>(width_); }
  bool steps_count() const { return is_full() && visits_.counts_one_by_one(); }

  /// Stretches end at multiples of their length, so the high word of their blocks never changes.
  void walk(u64 from, u64 to, bool counted) {
    const u64 length = u64{segment_blocks} << block_bits_ >> std::countr_zero<u32>(width_);
    while (from < to) {
      const auto steps = static_cast<int>(std::min(to - from, length - (from & (length - 1))));
      const Segment segment{{first_, from},
                            steps,
                            width_,
                            block_bits_,
                            draws_.data(),
                            states_.data(),
                            counted && steps_count() ? &visits_ : nullptr};
      (plan_.draw_bits == 16 ? fill_draws<16> : fill_draws<32>)(plan_.key, segment);
      stepper_(plan_, segment);
      if (counted) {
        count_visits(steps * width_);
      }
      // Lanes past the batch's width keep whatever states they had.
      store(ChainRow::load(&states_[steps * width_]), states_.data());
      from += steps;
      if (++stretches_ % 1024 == 0) {
        check_cancellation();
      }
    }
  }

  /// Of the `size` states that a stretch wrote. Its draws have been used, so their buffer is free.
  HWY_NOINLINE void count_visits(const int size) {
    const int whole = is_full() ? size - size % ChainRow::count : 0;
    if (plan_.counts_moves) {
      totals_.moves += count_moves(whole, size);
    }
    const u32* const visits = states_.data() + width_;
    // What is not to be counted becomes the state after the last, whose score is 0.
    int rounded = whole == size ? size : 0;
    for (; rounded < size; rounded += ChainRow::count) {
      store(select(held(rounded, size), ChainRow::load(visits + rounded), plan_.states),
            &draws_[rounded]);
    }
    const u32* const keys = whole == size ? visits : draws_.data();
    add_to_scores(keys, rounded);
    if (!steps_count()) {
      visits_.add(keys, rounded);
    }
  }

  /// The lanes of the row at `at` that hold a counted chain, and lie below `size`.
  TALLYWALK_INLINE MaskOn<ChainRow, u32> held(int at, int size) const {
    return ((ChainRow::iota() & (width_ - 1)) < live_) & (ChainRow::iota() < size - at);
  }

  /// All lanes are held up to `whole`.
  TALLYWALK_INLINE u64 count_moves(int whole, int size) const {
    const auto stayed = [&](int at) HWY_ATTR {
      return ChainRow::load(&states_[at]) == ChainRow::load(&states_[at + width_]);
    };
    u64 moves = whole;
    for (int at = 0; at < whole; at += ChainRow::count) {
      moves -= count(stayed(at));
    }
    for (int at = whole; at < size; at += ChainRow::count) {
      moves += count(held(at, size) & !stayed(at));
    }
    return moves;
  }

  TALLYWALK_INLINE void add_to_scores(const u32* keys, int size) {
    On<ChainRow, u64> scores = ChainRow::load(scores_.data());
    RowWords numbers = 0U;
    for (int at = 0; at < size && plan_.scores == nullptr; at += ChainRow::count) {
      const RowWords states = ChainRow::load(keys + at);
      numbers = select(states == plan_.states, numbers, numbers + states);
    }
    for (int at = 0; at < size && plan_.scores != nullptr; at += ChainRow::count) {
      scores = scores + gather(plan_.scores, bit_cast<i32>(ChainRow::load(keys + at)));
    }
    store(scores + convert<u64>(numbers), scores_.data());
  }

  void count_places(StateCounter& counter) {
    store(select(ChainRow::iota() < live_, ChainRow::load(states_.data()), plan_.states),
          draws_.data());
    counter.add(draws_.data(), ChainRow::count);
  }

  void add_scores() {
    for (int lane = ChainRow::count - 1; lane >= width_; --lane) {
      scores_[lane - width_] += scores_[lane];
    }
    u64 sum = 0;
    u128 squares = 0;
    for (u32 lane = 0; lane < live_; ++lane) {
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
  ChainTotals totals_;
  u64 stretches_ = 0;

  /// The batch: its first chain, its lanes, and how many of them are counted.
  u64 first_ = 0;
  int width_ = 1;
  u32 live_ = 0;
  Stepper stepper_ = nullptr;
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
