// Normalised log densities and log probabilities: minus infinity outside the support, and NaN for
// invalid parameters or a NaN x. A point mass, such as a normal with an sd of 0, gives 0 there.

template <DoubleLanes V>
TALLYWALK_INLINE V on_support(const V& x, const MaskOf<V>& valid, const MaskOf<V>& inside,
                              const V& log_density) {
  return select(valid & !is_nan(x), select(inside, log_density, -infinity<V>()), not_a_number<V>());
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V normal_log_density(const V& x, const V& mean, const V& sd) {
  const V z = (x - mean) / sd;
  const auto spread_out = sd > 0.0;
  return on_support(x, valid_normal(mean, sd), spread_out | (x == mean),
                    select(spread_out, fma(z, z * -0.5, -(log(sd) + half_log_two_pi)), V(0.0)));
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V lognormal_log_density(const V& x, const V& mu, const V& sigma) {
  const V log_x = log(x);
  return on_support(x, valid_normal(mu, sigma), is_positive(x),
                    normal_log_density(log_x, mu, sigma) - select(sigma > 0.0, log_x, V(0.0)));
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V uniform_log_density(const V& x, const V& low, const V& high) {
  return on_support(x, valid_uniform(low, high), (x >= low) & (x <= high),
                    select(low < high, -(log(high * 0.5 - low * 0.5) + log_two), V(0.0)));
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V exponential_log_density(const V& x, const V& rate) {
  return on_support(x, is_positive(rate), x >= 0.0, fma(-rate, x, log(rate)));
}

/// shape/x times the Poisson term of `shape` at the mean rate*x.
template <DoubleLanes V>
TALLYWALK_FUNCTION V gamma_log_density(const V& x, const V& shape, const V& rate) {
  const V mean = rate * x;
  const V log_x = log(x);
  V result = poisson_point(shape, mean, fma(-rate, x, shape)).log_mass() + (log(shape) - log_x);
  if (const auto tiny = mean < smallest_normal; any(tiny)) {
    const V power = select(shape == 1.0, V(0.0), (shape - 1.0) * log_x);
    result = select(tiny, fma(shape, log(rate), power) - lgamma(shape), result);
  }
  return on_support(x, is_positive(shape) & is_positive(rate),
                    (x >= 0.0) & (mean <= largest_double), result);
}

/// ab / ((a + b) x (1 - x)) times the binomial term of a successes and b failures.
template <DoubleLanes V>
TALLYWALK_FUNCTION V beta_log_density(const V& x, const V& a, const V& b) {
  const V y = V(1.0) - x;
  const SaddlePoint<V> point = binomial_point(a, b, x, fma(a, y, -b * x));
  V result = fma(log(point.variance), V(0.5), point.exponent - half_log_two_pi) - log(x * y);
  if (const auto end = ((a + b) * x < smallest_normal) | (y == 0.0); any(end)) {
    const V powers = select(a == 1.0, V(0.0), (a - 1.0) * log(x)) +
                     select(b == 1.0, V(0.0), (b - 1.0) * log1p(-x));
    result = select(end, powers + (lgamma(a + b) - lgamma(a) - lgamma(b)), result);
  }
  return on_support(x, is_positive(a) & is_positive(b), (x >= 0.0) & (y >= 0.0), result);
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V poisson_log_density(const V& k, const V& mean) {
  return on_support(k, valid_poisson(mean), is_count(k),
                    poisson_point(k, mean, k - mean).log_mass());
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V binomial_log_density(const V& k, const V& n, const V& p) {
  const auto certain = ((p == 0.0) & (k == 0.0)) | ((p == 1.0) & (k == n)) | (n == 0.0);
  const V result = binomial_point(k, n - k, p, fma(-n, p, k)).log_mass();
  return on_support(k, valid_binomial(n, p), is_count(k) & (k <= n),
                    select(certain, V(0.0), result));
}
