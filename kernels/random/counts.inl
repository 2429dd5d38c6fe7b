// Poisson and binomial draws, as doubles. Invalid parameters give NaN and take nothing from the
// stream. A draw past 2^53 is rounded to the nearest double.

/// Smaller means are drawn by inversion, and the others by rejection.
inline constexpr double inversion_limit = 48;

/// A law on 0, 1, ... with P(k + 1) = P(k) (trials - k step) odds / (k + 1).
template <class V>
struct CountRecurrence {
  V at_zero;
  V trials;
  double step;
  V odds;
};

/// Inversion gives no count above this.
inline constexpr double last_inverted_count = 160;

/// Returns the least k for which P(count > k) is at most `distance`. Each tail is summed from its
/// far end, so it keeps its digits where the distribution function rounds to 1.
template <DoubleLanes V>
TALLYWALK_FUNCTION V invert_upper_tail(const CountRecurrence<V>& law, const V& distance) {
  V drawn = 0.0;
  V chance = law.at_zero;
  for (int k = 0; k < last_inverted_count; ++k) {
    V tail_over_chance = 0.0;
    V ratio = 0.0;
    for (int j = last_inverted_count; j >= k; --j) {
      ratio = (law.trials - j * law.step) * law.odds / (j + 1.0);
      tail_over_chance = fma(ratio, tail_over_chance, ratio);
    }
    drawn = select(distance < chance * tail_over_chance, V(k + 1.0), drawn);
    chance = chance * ratio;
  }
  return drawn;
}

/// Walks up the law until its mass passes a uniform. Both are scaled by k!, which saves dividing.
/// A uniform within 2^-32 of 0 or 1 takes more bits, so that rare counts keep their chances.
template <DoubleLanes V>
TALLYWALK_FUNCTION V invert_count(StreamOf<V>& stream, const CountRecurrence<V>& law,
                                  MaskOf<V> pending) {
  const auto block = stream.next(pending);
  V uniform = uniform_from(block.word[0], block.word[1]);
  V drawn = 0.0;
  if (any(block.word[0] + 1U < 2U)) [[unlikely]] {
    const auto at_top = pending & (uniform > 1 - 0x1p-32);
    const V distance = distance_from_end(block);
    uniform = select(uniform < 0x1p-32, distance, uniform);
    drawn = select(at_top, invert_upper_tail(law, distance), drawn);
    pending = pending & !at_top;
  }
  V left = select(pending, uniform, V(-1.0)) - law.at_zero;
  V term = law.at_zero;
  auto walking = pending & (left > 0.0);
  for (double k = 0; k < last_inverted_count && any(walking);) {
    TALLYWALK_UNROLL
    for (int repeat = 0; repeat < 4; ++repeat) {
      term = term * ((law.trials - k * law.step) * law.odds);
      k += 1;
      drawn = select(walking, V(k), drawn);
      left = fma(left, V(k), -term);
      walking = walking & (left > 0.0);
    }
  }
  return drawn;
}

/// Hörmann's (1993) hat for a binomial with p <= 1/2, and at p = 0 for a Poisson. A uniform u
/// between -1/2 and 1/2 proposes the count floor(mean + 1/2 + offset(u)), whose probability times
/// the derivative of the offset is at most `ceiling`.
template <class V>
struct CountHat {
  V a;
  V b;
  V ceiling;

  TALLYWALK_INLINE CountHat(const V& mean, const V& p) {
    b = fma(sqrt(mean * (V(1.0) - p)), V(2.53), V(1.15));
    a = fma(b, V(0.0248), fma(p, V(0.01), V(-0.0873)));
    ceiling = V(2.1) / b + 1.13;
  }
  /// `pole` is 1/(1/2 - |u|).
  TALLYWALK_INLINE V offset(const V& u, const V& pole) const { return fma(a + a, pole, b) * u; }
  TALLYWALK_INLINE V derivative(const V& pole) const { return fma(a * pole, pole, b); }
};

/// A binomial law, or with infinite trials and p = 0 a Poisson law. Its mean is mean + mean_tail.
template <class V>
struct CountLaw {
  V mean;
  V mean_tail;
  V trials;
  V p;
};

/// Transformed rejection, which accepts 80 to 88% of its proposals. They are kept as distances from
/// floor(mean), so that no digit is lost to a large mean.
template <bool Binomial, DoubleLanes V>
TALLYWALK_FUNCTION V reject_count(StreamOf<V>& stream, const CountLaw<V>& law, MaskOf<V> pending) {
  const CountHat<V> hat(law.mean, law.p);
  const V base = floor(law.mean);
  const V fraction = (law.mean - base) + law.mean_tail;
  V result = 0.0;
  while (any(pending)) {
    const auto block = stream.next(pending);
    const V u = uniform_from(block.word[0], block.word[1]) - 0.5;
    const V pole = V(1.0) / (V(0.5) - abs(u));
    const V distance = floor(hat.offset(u, pole) + (fraction + 0.5));
    const V proposed = base + distance;
    const auto possible = pending & (proposed >= 0.0) & (proposed <= law.trials);
    // The other lanes try the mode, which keeps them off the slow paths.
    const V k = select(possible, proposed, base);
    const V gap = select(possible, distance - fraction, V(0.0));
    SaddlePoint<V> point;
    if constexpr (Binomial) {
      point = binomial_point(k, law.trials - k, law.p, gap);
    } else {
      point = poisson_point(k, law.mean, gap);
    }
    const V level = uniform_from(block.word[2], block.word[3]) * hat.ceiling *
                    sqrt(point.variance) * 2.5066282746310005;
    const auto accepted = possible & (level <= exp(point.exponent) * hat.derivative(pole));
    result = select(accepted, k, result);
    pending = pending & !accepted;
  }
  return result;
}

template <DoubleLanes V>
TALLYWALK_INLINE MaskOf<V> is_count(const V& k) {
  return (k >= 0.0) & (k <= largest_double) & (floor(k) == k);
}

/// The bound keeps sums of a mean and a count finite.
template <DoubleLanes V>
TALLYWALK_INLINE MaskOf<V> valid_poisson(const V& mean) {
  return (mean >= 0.0) & (mean <= 0x1p1020);
}

template <DoubleLanes V>
TALLYWALK_INLINE MaskOf<V> valid_binomial(const V& n, const V& p) {
  return is_count(n) & valid_poisson(n) & (p >= 0.0) & (p <= 1.0);
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V draw_poisson(StreamOf<V>& stream, const V& mean) {
  const auto valid = valid_poisson(mean);
  const auto small = (mean > 0.0) & (mean < inversion_limit);
  const auto large = valid & (mean >= inversion_limit);
  V result = select(valid, V(0.0), not_a_number<V>());
  if (any(small)) {
    const V kept = select(small, mean, V(0.0));
    result = select(small, invert_count<V>(stream, {exp(-kept), kept, 0, 1.0}, small), result);
  }
  if (any(large)) {
    const CountLaw<V> law = {select(large, mean, V(inversion_limit)), 0.0, infinity<V>(), 0.0};
    result = select(large, reject_count<false>(stream, law, large), result);
  }
  return result;
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V draw_binomial(StreamOf<V>& stream, const V& n, const V& p) {
  const auto valid = valid_binomial(n, p);
  const auto flipped = p > 0.5;
  const V chance = select(flipped, V(1.0) - p, p);
  const DoubleDouble<V> mean = two_product(n, chance);
  const auto small = valid & (mean.head > 0.0) & (mean.head < inversion_limit);
  const auto large = valid & (mean.head >= inversion_limit);
  V result = select(valid, V(0.0), not_a_number<V>());
  if (any(small)) {
    const V kept = select(small, chance, V(0.0));
    const CountRecurrence<V> law = {exp(n * log1p(-kept)), n, 1, kept / (V(1.0) - kept)};
    result = select(small, invert_count(stream, law, small), result);
  }
  if (any(large)) {
    const CountLaw<V> law = {select(large, mean.head, V(inversion_limit)), mean.tail,
                             select(large, n, V(2 * inversion_limit)), chance};
    result = select(large, reject_count<true>(stream, law, large), result);
  }
  return select(flipped, n - result, result);
}
