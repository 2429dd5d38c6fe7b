// Uniform and exponential draws that cost one 32-bit word, yet keep the relative accuracy of tiny
// chances.
//
// A word picks a point on a line of length `fine_span`. The point is given by its distances from
// both ends, so a float resolves whichever is small. Two kinds of word take more bits from a second
// block. One within `fine_end` of an end gets a fraction of 64 bits. One of the `fine_tail` words
// that the line leaves over stands for a wait beyond the line's reach; waits have no memory, so it
// is that reach plus a new draw. One word in 14,600 is of either kind.

inline constexpr int fine_tail_bits = 14;
inline constexpr u32 fine_tail = 1U << (32 - fine_tail_bits);
inline constexpr u32 fine_span = 0U - fine_tail;
inline constexpr u32 fine_end = 1U << 14;
/// The words under this are refined: first those of the lower end, then the upper, then the tail.
inline constexpr u32 first_plain_word = 2 * fine_end + fine_tail;
/// `FineDraw::wait_offset` for a wait without a tail. It cancels the sign and the bias of the
/// float that `fine_wait` reads an exponent from.
inline constexpr float plain_wait_offset = 256 + 30 - 127;

template <class L>
struct FineDraw {
  /// The distances from the two ends. They are positive, and add up to `fine_span`.
  On<L, float> below;
  On<L, float> above;
  /// `plain_wait_offset`, plus `fine_tail_bits` for each time that the draw fell in the tail.
  On<L, float> wait_offset;
};

/// Returns the draw of a word from `first_plain_word` on.
template <class L>
TALLYWALK_INLINE FineDraw<L> plain_draw(const On<L, u32>& word) {
  return {convert<float>(word - (first_plain_word - fine_end)),
          convert<float>(On<L, u32>(fine_end - 1) - word), plain_wait_offset};
}

/// Returns the draw of a word under `first_plain_word`, given a block of further random bits.
TALLYWALK_INLINE FineDraw<OneLane> refined_draw(u32 word, const Block<OneLane>& bits) {
  const u64 fraction_bits = u64{bits.word[0].value} << 32 | bits.word[1].value;
  const Lane<double> fraction = (convert<double>(Lane<u64>(fraction_bits)) + 0.5) * 0x1p-64;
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
  const Lane<float> near = convert<float>(distance);
  const Lane<float> far = convert<float>(static_cast<double>(fine_span) - distance);
  return {from_below ? near : far, from_below ? far : near, wait_offset};
}

/// The four draws of one Philox block.
template <class L>
struct FineBlock {
  FineDraw<L> draw[4];

  TALLYWALK_INLINE const FineDraw<L>& operator[](int k) const { return draw[k]; }
};

/// Gives the same draws for a block that needs no refining, and makes each only when it is read.
/// That spares vectors of lanes the registers that a `FineBlock` takes.
template <class L>
struct PlainBlock {
  const Block<L>& block;

  TALLYWALK_INLINE FineDraw<L> operator[](int k) const { return plain_draw<L>(block.word[k]); }
};

template <class L>
TALLYWALK_INLINE bool needs_refining(const Block<L>& block) {
  const auto& [a, b, c, d] = block.word;
  return any(lesser(lesser(a, b), lesser(c, d)) < first_plain_word);
}

/// Returns the first lane that `lanes` has a bit for.
TALLYWALK_INLINE int lowest_lane([[maybe_unused]] u64 lanes) {
#if defined(__CUDA_ARCH__)
  return 0;
#else
  return __builtin_ctzl(lanes);
#endif
}

/// Replaces the draws of the words that need more bits. Word k takes them from the block whose
/// counter differs from `counter` by having 4 + k in the top three bits of its purpose.
template <class L>
TALLYWALK_INLINE void refine_lanes(const Block<L>& counter, StreamKey key, const Block<L>& block,
                                   FineBlock<L>& fine) {
  u32 counters[4][L::count];
  u32 words[4][L::count];
  float fields[4][3][L::count];
  u64 picked[4];
  TALLYWALK_UNROLL
  for (int k = 0; k < 4; ++k) {
    store(counter.word[k], counters[k]);
    store(block.word[k], words[k]);
    store(fine.draw[k].below, fields[k][0]);
    store(fine.draw[k].above, fields[k][1]);
    store(fine.draw[k].wait_offset, fields[k][2]);
    picked[k] = bits_of(block.word[k] < first_plain_word);
  }
  for (u32 k = 0; k < 4; ++k) {
    for (; picked[k] != 0; picked[k] &= picked[k] - 1) {
      const int lane = lowest_lane(picked[k]);
      const Block<OneLane> own = {{counters[0][lane], counters[1][lane] ^ (4 + k) << 29,
                                   counters[2][lane], counters[3][lane]}};
      const FineDraw<OneLane> draw = refined_draw(words[k][lane], philox<OneLane>(own, key));
      fields[k][0][lane] = draw.below.value;
      fields[k][1][lane] = draw.above.value;
      fields[k][2][lane] = draw.wait_offset.value;
    }
  }
  TALLYWALK_UNROLL
  for (int k = 0; k < 4; ++k) {
    fine.draw[k] = {L::load(fields[k][0]), L::load(fields[k][1]), L::load(fields[k][2])};
  }
}

/// Returns the draws of the Philox block at `counter`.
template <class L>
TALLYWALK_INLINE FineBlock<L> fine_block(const Block<L>& counter, StreamKey key) {
  const Block<L> block = philox<L>(counter, key);
  const PlainBlock<L> plain = {block};
  FineBlock<L> fine = {{plain[0], plain[1], plain[2], plain[3]}};
  if (needs_refining(block)) [[unlikely]] {
    refine_lanes<L>(counter, key, block, fine);
  }
  return fine;
}

/// Returns a standard exponential variate divided by ln 2: -log2(1 - position/2^32), plus the
/// draw's tail. `position` is uniform up to `fine_span`. It is either of the draw's distances, or
/// one that has chosen an outcome and been divided by that outcome's chance. The error is under
/// 4e-7 plus the result's rounding, and under 4e-5 of a small result.
template <class L>
TALLYWALK_INLINE On<L, float> fine_wait(const FineDraw<L>& draw, const On<L, float>& position) {
  // With v = position/2^32, 1 - v is 2^-k (1 + f/4) for an f from -2 to 0. Inverting the exponent
  // bits of 2^32 (v - 1) gives `scale` = -2^(k - 30). Then f comes from v itself, so that a small v
  // loses no digit.
  const On<L, u32> rough = bit_cast<u32>(position - 0x1.fffffep31F);
  const On<L, float> scale = bit_cast<float>((rough & 0xFF800000U) ^ 0x7F800000U);
  const On<L, float> f = fma(position, scale, fma(scale, -0x1p32F, -4.0F));
  // This is the minimax polynomial for -log2(1 + f/4)/f among those whose error has a mean of 0.
  // Its even and odd terms are summed apart, which shortens the chain of dependent operations.
  const On<L, float> square = f * f;
  const On<L, float> even =
      polynomial(square, {-0.36068511F, -0.00804809108F, -0.00123856647F, -0.000115826296F});
  const On<L, float> odd = polynomial(square, {0.044949878F, 0.00041660425F, -0.000416879658F});
  const On<L, float> slope = fma(odd, f, even);
  return fma(f, slope, fma(convert<float>(bit_cast<i32>(scale)), 0x1p-23F, draw.wait_offset));
}
