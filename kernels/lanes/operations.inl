// The formula language's operations on lanes, with the meanings of host/formula/operations.cpp.

// clang-format off
template <DoubleLanes V> TALLYWALK_INLINE V op_add(const V& a, const V& b) { return a + b; }
template <DoubleLanes V> TALLYWALK_INLINE V op_subtract(const V& a, const V& b) { return a - b; }
template <DoubleLanes V> TALLYWALK_INLINE V op_multiply(const V& a, const V& b) { return a * b; }
template <DoubleLanes V> TALLYWALK_INLINE V op_divide(const V& a, const V& b) { return a / b; }
template <DoubleLanes V> TALLYWALK_INLINE V op_negate(const V& a) { return -a; }

template <DoubleLanes V> TALLYWALK_INLINE V op_less(const V& a, const V& b) { return select(a < b, V(1.0), V(0.0)); }
template <DoubleLanes V> TALLYWALK_INLINE V op_less_equal(const V& a, const V& b) { return select(a <= b, V(1.0), V(0.0)); }
template <DoubleLanes V> TALLYWALK_INLINE V op_greater(const V& a, const V& b) { return op_less(b, a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_greater_equal(const V& a, const V& b) { return op_less_equal(b, a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_equal(const V& a, const V& b) { return select(a == b, V(1.0), V(0.0)); }
template <DoubleLanes V> TALLYWALK_INLINE V op_not_equal(const V& a, const V& b) { return select(a == b, V(0.0), V(1.0)); }

// min, max and if pass NaN on, so that an undefined value is never hidden.
template <DoubleLanes V> TALLYWALK_INLINE V op_choose(const V& c, const V& a, const V& b) { return select(is_nan(c), c, select(c == 0.0, b, a)); }
template <DoubleLanes V> TALLYWALK_INLINE V op_min(const V& a, const V& b) { return select((a < b) | is_nan(a), a, b); }
template <DoubleLanes V> TALLYWALK_INLINE V op_max(const V& a, const V& b) { return select((a > b) | is_nan(a), a, b); }

template <DoubleLanes V> TALLYWALK_INLINE V op_abs(const V& a) { return abs(a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_sqrt(const V& a) { return sqrt(a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_exp(const V& a) { return exp(a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_log(const V& a) { return log(a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_log1p(const V& a) { return log1p(a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_expm1(const V& a) { return expm1(a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_lgamma(const V& a) { return lgamma(a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_sin(const V& a) { return sin(a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_cos(const V& a) { return cos(a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_floor(const V& a) { return floor(a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_tanh(const V& a) { return tanh(a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_erf(const V& a) { return erf(a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_logistic(const V& a) { return logistic(a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_logit(const V& a) { return logit(a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_log1p_exp(const V& a) { return log1p_exp(a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_log_erfc(const V& a) { return log_erfc(a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_digamma(const V& a) { return digamma(a); }
template <DoubleLanes V> TALLYWALK_INLINE V op_log_add_exp(const V& a, const V& b) { return log_add_exp(a, b); }
template <DoubleLanes V> TALLYWALK_INLINE V op_multiply_no_nan(const V& a, const V& b) { return select(a == 0.0, V(0.0), a * b); }
// clang-format on

template <DoubleLanes V>
TALLYWALK_INLINE V op_power(const V& a, const V& b) {
  const auto square = b == 2.0;
  return any(!square) ? select(square, a * a, pow(a, b)) : a * a;
}

/// Tells a printed program which rows of a sum its thread adds: all of them. Threads that share a
/// point take every `step`-th row from their own `first`, and combine their results in `total` and
/// `maximum`.
struct AllRows {
  static TALLYWALK_INLINE u32 first() { return 0; }
  static TALLYWALK_INLINE u32 step() { return 1; }
  static TALLYWALK_INLINE Lane<double> total(Lane<double> own) { return own; }
  static TALLYWALK_INLINE Lane<double> maximum(Lane<double> own) { return own; }
};
