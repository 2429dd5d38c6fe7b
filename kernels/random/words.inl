// Standard variates from random words, without rejection.

/// Uniform on the odd multiples of 2^-53 between 0 and 1. Leaves the low 12 bits of `low` unused.
template <class Words>
TALLYWALK_INLINE auto uniform_from(const Words& high, const Words& low) {
  const auto bits = convert<u64>(high) << 20 | convert<u64>(low >> 12);
  return bit_cast<double>(bits | u64{1023} << 52) - (1 - 0x1p-53);
}

/// Returns the distance of the uniform of a block's first two words from the nearer of 0 and 1, if
/// that is under 2^-32. The third word extends it to 96 bits.
template <class L>
TALLYWALK_INLINE On<L, double> distance_from_end(const Block<L>& block) {
  const On<L, double> high = whole_number(convert<u64>(block.word[1] ^ block.word[0]));
  const On<L, double> low = whole_number(convert<u64>(block.word[2] ^ block.word[0]));
  return ((low + 0.5) * 0x1p-32 + high) * 0x1p-64;
}

/// A standard normal in double from three words (Box and Muller 1958). The radius has 52 bits and
/// reaches 8.57; the angle has 44.
template <class Words>
TALLYWALK_FUNCTION auto normal_from(const Words& first, const Words& second, const Words& third) {
  const auto radius = sqrt(log_of_normal(uniform_from(first, second)) * -2.0);
  return radius * sin_of_quadrants(uniform_from(third, second << 20 | 1U << 19) * 4.0);
}

/// -log(U) in float32, for U uniform on the odd multiples of 2^-32: from 0 to 22.2. Rounding U
/// moves any probability by at most 2^-24 of its size plus 2^-32; the logarithm is within 2^-22.
template <class Words>
TALLYWALK_INLINE auto quick_exponential(const Words& word) {
  using Floats = On<typename Words::Lanes, float>;
  constexpr u32 two_thirds = 0x3f2aaaab;
  const Words shifted = bit_cast<u32>(convert<float>(word | 1U)) - (two_thirds + (32U << 23));
  const Floats f = bit_cast<float>((shifted & 0x7fffffU) + two_thirds) - 1.0F;
  const Floats exponent = convert<float>(bit_cast<i32>(shifted) >> 23);
  const Floats slope =
      polynomial(f, {-1.0F, 0.499999334F, -0.333332726F, 0.250079317F, -0.20007234F, 0.164145204F,
                     -0.140558127F, 0.153942718F, -0.137483091F});
  return fma(f, slope, exponent * -0.693147181F);
}

/// The root of 0, or of a float from 2^-100 to 2^100. On a GPU these are the operations of the
/// compiler's own exact root, without its branch for other numbers.
template <class Floats>
TALLYWALK_INLINE Floats sqrt_of_moderate(const Floats& x) {
#if defined(__CUDA_ARCH__)
  float inverse;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(fmaxf(x.value, 0x1p-100F)));
  const Floats root = x * inverse;
  return fma(fma(-root, root, x), Floats(inverse) * 0.5F, root);
#else
  return sqrt(x);
#endif
}

template <class L>
struct NormalPair {
  On<L, float> first;
  On<L, float> second;
};

/// Two independent standard normals in float32, by Box and Muller's method on a half circle with a
/// random sign. The law is exactly symmetric, and ends at a radius of 6.66 (a mass of 2^-32).
template <class Words>
TALLYWALK_INLINE NormalPair<typename Words::Lanes> quick_normal_pair(const Words& radius_word,
                                                                     const Words& angle_word) {
  const auto radius = sqrt_of_moderate(quick_exponential(radius_word));
  const auto h = convert<float>(bit_cast<i32>(angle_word | 1U)) * 0x1p-31F;
  const auto z = h * h;
  // sqrt(2) times the sine and cosine of h pi/2.
  const auto sine =
      h * polynomial(z, {2.22144146F, -0.91353071F, 0.112698563F, -0.00661023761F, 0.00021449618F});
  const auto cosine =
      polynomial(z, {1.4142135F, -1.74471273F, 0.358716224F, -0.0294305128F, 0.0012135854F});
  return {radius * sine, radius * bit_cast<float>(bit_cast<u32>(cosine) ^ angle_word << 31)};
}
