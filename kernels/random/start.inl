// Draws the initial state of a trajectory from a table of cumulative probabilities.

/// Returns the entry of `law` that the trajectories with these numbers start at.
template <class L>
TALLYWALK_INLINE On<L, i32> draw_start(StartCuts law, StreamKey key, On<L, u32> number_low,
                                       u32 number_high) {
  const Block<L> counter = {{0U, first_block_high(Purpose::start), number_low, number_high}};
  const Block<L> block = philox<L>(counter, key);
  const On<L, u64> bits = convert<u64>(block.word[0]) << 32 | convert<u64>(block.word[1]);
  On<L, i32> entry = 0;
  for (i32 candidates = law.size; candidates > 1; candidates -= candidates / 2) {
    const On<L, i32> middle = entry + candidates / 2;
    entry = select(mask_for<i32>(bits < gather(law.cuts, middle - 1)), entry, middle);
  }
  return entry;
}

/// The initial population of those trajectories, given the population of each entry of `law`.
template <class L>
TALLYWALK_INLINE On<L, double> draw_start_state(StartCuts law, const double* states, StreamKey key,
                                                On<L, u32> number_low, u32 number_high) {
  return law.size > 1 ? gather(states, draw_start<L>(law, key, number_low, number_high))
                      : states[0];
}
