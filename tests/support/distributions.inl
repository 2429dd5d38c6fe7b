// Calls a distribution by its `Family`. Included after the steps, in their namespace.

template <class V>
TALLYWALK_FUNCTION V draw_quickly(Family family, StreamOf<V>& stream) {
  const auto block = stream.next();
  const auto pair = quick_normal_pair(block.word[0], block.word[1]);
  switch (family) {
    case Family::quick_exponential:
      return convert<double>(quick_exponential(block.word[0]));
    case Family::quick_first_normal:
      return convert<double>(pair.first);
    case Family::quick_second_normal:
      return convert<double>(pair.second);
    default:
      return convert<double>(pair.first + pair.second);
  }
}

template <class V>
TALLYWALK_FUNCTION V draw_from(Family family, StreamOf<V>& stream, const V& a, const V& b) {
  // clang-format off
  switch (family) {
    case Family::normal: return draw_normal(stream, a, b);
    case Family::lognormal: return draw_lognormal(stream, a, b);
    case Family::uniform: return draw_uniform(stream, a, b);
    case Family::exponential: return draw_exponential(stream, a);
    case Family::gamma: return draw_gamma(stream, a, b);
    case Family::beta: return draw_beta(stream, a, b);
    case Family::poisson: return draw_poisson(stream, a);
    case Family::binomial: return draw_binomial(stream, a, b);
    default: return draw_quickly<V>(family, stream);
  }
  // clang-format on
}

template <class V>
TALLYWALK_FUNCTION V log_density_of(Family family, const V& x, const V& a, const V& b) {
  // clang-format off
  switch (family) {
    case Family::normal: return normal_log_density(x, a, b);
    case Family::lognormal: return lognormal_log_density(x, a, b);
    case Family::uniform: return uniform_log_density(x, a, b);
    case Family::exponential: return exponential_log_density(x, a);
    case Family::gamma: return gamma_log_density(x, a, b);
    case Family::beta: return beta_log_density(x, a, b);
    case Family::poisson: return poisson_log_density(x, a);
    default: return binomial_log_density(x, a, b);
  }
  // clang-format on
}
