// The parameters that the steps of a finite chain read. States are numbered from 0.
#pragma once

#include "../../lanes/one_lane.hpp"
#include "../../random/stream.hpp"

namespace tallywalk::kernels {

/// The first three draw from a table of p_ij, and differ in which state a slot of a row stands for.
enum class ChainStep {
  /// Slot j is state j.
  dense,
  /// Slot j of row i is state i + j - `reach_back`.
  band,
  /// Rows differ in length, and each cell is followed by its slot's state.
  sparse,
  /// Proposes, then accepts or rejects.
  propose,
};

/// Each row is an alias table with a power of two of slots.
///
/// The low bits of a draw pick a slot, whose cell holds a cut above the bits of its alias. So the
/// low bits of the lesser of draw and cell are the outcome. That gives each outcome its probability
/// rounded down to whole draws. The few draws whose high bits are all 0 make up for the rounding:
/// they search the row's `residual_cdf` with 63 fresh bits.
struct AliasRows {
  const u32* cells = nullptr;
  i32 cell_count = 0;
  /// For each slot, this is the distribution function of what the rounding left over, times 2^63.
  const u64* residual_cdf = nullptr;
  /// Dense and band rows have 2^slot_bits slots, and sparse rows at most so many.
  i32 slot_bits = 0;
  u32 reach_back = 0;
  /// For a sparse row, this is the index of its first cell plus its number of slots, which is the
  /// lowest bit set.
  const u32* rows = nullptr;
};

/// From state i, choice k of `choices` proposes (i & relative) + k - reach_back, plus 1 from choice
/// `skip_from` on.
struct ProposalRule {
  u32 choices = 0;
  u32 relative = 0;
  u32 reach_back = 0;
  u32 skip_from = 0;
  /// For each state, this is the target as a mantissa from 1 to 2 (or 0) and the bits of an integer
  /// exponent. One more entry, of 0, stands for everything past the ends.
  const FloatPair* weights = nullptr;
};

struct ChainPlan {
  StreamKey key;
  u32 states = 0;
  u64 warmup = 0;
  u64 steps = 0;
  /// The chains in each state are counted after these increasing numbers of steps. Only the host
  /// reads this list.
  const u64* times = nullptr;
  u32 time_count = 0;
  StartCuts start;
  const i32* start_states = nullptr;

  ChainStep step = ChainStep::dense;
  /// A draw has 16 or 32 bits. Step t reads draw t of its chain's stream, or draws 2t and 2t + 1 to
  /// propose.
  i32 draw_bits = 32;
  AliasRows table;
  ProposalRule proposal;

  /// This says whether to count the steps that change the state.
  bool counts_moves = false;
  /// A state's score is its theta as a whole number, and one more entry holds 0. This is null where
  /// the state's index serves as its score.
  const u64* scores = nullptr;
  /// Shifts a chain's total score to under 2^40, so that the squares of all chains fit 128 bits.
  i32 score_shift = 0;
};

TALLYWALK_INLINE constexpr int draws_per_step(ChainStep step) {
  return step == ChainStep::propose ? 2 : 1;
}

}  // namespace tallywalk::kernels
