// One step of a finite chain.

/// A `StepIndex` says which chain the first lane holds, and the step that it is about to take. The
/// lanes hold 2^`chain_bits` consecutive chains, and then the same chains `lead` steps later, and
/// so on.
struct StepIndex {
  u64 chain;
  u64 step;
  int chain_bits = 16;
  u32 lead = 0;

  TALLYWALK_INLINE StepIndex of_lane(u32 lane) const {
    return {chain + (lane & ((1U << chain_bits) - 1)), step + u64{lane >> chain_bits} * lead};
  }
};

/// Returns draw `k` of a block: a word, or the low and then the high half of one.
template <class L>
TALLYWALK_INLINE On<L, u32> chain_draw(const Block<L>& block, int draw_bits, int k) {
  if (draw_bits == 32) {
    return block.word[k];
  }
  return k % 2 == 0 ? block.word[k / 2] & 0xFFFFU : block.word[k / 2] >> 16;
}

/// Draws a slot from a row's residuals, with the block that the step has for this purpose.
TALLYWALK_RARE u32 draw_residual(const u64* residual_cdf, u32 slots, StreamKey key, u64 chain,
                                 u64 step) {
  const u32 block_high = first_block_high(Purpose::refinement) | static_cast<u32>(step >> 32);
  const Block<OneLane> block =
      philox<OneLane>({{static_cast<u32>(step), block_high, static_cast<u32>(chain),
                        static_cast<u32>(chain >> 32)}},
                      key);
  const u64 draw = (u64{block.word[1].value} << 32 | block.word[0].value) >> 1;
  u32 slot = 0;
  for (u32 half = slots / 2; half > 0; half /= 2) {
    slot += draw >= residual_cdf[slot + half - 1] ? half : 0;
  }
  return slot;
}

/// These chains draw their steps from a table of p_ij.
template <class L, ChainStep Layout>
class TableChains {
 public:
  using Words = On<L, u32>;

  TableChains() = default;
  TALLYWALK_INLINE TableChains(const ChainPlan& /*plan*/, const Words& start) : state(start) {}

  /// Returns whether a draw this low can go to the residuals. If none can, `step<false>` need not
  /// look.
  static TALLYWALK_INLINE bool may_refine(const ChainPlan& plan, u32 draw) {
    return draw < 1U << plan.table.slot_bits;
  }

  template <bool MayRefine = true>
  TALLYWALK_INLINE void step(const ChainPlan& plan, const Words* draws, StepIndex at) {
    const AliasRows& table = plan.table;
    constexpr int stride = Layout == ChainStep::sparse ? 1 : 0;
    Words slots = 1U << table.slot_bits;
    Words first = state << table.slot_bits;
    if constexpr (Layout == ChainStep::sparse) {
      const Words row = gather(table.rows, bit_cast<i32>(state));
      slots = row & -row;
      first = row - slots;
    }
    const Words draw = draws[0];
    const Words low_bits = slots - 1U;
    const auto index = bit_cast<i32>(first | (draw & low_bits) << stride);
    Words slot = lesser(draw, look_up_padded(table.cells, table.cell_count, index)) & low_bits;
    if (MayRefine && any(draw < slots)) [[unlikely]] {
      slot = refine(plan, slot, bits_of(draw < slots), first >> stride, slots, at);
    }
    if constexpr (Layout == ChainStep::dense) {
      state = slot;
    } else if constexpr (Layout == ChainStep::band) {
      state = state + slot - table.reach_back;
    } else {
      state = gather(table.cells + 1, bit_cast<i32>(first | slot << 1));
    }
  }

  Words state;

 private:
  /// Draws again the slots of the lanes that `picked` has a bit for.
  static TALLYWALK_INLINE Words refine(const ChainPlan& plan, const Words& slot, u64 picked,
                                       const Words& first, const Words& slots, StepIndex at) {
    u32 fields[3][L::count];
    store(slot, fields[0]);
    store(first, fields[1]);
    store(slots, fields[2]);
    for (; picked != 0; picked &= picked - 1) {
      int lane = 0;
      if constexpr (L::count > 1) {
        lane = __builtin_ctzl(picked);
      }
      const StepIndex own = at.of_lane(lane);
      fields[0][lane] = draw_residual(plan.table.residual_cdf + fields[1][lane], fields[2][lane],
                                      plan.key, own.chain, own.step);
    }
    return L::load(fields[0]);
  }
};

/// These Metropolis chains have a symmetric built-in proposal, and need no matrix.
template <class L>
class ProposingChains {
 public:
  using Words = On<L, u32>;

  ProposingChains() = default;
  TALLYWALK_INLINE ProposingChains(const ChainPlan& plan, const Words& start) : state(start) {
    gather_pair(plan.proposal.weights, bit_cast<i32>(state), mantissa_, exponent_);
  }

  static TALLYWALK_INLINE bool may_refine(const ChainPlan& /*plan*/, u32 /*draw*/) { return false; }

  /// Two draws make a 64-bit fraction. Times the number of choices, its whole part is the choice
  /// and the rest is u. The move is accepted if u pi_i <= pi_j.
  template <bool MayRefine = true>
  TALLYWALK_INLINE void step(const ChainPlan& plan, const Words* draws, StepIndex /*at*/) {
    const ProposalRule& rule = plan.proposal;
    const On<L, u64> product = multiply_spread(spread(draws[0]), rule.choices) +
                               (multiply_spread(spread(draws[1]), rule.choices) >> 32);
    const Words choice = unspread(product >> 32);
    const Words index = (state & rule.relative) + choice - rule.reach_back;
    const Words proposed =
        lesser(select(choice < rule.skip_from, index, index + 1U), Words(plan.states));
    On<L, float> mantissa;
    On<L, float> exponent;
    gather_pair(rule.weights, bit_cast<i32>(proposed), mantissa, exponent);

    const auto u = fma(convert<float>(bit_cast<i32>(unspread(product) >> 1)), 0x1p-31F, 0x1p-32F);
    // The exponents' difference is clamped to where it still matters, and added to that of u pi_i.
    const On<L, i32> exponent_gap = bit_cast<i32>(exponent_) - bit_cast<i32>(exponent);
    const On<L, i32> clamped = lesser(select(exponent_gap < -2, -2, exponent_gap), On<L, i32>(40));
    const auto accepted =
        bit_cast<float>(bit_cast<u32>(u * mantissa_) + (bit_cast<u32>(clamped) << 23)) <= mantissa;
    state = select(accepted, proposed, state);
    mantissa_ = select(accepted, mantissa, mantissa_);
    exponent_ = select(accepted, exponent, exponent_);
  }

  Words state;

 private:
  On<L, float> mantissa_;
  On<L, float> exponent_;
};

template <class L, ChainStep Step>
struct ChainsFor {
  using Type = TableChains<L, Step>;
};

template <class L>
struct ChainsFor<L, ChainStep::propose> {
  using Type = ProposingChains<L>;
};

/// Returns the chains' states at step 0.
template <class L>
TALLYWALK_INLINE On<L, u32> start_chains(const ChainPlan& plan, const On<L, u32>& number_low,
                                         u32 number_high) {
  if (plan.start.size == 1) {
    return static_cast<u32>(plan.start_states[0]);
  }
  return bit_cast<u32>(
      look_up_padded(plan.start_states, plan.start.size,
                     draw_start<L>(plan.start, plan.key, number_low, number_high)));
}
