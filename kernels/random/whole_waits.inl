// Exponential draws from one word, for steps that need an event at the end of every wait.
//
// The line of fine_draws.inl is cut short by `fine_tail` words. Each of those stands for a wait
// beyond the line's reach, which is that reach plus a new draw from a second block.

inline constexpr int fine_tail_bits = 14;
inline constexpr u32 fine_tail = 1U << (32 - fine_tail_bits);
inline constexpr u32 fine_span = 0U - fine_tail;
/// The words under this are refined: first those of the lower end, then the upper, then the tail.
inline constexpr u32 first_plain_word = 2 * fine_end + fine_tail;

template <class L>
struct FineDraw {
  /// The distance from the line's lower end, which is positive and at most `fine_span`.
  On<L, float> below;
  /// `plain_wait_offset`, plus `fine_tail_bits` for each time that the draw fell in the tail.
  On<L, float> wait_offset;
};

/// Returns the draw of a word from `first_plain_word` on.
template <class L>
TALLYWALK_INLINE FineDraw<L> plain_draw(const On<L, u32>& word) {
  return {convert<float>(word - (first_plain_word - fine_end)), plain_wait_offset};
}

/// Returns the draw of a word under `first_plain_word`, given a block of further random bits.
TALLYWALK_INLINE FineDraw<OneLane> refined_draw(u32 word, const Block<OneLane>& bits) {
  const Lane<double> fraction = fraction_from(bits);
  Lane<double> distance = fraction + static_cast<double>(word % fine_end);
  bool from_below = word < fine_end;
  float wait_offset = plain_wait_offset;
  if (word >= 2 * fine_end) {
    distance = fraction * (fine_span / 2.0);
    from_below = word % 2 == 0;
    wait_offset += fine_tail_bits;
    // Each leading group of zero bits is one more fall into the tail.
    for (u64 more = u64{bits.word[2].value} << 32 | bits.word[3].value | 1;
         more >> (64 - fine_tail_bits) == 0; more <<= fine_tail_bits) {
      wait_offset += fine_tail_bits;
    }
  }
  return {convert<float>(from_below ? distance : static_cast<double>(fine_span) - distance),
          wait_offset};
}

/// Returns a standard exponential variate divided by ln 2. `position` is the draw's `below`.
template <class L>
TALLYWALK_INLINE On<L, float> fine_wait(const FineDraw<L>& draw, const On<L, float>& position) {
  return wait_at(position, draw.wait_offset);
}
