// The trajectories that take their steps together.

// A lambda does not take on the instruction set of the function around it.
#undef TALLYWALK_ON_TARGET
#if defined(HWY_ATTR)
#define TALLYWALK_ON_TARGET HWY_ATTR
#else
#define TALLYWALK_ON_TARGET
#endif

/// Philox for a rare branch. Inlined, it would share terms with the main loop's block, which keeps
/// a GPU's compiler from simplifying that one.
template <class L>
TALLYWALK_RARE Block<L> seldom_philox(Block<L> counter, StreamKey key) {
  return philox<L>(counter, key);
}

/// The trajectories on the lanes L. Each array is made of rows with one entry a lane.
///
/// A plain network has only fixed jumps and rates in the populations, and keeps those in `counts`.
/// A `General` one keeps them among its `variables`. Both give the same trajectories.
///
/// The `Backend` runs the stages (`run`, `result`), has the streams' `key`, receives what happens
/// (`observation`, `finish`, `fail`), and may follow each step (`record_start`, `record_event`,
/// `record_state`).
template <class L, bool General, class Backend>
struct ReactionBundle {
  using Lanes = L;
  using Floats = On<L, float>;
  using Ints = On<L, i32>;
  using Words = On<L, u32>;
  using Reals = On<L, double>;
  static constexpr bool general = General;
  static constexpr int unroll = Backend::unroll;
  /// The number of reactions, if all of their running sums are in registers, and otherwise 0.
  static constexpr int sums_in_registers = Backend::sums_in_registers;

  const NetworkView net;
  const ReactionPlan& plan;
  Backend& backend;
  const float* rate_constants;
  /// The populations as floats, and then the rates that are no products.
  float* factors;
  /// The running sums of the rates.
  float* sums;
  i32* counts;
  double* variables;
  LaneStates<L::count>& state;

  TALLYWALK_INLINE float* factor(int row) const { return factors + row * L::count; }
  TALLYWALK_INLINE float* sum(int reaction) const { return sums + reaction * L::count; }
  TALLYWALK_INLINE i32* count(int species) const { return counts + species * L::count; }
  TALLYWALK_INLINE double* variable(int slot) const { return variables + slot * L::count; }

  /// The counter of a block that belongs to the current step, which is the `half` 0 or 1 of its
  /// own.
  TALLYWALK_INLINE Block<L> counter(Purpose purpose, u32 half) const {
    return {{L::load(state.block), first_block_high(purpose) | half, L::load(state.number),
             plan.number_high}};
  }
  TALLYWALK_INLINE Block<L> block(Purpose purpose, u32 half) const {
    return philox_with<L>(counter(purpose, half), backend.key(plan));
  }
};

/// Calls `visit(lane)` for each lane whose bit is set.
template <class L, class Visit>
TALLYWALK_INLINE void for_each_lane(u64 lanes, Visit visit) {
  if constexpr (L::count == 1) {
    if (lanes != 0) {
      visit(0);
    }
  } else {
    for (; lanes != 0; lanes &= lanes - 1) {
      visit(lowest_lane(lanes));
    }
  }
}

template <class B>
TALLYWALK_SELDOM void fail_lanes(B& b, u64 lanes, ReactionError error) {
  for_each_lane<typename B::Lanes>(
      lanes, [&](int lane) TALLYWALK_ON_TARGET { b.backend.fail(b, lane, error); });
}

TALLYWALK_INLINE float never() {
  return bit_cast<float>(Lane<u32>(0x7fc00000U)).value;
}

/// The base-two logarithm of a number of lanes.
template <int Count>
inline constexpr int lane_bits = 1 + lane_bits<Count / 2>;
template <>
inline constexpr int lane_bits<1> = 0;
