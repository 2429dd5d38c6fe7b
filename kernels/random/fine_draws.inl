// Uniform and exponential draws that cost one 32-bit word, yet keep the relative accuracy of tiny
// chances.
//
// A word picks a point on a line of length 2^32. The point is given by its distances from both
// ends, so a float resolves whichever is small. One word in 131,072 lies within `fine_end` of an
// end, and takes a fraction of 64 bits from a second block.

inline constexpr u32 fine_end = 1U << 14;

template <class L>
struct FineUniform {
  /// The distances from the two ends. They are positive, and add up to 2^32.
  On<L, float> below;
  On<L, float> above;
};

/// Returns the uniform of a word from `2 * fine_end` on.
template <class L>
TALLYWALK_INLINE FineUniform<L> plain_uniform(const On<L, u32>& word) {
  return {convert<float>(word - fine_end), convert<float>(On<L, u32>(fine_end - 1) - word)};
}

/// Returns a uniform fraction of 1 from a block's first two words.
TALLYWALK_INLINE Lane<double> fraction_from(const Block<OneLane>& bits) {
  const u64 fraction_bits = u64{bits.word[0].value} << 32 | bits.word[1].value;
  return (convert<double>(Lane<u64>(fraction_bits)) + 0.5) * 0x1p-64;
}

/// Returns the uniform of a word under `2 * fine_end`, given a block of further random bits.
TALLYWALK_INLINE FineUniform<OneLane> refined_uniform(u32 word, const Block<OneLane>& bits) {
  const Lane<double> distance = fraction_from(bits) + static_cast<double>(word % fine_end);
  const Lane<float> near = convert<float>(distance);
  const Lane<float> far = convert<float>(0x1p32 - distance);
  return {word < fine_end ? near : far, word < fine_end ? far : near};
}

/// Returns the uniform of word k of a block, which is under `2 * fine_end`. Its further bits come
/// from the block whose counter differs by having 4 + k in the top three bits of its purpose.
TALLYWALK_RARE FineUniform<OneLane> refine_word(u32 word, u32 k, Block<OneLane> counter,
                                                StreamKey key) {
  counter.word[1] = counter.word[1] ^ (4 + k) << 29;
  return refined_uniform(word, philox<OneLane>(counter, key));
}

/// The four uniforms of one Philox block.
template <class L>
struct FineBlock {
  FineUniform<L> draw[4];

  TALLYWALK_INLINE const FineUniform<L>& operator[](int k) const { return draw[k]; }
};

/// Gives the same uniforms for a block that needs no refining, and makes each only when it is read.
/// That spares vectors of lanes the registers that a `FineBlock` takes.
template <class L>
struct PlainBlock {
  const Block<L>& block;

  TALLYWALK_INLINE FineUniform<L> operator[](int k) const {
    return plain_uniform<L>(block.word[k]);
  }
};

template <class L>
TALLYWALK_INLINE bool needs_refining(const Block<L>& block) {
  const auto& [a, b, c, d] = block.word;
  return any(lesser(lesser(a, b), lesser(c, d)) < 2 * fine_end);
}

/// Returns the first lane that `lanes` has a bit for.
TALLYWALK_INLINE int lowest_lane([[maybe_unused]] u64 lanes) {
#if defined(__CUDA_ARCH__)
  return 0;
#else
  return __builtin_ctzl(lanes);
#endif
}

/// Replaces the uniforms of the words that need more bits.
template <class L>
TALLYWALK_INLINE void refine_lanes(const Block<L>& counter, StreamKey key, const Block<L>& block,
                                   FineBlock<L>& fine) {
  if constexpr (is_same<L, OneLane>) {
    TALLYWALK_UNROLL
    for (u32 k = 0; k < 4; ++k) {
      if (block.word[k].value < 2 * fine_end) {
        fine.draw[k] = refine_word(block.word[k].value, k, counter, key);
      }
    }
  } else {
    u32 counters[4][L::count];
    u32 words[4][L::count];
    float distances[4][2][L::count];
    u64 picked[4];
    TALLYWALK_UNROLL
    for (int k = 0; k < 4; ++k) {
      store(counter.word[k], counters[k]);
      store(block.word[k], words[k]);
      store(fine.draw[k].below, distances[k][0]);
      store(fine.draw[k].above, distances[k][1]);
      picked[k] = bits_of(block.word[k] < 2 * fine_end);
    }
    for (u32 k = 0; k < 4; ++k) {
      for (; picked[k] != 0; picked[k] &= picked[k] - 1) {
        const int lane = lowest_lane(picked[k]);
        const Block<OneLane> own = {
            {counters[0][lane], counters[1][lane], counters[2][lane], counters[3][lane]}};
        const FineUniform<OneLane> draw = refine_word(words[k][lane], k, own, key);
        distances[k][0][lane] = draw.below.value;
        distances[k][1][lane] = draw.above.value;
      }
    }
    TALLYWALK_UNROLL
    for (int k = 0; k < 4; ++k) {
      fine.draw[k] = {L::load(distances[k][0]), L::load(distances[k][1])};
    }
  }
}

/// Returns the uniforms of the Philox block at `counter`. `key` is a `StreamKey` or `RoundKeys`.
template <class L, class Key>
TALLYWALK_INLINE FineBlock<L> fine_block(const Block<L>& counter, const Key& key) {
  const Block<L> block = philox_with<L>(counter, key);
  const PlainBlock<L> plain = {block};
  FineBlock<L> fine = {{plain[0], plain[1], plain[2], plain[3]}};
  if (needs_refining(block)) [[unlikely]] {
    refine_lanes<L>(counter, key, block, fine);
  }
  return fine;
}

/// Floats near 2^32 are too far apart to resolve a long wait. So a position from this one on, which
/// has a chance of 1/128, stands for the wait of this one with no event at its end. Waits have no
/// memory, so the next draw continues it exactly.
inline constexpr float longest_position = 0x1p32F - 0x1p25F;

/// Cancels the bias of the float that `wait_at` reads an exponent from.
inline constexpr float plain_wait_offset = 30 - 127;

/// Returns -log2(1 - position/2^32), which for a uniform position is a standard exponential variate
/// divided by ln 2. The position is a distance of a uniform, or one that has chosen an outcome and
/// been divided by that outcome's chance. Any excess of `offset` over its default is added. The
/// error is under 4e-7 plus the result's rounding, and under 4e-5 of a small result.
template <class Floats>
TALLYWALK_INLINE Floats wait_at(const Floats& position, const Floats& offset = plain_wait_offset) {
  // With v = position/2^32, 1 - v is 2^-k (1 - f/4) for an f from 0 to 2. Inverting the exponent
  // bits of 2^32 (v - 1) gives `scale` = 2^(k - 30). Then f comes from v itself, so that a small v
  // loses no digit.
  const auto rough = bit_cast<u32>(position - 0x1.fffffep31F);
  const Floats scale = bit_cast<float>((rough ^ 0x7F800000U) & 0x7F800000U);
  const Floats f = fma(position, scale, fma(scale, -0x1p32F, 4.0F));
  // This is the minimax polynomial for -log2(1 - f/4)/f among those whose error has a mean of 0.
  const Floats slope = polynomial(f, {0.36068511F, 0.044949878F, 0.00804809108F, 0.00041660425F,
                                      0.00123856647F, -0.000416879658F, 0.000115826296F});
  return fma(f, slope, fma(convert<float>(bit_cast<i32>(scale)), 0x1p-23F, offset));
}
