// Draws from the continuous distributions, in double. Invalid parameters give NaN. A law on the
// positive numbers never gives 0, nor a beta 1, since a density there may be infinite.

template <DoubleLanes V>
TALLYWALK_INLINE MaskOf<V> is_positive(const V& x) {
  return (x > 0.0) & (x <= largest_double);
}

/// An sd of 0 is the point mass at the mean.
template <DoubleLanes V>
TALLYWALK_INLINE MaskOf<V> valid_normal(const V& mean, const V& sd) {
  return is_finite(mean) & (sd >= 0.0) & (sd <= largest_double);
}

template <DoubleLanes V>
TALLYWALK_INLINE MaskOf<V> valid_uniform(const V& low, const V& high) {
  return (low <= high) & is_finite(low) & is_finite(high);
}

template <DoubleLanes V>
TALLYWALK_INLINE V positive_or_nan(const MaskOf<V>& valid, const V& x) {
  return select(valid, select(x < smallest_normal, V(smallest_normal), x), not_a_number<V>());
}

/// The draw that the standard normal z stands for.
template <DoubleLanes V>
TALLYWALK_INLINE V normal_at(const V& z, const V& mean, const V& sd) {
  return select(valid_normal(mean, sd), fma(sd, z, mean), not_a_number<V>());
}

template <DoubleLanes V>
TALLYWALK_INLINE V lognormal_at(const V& z, const V& mu, const V& sigma) {
  return positive_or_nan(valid_normal(mu, sigma), exp(fma(sigma, z, mu)));
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V draw_normal(StreamOf<V>& stream, const V& mean, const V& sd) {
  const auto block = stream.next();
  return normal_at(normal_from(block.word[0], block.word[1], block.word[2]), mean, sd);
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V draw_lognormal(StreamOf<V>& stream, const V& mu, const V& sigma) {
  return lognormal_at(draw_normal<V>(stream, 0.0, 1.0), mu, sigma);
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V draw_uniform(StreamOf<V>& stream, const V& low, const V& high) {
  const auto block = stream.next();
  const V u = uniform_from(block.word[0], block.word[1]);
  // high - low could overflow.
  const V x = fma(u, high, fma(-u, low, low));
  return select(valid_uniform(low, high), op_max(low, op_min(x, high)), not_a_number<V>());
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V draw_exponential(StreamOf<V>& stream, const V& rate) {
  const auto block = stream.next();
  return positive_or_nan(is_positive(rate),
                         -log_of_normal(uniform_from(block.word[0], block.word[1])) / rate);
}

/// Marsaglia and Tsang's (2000) method, for shapes of at least 1, and 1 in the lanes that are not
/// `pending`. It proposes d(1 + y)^3 for a normal y, and accepts at least 95% of the time.
template <DoubleLanes V>
TALLYWALK_FUNCTION V reject_gamma(StreamOf<V>& stream, const V& shape, MaskOf<V> pending) {
  const V d = select(pending, shape, V(1.0)) - 1.0 / 3;
  const V scale = V(1.0 / 3) / sqrt(d);
  V result = 1.0;
  while (any(pending)) {
    const auto block = stream.next(pending);
    const V z = normal_from(block.word[0], block.word[1], block.word[2]);
    const V y = scale * z;
    const V growth = y * polynomial(y, {3.0, 3.0, 1.0});
    const V cube = (y + 1.0) * (y + 1.0) * (y + 1.0);
    const auto possible = pending & (y > -1.0);
    const V log_chance =
        fma(z, z * 0.5, -d * deviance(V(1.0), select(possible, cube, V(1.0)), -growth));
    // The word's midpoint stands for it, which moves the chance by at most 2^-33.
    const V u = (whole_number(convert<u64>(block.word[3])) + 0.5) * 0x1p-32;
    const auto accepted = possible & (u < exp(select(possible, log_chance, V(0.0))));
    result = select(accepted, select(y < -0.1, d * cube, fma(d, growth, d)), result);
    pending = pending & !accepted;
  }
  return result;
}

/// A standard gamma variate is core * exp(log_uniform / shape), where the second factor is 1 for
/// shapes of at least 1. Tiny shapes make it underflow, so it is kept apart.
template <class V>
struct GammaParts {
  V core;
  V log_uniform;
};

template <DoubleLanes V>
TALLYWALK_FUNCTION GammaParts<V> draw_gamma_parts(StreamOf<V>& stream, const V& shape,
                                                  const MaskOf<V>& valid) {
  const auto small = valid & (shape < 1.0);
  GammaParts<V> parts = {reject_gamma(stream, select(small, shape + 1.0, shape), valid), 0.0};
  if (any(small)) {
    const auto block = stream.next(small);
    // With a tiny shape, only a uniform very near 1 gives a variate that is not negligible.
    const V u = uniform_from(block.word[0], block.word[1]);
    const V log_u = select(u > 1 - 0x1p-32, -distance_from_end(block), log_of_normal(u));
    parts.log_uniform = select(small, log_u, V(0.0));
  }
  return parts;
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V draw_gamma(StreamOf<V>& stream, const V& shape, const V& rate) {
  const auto valid = is_positive(shape) & is_positive(rate);
  const GammaParts<V> parts = draw_gamma_parts(stream, shape, valid);
  V result = parts.core / rate;
  if (const auto small = parts.log_uniform < 0.0; any(small)) {
    // In two halves, so that a small rate can lift a draw that would underflow.
    const V root = exp(parts.log_uniform / shape * 0.5);
    result = select(small, parts.core * root / rate * root, result);
  }
  return positive_or_nan(valid, result);
}

/// X/(X + Y) for gamma variates X and Y.
template <DoubleLanes V>
TALLYWALK_FUNCTION V draw_beta(StreamOf<V>& stream, const V& a, const V& b) {
  const auto valid = is_positive(a) & is_positive(b);
  const GammaParts<V> x = draw_gamma_parts(stream, a, valid);
  const GammaParts<V> y = draw_gamma_parts(stream, b, valid);
  V odds_against = y.core / x.core;
  const V least = op_min(a, b);
  if (const auto small = least < 1.0; any(small)) {
    const V log_odds = (y.log_uniform * (least / b) - x.log_uniform * (least / a)) / least;
    odds_against = select(small, odds_against * exp(log_odds), odds_against);
  }
  const V against = odds_against + 1.0;
  const V share = select(odds_against < 1.0, V(1.0) - odds_against / against, V(1.0) / against);
  return positive_or_nan(valid, op_min(share, V(1 - 0x1p-53)));
}
