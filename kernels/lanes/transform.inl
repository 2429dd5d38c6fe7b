// The transform that removes a variable's bounds. It maps any real u to x = u with no bound, to
// low + exp(u) or high - exp(u) with one, and to low + (high - low) logistic(u) with two.

TALLYWALK_INLINE int finite_bounds(double low, double high) {
  return (low >= -largest_double ? 1 : 0) + (high <= largest_double ? 1 : 0);
}

/// The value x. With two bounds it is measured from the nearer one, which keeps its digits there.
template <DoubleLanes V>
TALLYWALK_FUNCTION V constrain(const V& u, double low, double high) {
  if (finite_bounds(low, high) == 0) {
    return u;
  }
  if (finite_bounds(low, high) == 1) {
    return low >= -largest_double ? exp(u) + low : V(high) - exp(u);
  }
  const V gap = logistic(-abs(u)) * 2.0 * (high / 2 - low / 2);
  return select(u < 0.0, gap + low, V(high) - gap);
}

/// dx/du.
template <DoubleLanes V>
TALLYWALK_FUNCTION V constrain_derivative(const V& u, double low, double high) {
  if (finite_bounds(low, high) == 0) {
    return 1.0;
  }
  if (finite_bounds(low, high) == 1) {
    return low >= -largest_double ? exp(u) : -exp(u);
  }
  const V share = logistic(-abs(u));
  return share * (V(1.0) - share) * 2.0 * (high / 2 - low / 2);
}

/// log |dx/du|.
template <DoubleLanes V>
TALLYWALK_FUNCTION V log_jacobian(const V& u, double low, double high) {
  if (finite_bounds(low, high) < 2) {
    return finite_bounds(low, high) == 0 ? V(0.0) : u;
  }
  return fma(log1p_exp(-abs(u)), V(-2.0), log(V(high / 2 - low / 2)) + log_two - abs(u));
}

/// The derivative of `log_jacobian`.
template <DoubleLanes V>
TALLYWALK_FUNCTION V log_jacobian_derivative(const V& u, double low, double high) {
  if (finite_bounds(low, high) < 2) {
    return static_cast<double>(finite_bounds(low, high));
  }
  return -tanh(u * 0.5);
}
