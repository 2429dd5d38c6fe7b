// Distributions whose draws are functions of uniform, normal, gamma and Poisson draws, with their
// log densities. They follow the rules of continuous.inl, counts.inl and densities.inl.

template <DoubleLanes V>
TALLYWALK_INLINE V draw_open_unit(StreamOf<V>& stream, const MaskOf<V>& takers) {
  const auto block = stream.next(takers);
  return uniform_from(block.word[0], block.word[1]);
}

template <DoubleLanes V>
TALLYWALK_INLINE MaskOf<V> valid_location_scale(const V& centre, const V& scale) {
  return is_finite(centre) & is_positive(scale);
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V draw_cauchy(StreamOf<V>& stream, const V& centre, const V& scale) {
  const auto valid = valid_location_scale(centre, scale);
  const V quadrants = fma(draw_open_unit<V>(stream, valid), V(2.0), V(-1.0));
  const V tangent = sin_of_quadrants(quadrants) / sin_of_quadrants(V(1.0) - abs(quadrants));
  return select(valid, fma(scale, tangent, centre), not_a_number<V>());
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V draw_student_t(StreamOf<V>& stream, const V& df, const V& centre,
                                    const V& scale) {
  const V z = draw_normal<V>(stream, 0.0, 1.0);
  const V precision = draw_gamma(stream, df * 0.5, df * 0.5);
  return select(valid_location_scale(centre, scale), fma(scale, z / sqrt(precision), centre),
                not_a_number<V>());
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V draw_laplace(StreamOf<V>& stream, const V& centre, const V& scale) {
  const auto valid = valid_location_scale(centre, scale);
  const V signed_unit = fma(draw_open_unit<V>(stream, valid), V(2.0), V(-1.0));
  const V standard = flip_sign(log_of_normal(abs(signed_unit)), bit_cast<u64>(signed_unit));
  return select(valid, fma(scale, standard, centre), not_a_number<V>());
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V draw_inverse_gamma(StreamOf<V>& stream, const V& shape, const V& scale) {
  return V(1.0) / draw_gamma(stream, shape, scale);
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V draw_weibull(StreamOf<V>& stream, const V& shape, const V& scale) {
  const auto valid = is_positive(shape) & is_positive(scale);
  const V exponential = -log_of_normal(draw_open_unit<V>(stream, valid));
  return positive_or_nan(valid, scale * exp(log_of_normal(exponential) / shape));
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V draw_bernoulli(StreamOf<V>& stream, const V& p) {
  const auto valid = (p >= 0.0) & (p <= 1.0);
  return select(valid, op_less(draw_open_unit<V>(stream, valid), p), not_a_number<V>());
}

/// A Poisson count whose mean has a gamma distribution.
template <DoubleLanes V>
TALLYWALK_FUNCTION V draw_negative_binomial(StreamOf<V>& stream, const V& mean, const V& size) {
  const V factor = draw_gamma(stream, size, size);
  return draw_poisson(stream, select(valid_poisson(mean), mean * factor, not_a_number<V>()));
}

/// The whole part of an exponential with rate log(1 + 1/mean), which lies on 0, 1, 2, ...
template <DoubleLanes V>
TALLYWALK_FUNCTION V draw_geometric(StreamOf<V>& stream, const V& mean) {
  const auto valid = valid_poisson(mean);
  const V exponential = -log_of_normal(draw_open_unit<V>(stream, valid));
  return select(valid, floor(exponential / log1p(V(1.0) / abs(mean))), not_a_number<V>());
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V cauchy_log_density(const V& x, const V& centre, const V& scale) {
  const V z = (x - centre) / scale;
  return on_support(x, valid_location_scale(centre, scale), is_finite(x),
                    -(log1p(z * z) + log(scale * (2 * half_pi))));
}

/// The ratio of the two gamma functions is in Stirling's form, which holds for a huge df.
template <DoubleLanes V>
TALLYWALK_FUNCTION V student_t_log_density(const V& x, const V& df, const V& centre,
                                           const V& scale) {
  const V z = (x - centre) / scale;
  const V half = df * 0.5;
  const V constant = fma(half, log1p(V(1.0) / df), V(-0.5 - half_log_two_pi)) +
                     (stirling_remainder(half + 0.5) - stirling_remainder(half));
  return on_support(x, is_positive(df) & valid_location_scale(centre, scale), is_finite(x),
                    constant - fma(half + 0.5, log1p(z * z / df), log(scale)));
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V laplace_log_density(const V& x, const V& centre, const V& scale) {
  return on_support(x, valid_location_scale(centre, scale), is_finite(x),
                    -(abs(x - centre) / scale + log(scale) + log_two));
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V inverse_gamma_log_density(const V& x, const V& shape, const V& scale) {
  return on_support(x, is_positive(shape) & is_positive(scale), is_positive(x),
                    fma(log(x), V(-2.0), gamma_log_density(V(1.0) / x, shape, scale)));
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V weibull_log_density(const V& x, const V& shape, const V& scale) {
  const V log_ratio = log(x) - log(scale);
  return on_support(
      x, is_positive(shape) & is_positive(scale), (x >= 0.0) & is_finite(x),
      log(shape / scale) + op_multiply_no_nan(shape - 1.0, log_ratio) - exp(shape * log_ratio));
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V bernoulli_log_density(const V& k, const V& p) {
  return on_support(k, (p >= 0.0) & (p <= 1.0), (k == 0.0) | (k == 1.0),
                    select(k == 1.0, log(p), log1p(-p)));
}

/// size/(size + k) times the binomial term of k successes and `size` failures.
template <DoubleLanes V>
TALLYWALK_FUNCTION V negative_binomial_log_density(const V& k, const V& mean, const V& size) {
  const V total = mean + size;
  const V term = binomial_point(k, size, mean / total, (k - mean) * (size / total)).log_mass();
  return on_support(k, valid_poisson(mean) & is_positive(size), is_count(k),
                    select(k == 0.0, -size * log1p(mean / size), term - log1p(k / size)));
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V geometric_log_density(const V& k, const V& mean) {
  return on_support(k, valid_poisson(mean), is_count(k),
                    -(op_multiply_no_nan(k, log1p(V(1.0) / abs(mean))) + log1p(mean)));
}
