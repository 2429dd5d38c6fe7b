// Poisson and binomial probabilities in Loader's (2000) form, which has no large terms that cancel,
// so that it holds at a mean of 1e15. Gamma and beta densities are the same with real counts.

/// k log(k/mean) - gap, for k >= 0 and mean > 0, where gap = k - mean is known without
/// cancellation.
template <DoubleLanes V>
TALLYWALK_FUNCTION V deviance(const V& k, const V& mean, const V& gap) {
  const V s = gap / (k + mean);
  const V near = s * fma(k, atanh_tail(s * s), gap);
  const auto far = abs(s) > 0.1716;
  if (!any(far)) {
    return near;
  }
  const auto counted = far & (k > 0.0);
  const V ratio = select(counted, k / mean, V(1.0));
  V log_ratio = log_of_normal(ratio);
  const auto out_of_range = !((ratio >= smallest_normal) & (ratio <= largest_double));
  if (any(out_of_range)) {
    log_ratio = select(out_of_range, log_of_any(k) - log_of_any(mean), log_ratio);
  }
  return select(far, fma(k, log_ratio, -gap), near);
}

/// The probability exp(exponent) / sqrt(2 pi variance).
template <class V>
struct SaddlePoint {
  V exponent;
  V variance;

  TALLYWALK_INLINE V log_mass() const {
    return fma(log(variance), V(-0.5), exponent - half_log_two_pi);
  }
};

/// The variance that leaves a saddle point with its exponent alone.
inline constexpr double unit_spread = 1 / (4 * half_pi);

/// mean^k exp(-mean) / k!, for k >= 0.
template <DoubleLanes V>
TALLYWALK_FUNCTION SaddlePoint<V> poisson_point(const V& k, const V& mean, const V& gap) {
  const auto zero = k == 0.0;
  return {select(zero, -mean, -(stirling_remainder(k) + deviance(k, mean, gap))),
          select(zero, V(unit_spread), k)};
}

/// The chance of k successes and `rest` failures: the two Poisson terms over that of their sum.
/// `gap` is k - (k + rest) p.
template <DoubleLanes V>
TALLYWALK_FUNCTION SaddlePoint<V> binomial_point(const V& k, const V& rest, const V& p,
                                                 const V& gap) {
  const V n = k + rest;
  const V deviances = deviance(k, n * p, gap) + deviance(rest, n * (V(1.0) - p), -gap);
  const V remainders = stirling_remainder(n) - stirling_remainder(k) - stirling_remainder(rest);
  const auto end = (k == 0.0) | (rest == 0.0);
  return {select(end, V(0.0), remainders) - deviances, select(end, V(unit_spread), k * (rest / n))};
}
