// clang-format off
#include "kernels/lanes/instruction_order.hpp"
// clang-format on

#include "kernels/reactions/launcher.hpp"

#include <hwy/aligned_allocator.h>

#include <utility>

#include "host/base/cancellation.hpp"
#include "kernels/reactions/cpu/backend.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/reactions/cpu/launcher.cpp"
#include <hwy/foreach_target.h>

#include "kernels/random/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {
namespace {

#include "kernels/reactions/step/all.inl"

using ManyLanes = CpuLanes<4>;
using FewLanes = CpuLanes<1>;

/// Rows with an entry for each lane, zeroed, and padded for the interpreter.
template <class L, class T>
auto make_rows(u32 rows) {
  const std::size_t size = std::size_t{rows} * L::count + block_step;
  auto memory = hwy::AllocateAligned<T>(size);
  std::fill_n(memory.get(), size, T{});
  return memory;
}

/// Comparing with every sum and looking up every species' change are cheapest in small networks.
template <class L>
NetworkView view_for(const CompiledNetwork& network) {
  const int look_ups = network.shape.species * (network.shape.reactions / FewLanes::count + 1);
  const bool sparse = look_ups > 6 * FewLanes::count;
  return network.view(network.shape.reactions > (L::count == 1 ? 8 : 6 * FewLanes::count), sparse);
}

/// Gives the free lanes the next trajectories, as long as any is `left`.
template <class B>
TALLYWALK_RARE void refill(B& b, u32& next, u32& left) {
  constexpr u64 all = ~u64{0} >> (64 - B::Lanes::count);
  u64 begun = 0;
  for (u64 free = all & ~b.state.live; free != 0 && left > 0; free &= free - 1, --left) {
    b.state.number[std::countr_zero(free)] = next++;
    begun |= free & -free;
  }
  begin_trajectories(b, begun);
}

/// Tries the first trajectory whose pace suggests that it will reach the limit on events.
template <class B>
void look_for_runaway(B& b, int lane) {
  // The total rate is about the events that a whole run would have at this pace.
  const double events = b.state.events[lane];
  if (events > 0x1p16 && events + b.sum(b.net.reactions - 1)[lane] > b.plan.max_events / 4.0 &&
      b.backend.sink != nullptr && !std::exchange(b.backend.has_tried_one, true)) {
    try_alone(b.backend.network, u64{b.plan.number_high} << 32 | b.state.number[lane]);
  }
}

template <class L, bool General>
void simulate_on(CpuBackend& backend, u64 first, u32 count) {
  constexpr u64 all = ~u64{0} >> (64 - L::count);
  const CompiledNetwork& network = backend.network;
  NetworkView net = view_for<L>(network);
  net.tracks_time |= backend.sink == nullptr;
  const auto factors = make_rows<L, float>(net.species + net.formula_rates);
  const auto sums = make_rows<L, float>(net.reactions);
  const auto counts = make_rows<L, i32>(General ? 0 : net.species);
  const auto variables = make_rows<L, double>(General ? network.variables : net.species);
  alignas(64) LaneStates<L::count> state = {};
  std::ranges::fill(state.left, never());
  const ReactionPlan plan = network.plan_for(first);
  backend.begin_batch(L::count);
  ReactionBundle<L, General, CpuBackend> b = {
      net,           plan,       backend,      plan.tables.rate_constants,
      factors.get(), sums.get(), counts.get(), variables.get(),
      state};

  const u32 rounds = blocks_between_checks / (4 + net.reactions) + 1;
  auto next = static_cast<u32>(first);
  while (state.live != 0 || count > 0) {
    for (u32 round = 0; round < rounds && (state.live != 0 || count > 0); ++round) {
      if (state.live != all && count > 0) {
        refill(b, next, count);
      }
      advance_one_block(b);
      if constexpr (General) {
        backend.steps += 2 * std::popcount(state.live);
      }
    }
    for_each_lane<L>(state.live, [&](int lane) TALLYWALK_ON_TARGET {
      check_limits(b, lane);
      if constexpr (L::count > FewLanes::count) {
        look_for_runaway(b, lane);
      }
    });
    if (backend.steps > backend.request.most_steps) {
      return backend.cut_off(state.live);
    }
    check_cancellation();
  }
  backend.flush();
}

void simulate_batch(CpuBackend& backend, u64 first, u32 count) {
  const bool is_plain = !backend.network.general && backend.sink != nullptr;
  if (count == 1 && is_plain) {
    simulate_on<OneLane, false>(backend, first, count);
  } else if (count <= FewLanes::count) {
    simulate_on<FewLanes, true>(backend, first, count);
  } else if (!is_plain) {
    simulate_on<ManyLanes, true>(backend, first, count);
  } else {
    simulate_on<ManyLanes, false>(backend, first, count);
  }
}

u32 lane_count() {
  return ManyLanes::count;
}

}  // namespace
}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tallywalk::kernels {
namespace {

HWY_EXPORT(simulate_batch);
HWY_EXPORT(lane_count);

class IgnoringSink final : public ReactionSink {
  void add_rows(const ObservationRows<i32>& /*rows*/) override {}
  void add_rows(const ObservationRows<double>& /*rows*/) override {}
  std::size_t most_bins(std::size_t /*cell*/, int /*histogram*/) override { return 0; }
  void add_sums(std::size_t /*cell*/, const ValueSums& /*sums*/) override {}
  void add_bins(std::size_t /*cell*/, int /*histogram*/, const CountedBins& /*bins*/) override {}
  void add_checksums(std::span<const u64> /*checksums*/) override {}
};

class CpuReactionLauncher final : public ReactionLauncher {
 public:
  explicit CpuReactionLauncher(const CompiledNetwork& network) : backend_(network) {}

  u32 width() const override { return HWY_DYNAMIC_DISPATCH(lane_count)(); }
  u32 capacity() const override { return u32{1} << 30; }

  u64 run(u64 first, u32 count, ReactionSink& sink) override {
    backend_.sink = &sink;
    backend_.events = 0;
    HWY_DYNAMIC_DISPATCH(simulate_batch)(backend_, first, count);
    return backend_.events;
  }

 private:
  CpuBackend backend_;
};

}  // namespace

std::unique_ptr<ReactionLauncher> make_cpu_reaction_launcher(const CompiledNetwork& network) {
  return std::make_unique<CpuReactionLauncher>(network);
}

void try_alone(const CompiledNetwork& network, u64 number) {
  IgnoringSink sink;
  CpuReactionLauncher(network).run(number, 1, sink);
}

void replay_trajectories(const CompiledNetwork& network, const ReplayRequest& request,
                         const std::function<void(const Replay&)>& receive) {
  CpuBackend backend(network);
  backend.request = request;
  backend.receive = &receive;
  HWY_DYNAMIC_DISPATCH(simulate_batch)(backend, request.first, request.count);
}

}  // namespace tallywalk::kernels
#endif
