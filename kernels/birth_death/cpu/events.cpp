// clang-format off
#include "kernels/lanes/instruction_order.hpp"
// clang-format on

#include <algorithm>

#include "kernels/birth_death/cpu/launchers.hpp"
#include "kernels/birth_death/cpu/observations.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/birth_death/cpu/events.cpp"
#include <hwy/foreach_target.h>

#include "kernels/birth_death/cpu/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {

// With AVX2, four vectors take the loop past the 4,096 instructions that a core keeps decoded.
using ManyVectors = CpuLanes<HWY_TARGET == HWY_AVX2 ? 2 : 4>;
using OneVector = CpuLanes<1>;
constexpr int most_rounds = 4096;

/// Holds trajectories field by field, as lanes load and store them.
template <class L>
class TrajectoryColumns {
 public:
  /// Moves as many of `trajectories` as fit into lanes. The other lanes are idle.
  static Trajectories<L> take(const EventPlan& plan, std::vector<TrajectoryState>& trajectories) {
    TrajectoryColumns columns;
    for (int lane = 0; lane < L::count; ++lane) {
      TrajectoryState trajectory{.state = plan.low, .observation = plan.observations};
      if (!trajectories.empty()) {
        trajectory = trajectories.back();
        trajectories.pop_back();
      }
      for_each_field(trajectory, columns.fields_, [lane](auto one, auto& all) { all[lane] = one; });
    }
    Trajectories<L> lanes;
    for_each_field(lanes, columns.fields_,
                   [](auto& to, auto& all) HWY_ATTR { to = L::load(all.data()); });
    return lanes;
  }

  /// Appends the lanes that `picked` has a bit for.
  static void give(Trajectories<L> lanes, u64 picked, std::vector<TrajectoryState>& trajectories) {
    TrajectoryColumns columns;
    for_each_field(lanes, columns.fields_,
                   [](auto& from, auto& all) HWY_ATTR { store(from, all.data()); });
    for (; picked != 0; picked &= picked - 1) {
      const int lane = __builtin_ctzl(picked);
      for_each_field(trajectories.emplace_back(), columns.fields_,
                     [lane](auto& one, auto& all) { one = all[lane]; });
    }
  }

 private:
  template <class T>
  using Column = std::array<T, L::count>;

  template <class A, class B, class Visit>
  static TALLYWALK_INLINE void for_each_field(A& a, B& b, Visit visit) {
    visit(a.number, b.number);
    visit(a.block, b.block);
    visit(a.events, b.events);
    visit(a.state, b.state);
    visit(a.observation, b.observation);
    visit(a.left, b.left);
    visit(a.carry, b.carry);
  }

  TrajectoryFields<Column<u32>, Column<i32>, Column<float>> fields_;
};

/// Hands out the next pending trajectories. Random starts are drawn for a batch at a time.
template <class L>
class TrajectorySource {
 public:
  TALLYWALK_INLINE TrajectorySource(const EventPlan& plan, PendingRange pending)
      : first_(pending.next),
        size_(plan.start.size > 1 ? std::min(pending.count, batch) : pending.count) {
    for (u32 k = 0; plan.start.size > 1 && k < size_; k += L::count) {
      store(starts_of<L>(plan, L::iota() + (first_ + k)), starts_.data() + k);
    }
  }

  u32 taken() const { return taken_; }
  bool empty() const { return taken_ == size_; }

  /// Begins trajectories on the `idle` lanes, as long as any are pending.
  TALLYWALK_INLINE void fill(const EventPlan& plan, Trajectories<L>& lanes,
                             const MaskOn<L, i32>& idle) {
    const On<L, u32> place = rank(idle) + taken_;
    const MaskOn<L, i32> begins = idle & (place < size_);
    On<L, i32> start = plan.only_start;
    if (plan.start.size > 1) {
      start = gather(starts_.data(), bit_cast<i32>(select(begins, place, 0U)));
    }
    const Trajectories<L> begun = begin_trajectories<L>(plan, place + first_, start);
    lanes = {select(begins, begun.number, lanes.number),
             select(begins, begun.block, lanes.block),
             select(begins, begun.events, lanes.events),
             select(begins, begun.state, lanes.state),
             select(begins, begun.observation, lanes.observation),
             select(begins, begun.left, lanes.left),
             select(begins, begun.carry, lanes.carry)};
    taken_ = std::min(size_, taken_ + count(idle));
  }

 private:
  static constexpr u32 batch = 512;
  static_assert(batch % L::count == 0);

  u32 first_;
  u32 size_;
  u32 taken_ = 0;
  std::array<i32, batch> starts_;
};

template <class L>
struct ListWriter {
  ObservationList<i32>& list;
  int size = 0;

  TALLYWALK_INLINE void operator()(const Observations<L>& observations, const On<L, i32>& state) {
    compress_store(observations.row, observations.seen, list.rows.data() + size);
    size += compress_store(state, observations.seen, list.states.data() + size);
  }
};

/// The plan and the rates are copies, so that the compiler knows that no store changes them.
template <class L, bool BySojourns, class Rates>
HWY_NOINLINE u64 advance_lanes(const EventPlan plan, const Rates rates,
                               std::vector<TrajectoryState>& trajectories, PendingRange& pending,
                               ObservationList<i32>& observations) {
  // Once none is pending, the last few trajectories run faster on one vector.
  constexpr int too_many_idle =
      L::count > OneVector::count ? L::count - OneVector::count : L::count;
  Trajectories<L> lanes = TrajectoryColumns<L>::take(plan, trajectories);
  TrajectorySource<L> source(plan, pending);
  On<L, u32> events = 0U;
  ListWriter<L> writer{observations};
  constexpr int fullest =
      ObservationList<i32>::capacity - L::count * observations_per_block(BySojourns);
  for (int round = 0; round < most_rounds && writer.size <= fullest; ++round) {
    const MaskOn<L, i32> idle = lanes.observation == plan.observations;
    if (!source.empty()) {
      if (any(idle)) {
        source.fill(plan, lanes, idle);
      }
      if (plan.start.size > 1 && any(needs_host<L>(plan, lanes))) {
        break;
      }
    } else if (source.taken() < pending.count || count(idle) >= too_many_idle) {
      break;
    }
    const On<L, u32> before = lanes.events;
    draw_block<L>(BySojourns, plan, plan.key, rates, lanes, writer);
    events = events + (lanes.events - before);
    if (any(needs_host<L>(plan, lanes))) {
      break;
    }
  }
  observations.size = writer.size;
  pending.skip(source.taken());
  const auto unfinished = (lanes.observation < plan.observations) | needs_host<L>(plan, lanes);
  TrajectoryColumns<L>::give(lanes, bits_of(unfinished), trajectories);
  return sum_of(events);
}

template <class L, class Rates>
auto loop_for(const EventPlan& plan) {
  return plan.by_sojourns ? advance_lanes<L, true, Rates> : advance_lanes<L, false, Rates>;
}

u64 advance_trajectories(const EventPlan& plan, const CpuRates& rates,
                         std::vector<TrajectoryState>& trajectories, PendingRange& pending,
                         ObservationList<i32>& observations) {
  const bool few = trajectories.size() + pending.count <= OneVector::count;
  return std::visit(
      [&]<class Rates>(const Rates& form) {
        const auto advance =
            few ? loop_for<OneVector, Rates>(plan) : loop_for<ManyVectors, Rates>(plan);
        return advance(plan, form, trajectories, pending, observations);
      },
      rates);
}

}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tallywalk::kernels {

namespace {

HWY_EXPORT(advance_trajectories);

class CpuEventLauncher final : public CpuTrajectoryLauncher<EventLauncher, i32> {
 public:
  u32 width() const override { return 64; }

  u64 advance(std::vector<TrajectoryState>& trajectories, PendingRange& pending,
              std::vector<CountedObservation>& counted) override {
    tables_.plan.number_high = pending.number_high;
    const u64 events = HWY_DYNAMIC_DISPATCH(advance_trajectories)(tables_.plan, tables_.rates,
                                                                  trajectories, pending, list_);
    count_list(counted);
    return events;
  }
};

}  // namespace

std::unique_ptr<EventLauncher> make_cpu_event_launcher() {
  return std::make_unique<CpuEventLauncher>();
}

}  // namespace tallywalk::kernels
#endif
