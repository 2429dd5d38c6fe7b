// Takes a batch of finite chains through a segment of steps.

struct Segment {
  /// This places the lanes at the segment's first step. Its `lead` is a whole number of blocks.
  StepIndex begin;
  int steps;
  /// One step of the batch takes up this many lanes, which is a power of two.
  int width;
  /// A Philox block serves 2^block_bits steps.
  int block_bits;
  /// Draw k of the segment's b-th block of lane c is at k * draw_stride + b * width + c.
  u32* draws;
  /// These are the states at the beginning, then after each step.
  u32* states;
  /// This is set if the steps are to count their own visits, which they do while they wait for
  /// look-ups.
  StateCounter* visits;

  u64 first_block() const { return begin.step >> block_bits; }
  int blocks() const {
    return static_cast<int>(((begin.step + steps - 1) >> block_bits) - first_block()) + 1;
  }
};

template <int DrawBits>
HWY_NOINLINE void fill_draws(const StreamKey key, const Segment segment) {
  // More vectors than two would not fit the registers.
  using L = CpuLanes<2>;
  const StepIndex begin = segment.begin;
  const u32 lane_mask = segment.width - 1;
  const int width_bits = std::countr_zero<u32>(segment.width);
  const u32 lead_blocks = begin.lead >> segment.block_bits;
  const u64 first_block = segment.first_block();
  const int size = segment.blocks() * segment.width;
  for (int at = 0; at < size; at += L::count) {
    const On<L, u32> index = L::iota() + at;
    const On<L, u32> lane = index & lane_mask;
    const On<L, u32> ahead = (index >> width_bits) + (lane >> begin.chain_bits) * lead_blocks;
    const Block<L> block =
        philox<L>({{ahead + static_cast<u32>(first_block), static_cast<u32>(first_block >> 32),
                    (lane & ((1U << begin.chain_bits) - 1)) + static_cast<u32>(begin.chain),
                    static_cast<u32>(begin.chain >> 32)}},
                  key);
    TALLYWALK_UNROLL
    for (int k = 0; k < 128 / DrawBits; ++k) {
      store(chain_draw(block, DrawBits, k), segment.draws + k * draw_stride + at);
    }
  }
}

/// The batch is `Groups` sets of lanes side by side. The plan is a copy, so that the compiler knows
/// that no store changes it.
template <ChainStep Step, class L, int Groups>
HWY_NOINLINE void take_steps(const ChainPlan plan, const Segment segment) {
  constexpr int width = Groups * L::count;
  constexpr int last_draw = (draws_per_step(Step) - 1) * draw_stride;
  (plan.draw_bits == 16 ? fill_draws<16> : fill_draws<32>)(plan.key, segment);
  typename ChainsFor<L, Step>::Type chains[Groups];
  TALLYWALK_UNROLL
  for (int group = 0; group < Groups; ++group) {
    chains[group] = {plan, L::load(segment.states + group * L::count)};
  }
  const int in_block = (1 << segment.block_bits) - 1;
  const int skipped = static_cast<int>(segment.begin.step & in_block);
  const bool counts = segment.visits != nullptr;
  // Only proposals can scatter the chains over more counts than the second cache holds.
  const bool prefetches = counts && Step == ChainStep::propose && plan.proposal.choices > 1 << 17;
  const auto visits = counts ? segment.visits->copies() : StateCounter::Copies{};
  for (int t = 0; t < segment.steps; ++t) {
    const u32* const from = segment.draws + ((t + skipped) >> segment.block_bits) * width +
                            ((t + skipped) & in_block) * draws_per_step(Step) * draw_stride;
    TALLYWALK_UNROLL
    for (int group = 0; group < Groups; ++group) {
      const int lane = group * L::count;
      const On<L, u32> draws[] = {L::load(from + lane), L::load(from + last_draw + lane)};
      StepIndex at = segment.begin;
      at.chain += lane;
      at.step += t;
      chains[group].step(plan, draws, at);
      store(chains[group].state, segment.states + (t + 1) * width + lane);
    }
    if (prefetches) {
      visits.prefetch<width>(segment.states + (t + 1) * width);
    }
    if (counts && t > 0) {
      visits.add<width>(segment.states + t * width);
    }
  }
  if (counts) {
    visits.add<width>(segment.states + segment.steps * width);
  }
}

using Stepper = void (*)(ChainPlan, Segment);

/// A few chains step faster in plain registers, where each operation has the least latency.
template <ChainStep Step>
Stepper stepper_for(int width) {
  if (width > 8 || ChainRow::count == 1) {
    return width == ChainRow::count      ? take_steps<Step, ChainRow, 1>
           : width == CpuLanes<2>::count ? take_steps<Step, CpuLanes<2>, 1>
                                         : take_steps<Step, CpuLanes<1>, 1>;
  }
  constexpr std::array<Stepper, 4> narrow = {
      take_steps<Step, OneLane, 1>, take_steps<Step, OneLane, 2>, take_steps<Step, OneLane, 4>,
      take_steps<Step, OneLane, 8>};
  return narrow[std::countr_zero<u32>(width)];
}
