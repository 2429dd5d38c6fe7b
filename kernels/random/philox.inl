// Philox4x32-10 (Salmon and others 2011), the generator of cuRAND's curandStatePhilox4_32_10_t.

/// Four 32-bit words a lane: a counter, or the random block that it gives.
template <class L>
struct Block {
  On<L, u32> word[4];
};

template <class L>
TALLYWALK_INLINE Block<L> philox(const Block<L>& counter, StreamKey key) {
  u32 key_low = static_cast<u32>(key.value);
  u32 key_high = static_cast<u32>(key.value >> 32);
#if defined(TALLYWALK_CURAND) && defined(__CUDA_ARCH__)
  const auto& [c0, c1, c2, c3] = counter.word;
  const uint4 block =
      curand_Philox4x32_10({c0.value, c1.value, c2.value, c3.value}, {key_low, key_high});
  return {{block.x, block.y, block.z, block.w}};
#else
  On<L, u64> a = spread(counter.word[0]);
  On<L, u64> b = spread(counter.word[1]);
  On<L, u64> c = spread(counter.word[2]);
  On<L, u64> d = spread(counter.word[3]);
  TALLYWALK_UNROLL
  for (int round = 0; round < 10; ++round) {
    const On<L, u64> from_a = multiply_spread(a, 0xD2511F53);
    const On<L, u64> from_c = multiply_spread(c, 0xCD9E8D57);
    a = (from_c >> 32) ^ b ^ u64{key_low};
    b = from_c;
    c = (from_a >> 32) ^ d ^ u64{key_high};
    d = from_a;
    key_low += 0x9E3779B9;
    key_high += 0xBB67AE85;
  }
  return {{unspread(a), unspread(b), unspread(c), unspread(d)}};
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
