// Philox4x32-10 (Salmon and others 2011), the generator of cuRAND's curandStatePhilox4_32_10_t.

/// Four 32-bit words a lane: a counter, or the random block that it gives.
template <class L>
struct Block {
  On<L, u32> word[4];
};

inline constexpr int philox_rounds = 10;

struct RoundKey {
  u32 low;
  u32 high;
};

TALLYWALK_INLINE RoundKey round_key(StreamKey key, u32 round) {
  return {static_cast<u32>(key.value) + round * 0x9E3779B9,
          static_cast<u32>(key.value >> 32) + round * 0xBB67AE85};
}

/// The keys of all rounds. A kernel that is given them saves 18 additions a block.
struct alignas(16) RoundKeys {
  RoundKey of[philox_rounds];

  TALLYWALK_INLINE RoundKeys(StreamKey key = {}) {
    for (u32 round = 0; round < philox_rounds; ++round) {
      of[round] = round_key(key, round);
    }
  }
  TALLYWALK_INLINE operator StreamKey() const { return {u64{of[0].high} << 32 | of[0].low}; }
};

TALLYWALK_INLINE RoundKey round_key(const RoundKeys& keys, u32 round) {
  return keys.of[round];
}

template <class L, class Key>
TALLYWALK_INLINE Block<L> philox_with(const Block<L>& counter, const Key& key) {
#if defined(__CUDA_ARCH__)
  // From the 64-bit form below, ptxas makes two idle instructions for each product.
  u32 a = counter.word[0].value;
  u32 b = counter.word[1].value;
  u32 c = counter.word[2].value;
  u32 d = counter.word[3].value;
  TALLYWALK_UNROLL
  for (u32 round = 0; round < philox_rounds; ++round) {
    const RoundKey own = round_key(key, round);
    const u32 from_a = __umulhi(a, 0xD2511F53) ^ d ^ own.high;
    d = a * 0xD2511F53;
    a = __umulhi(c, 0xCD9E8D57) ^ b ^ own.low;
    b = c * 0xCD9E8D57;
    c = from_a;
  }
  return {{a, b, c, d}};
#else
  On<L, u64> a = spread(counter.word[0]);
  On<L, u64> b = spread(counter.word[1]);
  On<L, u64> c = spread(counter.word[2]);
  On<L, u64> d = spread(counter.word[3]);
  TALLYWALK_UNROLL
  for (u32 round = 0; round < philox_rounds; ++round) {
    const RoundKey own = round_key(key, round);
    const On<L, u64> from_a = multiply_spread(a, 0xD2511F53);
    const On<L, u64> from_c = multiply_spread(c, 0xCD9E8D57);
    a = (from_c >> 32) ^ b ^ u64{own.low};
    b = from_c;
    c = (from_a >> 32) ^ d ^ u64{own.high};
    d = from_a;
  }
  return {{unspread(a), unspread(b), unspread(c), unspread(d)}};
#endif
}

template <class L>
TALLYWALK_INLINE Block<L> philox(const Block<L>& counter, StreamKey key) {
#if defined(TALLYWALK_CURAND) && defined(__CUDA_ARCH__)
  const auto& [c0, c1, c2, c3] = counter.word;
  const auto [low, high] = round_key(key, 0);
  const uint4 block = curand_Philox4x32_10({c0.value, c1.value, c2.value, c3.value}, {low, high});
  return {{block.x, block.y, block.z, block.w}};
#else
  return philox_with<L>(counter, key);
#endif
}

/// Key number `index` of a purpose. It is Philox output, so it is no other study's seed.
TALLYWALK_INLINE StreamKey derived_key(u64 seed, Purpose purpose, u64 index) {
  const Block<OneLane> block = philox<OneLane>(
      {{0U, first_block_high(purpose), static_cast<u32>(index), static_cast<u32>(index >> 32)}},
      {seed});
  return {u64{block.word[1].value} << 32 | block.word[0].value};
}

/// The key of a study's streams.
TALLYWALK_INLINE StreamKey stream_key(u64 seed, SweepPoint point) {
  return point.index == SweepPoint::none ? StreamKey{seed}
                                         : derived_key(seed, Purpose::sweep_point, point.index);
}
