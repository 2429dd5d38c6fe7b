// clang-format off
#include "kernels/lanes/instruction_order.hpp"
// clang-format on

#include "kernels/birth_death/cpu/cells.hpp"

#include <algorithm>

#include "host/base/cancellation.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/birth_death/cpu/cells.cpp"
#include <hwy/foreach_target.h>

#include "kernels/birth_death/cpu/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {
namespace {

using ManyLanes = CpuLanes<4>;
using FewLanes = CpuLanes<1>;

/// Holds the active cells, field by field. Cells that finish are removed, and the next ones of the
/// batch are copied in behind the rest.
class CellPool {
 public:
  CellPool(const CellBatch& batch, u64 begin, u64 end, CellEvaluator& evaluator)
      : batch_(batch), evaluator_(evaluator), next_(begin), end_(end) {}

  CellReport run() {
    while (top_up() && size_ > 0) {
      // NOLINTNEXTLINE(misc-redundant-expression): without vectors, both are one lane.
      (this->*(size_ > FewLanes::count ? &CellPool::walk<ManyLanes> : &CellPool::walk<FewLanes>))();
      if (rounds_ >= rounds_per_check) {
        rounds_ = 0;
        check_cancellation();
      }
    }
    return report_;
  }

 private:
  static constexpr int rounds_per_check = 1024;
  static constexpr int stride = block_points;
  static_assert(ManyLanes::count <= stride);

  template <class L>
  struct Formulas {
    CellPool& pool;

    TALLYWALK_INLINE CellRates<L> operator()(const On<L, double>& n) const {
      store(n, pool.inputs_[0]);
      const auto [birth, death] = pool.evaluator_.evaluate(pool.inputs_[0], stride, L::count);
      return {L::load(birth), L::load(death)};
    }
  };

  /// Fills the pool from the batch. Returns false after a fault.
  bool top_up() {
    const int added = static_cast<int>(std::min<u64>(ManyLanes::count - size_, end_ - next_));
    const i64* populations = batch_.populations + next_;
    const u32 first = static_cast<u32>(batch_.first + next_);
    for (int k = 0; k < added; ++k) {
      if (static_cast<u64>(populations[k]) > largest_cell) {
        fail(CellStatus::bad_population, first + k, populations[k]);
      }
      population_[size_ + k] = static_cast<double>(populations[k]);
    }
    for (int k = 0; k < added; k += FewLanes::count) {
      store(FewLanes::iota() + (first + k), number_ + size_ + k);
      store(On<FewLanes, u32>(0U), block_ + size_ + k);
      store(On<FewLanes, u32>(0U), events_ + size_ + k);
      store(On<FewLanes, float>(whole_time_step), left_ + size_ + k);
      store(On<FewLanes, float>(0.0F), carry_ + size_ + k);
    }
    for (int k = 0; k < batch_.parameter_count; ++k) {
      const auto [values, value] = batch_.parameters[k];
      if (values != nullptr) {
        std::copy_n(values + next_, added, inputs_[1 + k] + size_);
      } else {
        std::fill_n(inputs_[1 + k] + size_, added, value);
      }
    }
    size_ += added;
    next_ += added;
    return report_.fault.status == CellStatus::done;
  }

  /// Draws events until enough cells have finished to be worth replacing.
  template <class L>
  HWY_NOINLINE void walk() {
    const CellClock clock = batch_.clock;
    const u32 number_high = static_cast<u32>((batch_.first + end_ - 1) >> 32);
    const MaskOn<L, i32> used = L::iota() < static_cast<u32>(size_);
    CellTrajectories<L> cells = {{L::load(number_), L::load(block_), L::load(events_), 0,
                                  select(used, On<L, i32>(0), 1), L::load(left_), L::load(carry_)},
                                 L::load(population_),
                                 used & !used};
    MaskOn<L, i32> failed;
    do {
      draw_cell_events<L>(clock, number_high, Formulas<L>{*this}, cells);
      failed = cells.invalid | exceeds_max_events(clock, cells);
    } while (++rounds_ < rounds_per_check && !any(failed) &&
             count(is_active(cells)) * 8 > size_ * 7);

    const On<L, double> population = cells.origin + convert<double>(cells.trajectories.state);
    if (any(failed)) {
      const int lane = __builtin_ctzl(bits_of(failed));
      store(population, population_);
      fail((bits_of(cells.invalid) >> lane & 1) != 0 ? CellStatus::bad_rate
                                                     : CellStatus::too_many_events,
           number_[lane], static_cast<i64>(population_[lane]));
      return;
    }
    report_.events += sum_of(cells.trajectories.events - L::load(events_));
    write_back<L>(cells.trajectories.number, population, used & !is_active(cells));
    keep<L>(cells.trajectories, population, is_active(cells));
  }

  template <class L>
  TALLYWALK_INLINE void write_back(const On<L, u32>& number, const On<L, double>& population,
                                   const MaskOn<L, i32>& finished) {
    u32 numbers[L::count];
    double values[L::count];
    compress_store(population, mask_for<double>(finished), values);
    const int size = compress_store(number, finished, numbers);
    i64* populations = batch_.populations;
    const u64 high_place = place_of(0);
    for (int k = 0; k < size; ++k) {
      populations[high_place + numbers[k]] = static_cast<i64>(values[k]);
    }
  }

  template <class L>
  TALLYWALK_INLINE void keep(const Trajectories<L>& trajectories, const On<L, double>& population,
                             const MaskOn<L, i32>& kept) {
    const MaskOn<L, double> wide = mask_for<double>(kept);
    size_ = compress_store(trajectories.number, kept, number_);
    compress_store(trajectories.block, kept, block_);
    compress_store(trajectories.events, kept, events_);
    compress_store(trajectories.left, kept, left_);
    compress_store(trajectories.carry, kept, carry_);
    compress_store(population, wide, population_);
    for (int k = 0; k < batch_.parameter_count; ++k) {
      if (batch_.parameters[k].values != nullptr) {
        compress_store(L::load(inputs_[1 + k]), wide, inputs_[1 + k]);
      }
    }
  }

  /// Returns the index in the batch, modulo 2^64, of the cell with this low word.
  u64 place_of(u32 number) const {
    return ((batch_.first + end_ - 1) >> 32 << 32 | number) - batch_.first;
  }

  void fail(CellStatus status, u32 number, i64 population) {
    if (report_.fault.status == CellStatus::done) {
      report_.fault = {status, batch_.first + place_of(number), 0, population};
    }
  }

  const CellBatch& batch_;
  CellEvaluator& evaluator_;
  u64 next_;
  u64 end_;
  int size_ = 0;
  int rounds_ = 0;
  CellReport report_;
  // A store may run one vector past the last lane.
  alignas(64) u32 number_[stride + block_step] = {};
  alignas(64) u32 block_[stride + block_step] = {};
  alignas(64) u32 events_[stride + block_step] = {};
  alignas(64) float left_[stride + block_step] = {};
  alignas(64) float carry_[stride + block_step] = {};
  alignas(64) double population_[stride] = {};
  alignas(64) double inputs_[1 + most_cell_parameters][stride] = {};
};

CellReport advance_cells(const CellBatch& batch, u64 begin, u64 end, CellEvaluator& evaluator) {
  return CellPool(batch, begin, end, evaluator).run();
}

}  // namespace
}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tallywalk::kernels {

HWY_EXPORT(advance_cells);

CellReport advance_cells_on_cpu(const CellBatch& batch, u64 begin, u64 end,
                                CellEvaluator& evaluator) {
  return HWY_DYNAMIC_DISPATCH(advance_cells)(batch, begin, end, evaluator);
}

}  // namespace tallywalk::kernels
#endif
