// Calls a distribution by its `Variate`. Included after the steps, in their namespace.

template <class V>
TALLYWALK_FUNCTION V draw_quickly(Variate variate, StreamOf<V>& stream) {
  const auto block = stream.next();
  const auto pair = quick_normal_pair(block.word[0], block.word[1]);
  switch (variate) {
    case Variate::quick_exponential:
      return convert<double>(quick_exponential(block.word[0]));
    case Variate::quick_first_normal:
      return convert<double>(pair.first);
    case Variate::quick_second_normal:
      return convert<double>(pair.second);
    default:
      return convert<double>(pair.first + pair.second);
  }
}

template <class V>
TALLYWALK_FUNCTION V draw_variate(Variate variate, StreamOf<V>& stream, const V& a, const V& b) {
  // clang-format off
  switch (variate) {
    case Variate::normal: return draw_normal(stream, a, b);
    case Variate::lognormal: return draw_lognormal(stream, a, b);
    case Variate::uniform: return draw_uniform(stream, a, b);
    case Variate::exponential: return draw_exponential(stream, a);
    case Variate::gamma: return draw_gamma(stream, a, b);
    case Variate::beta: return draw_beta(stream, a, b);
    case Variate::poisson: return draw_poisson(stream, a);
    case Variate::binomial: return draw_binomial(stream, a, b);
    default: return draw_quickly<V>(variate, stream);
  }
  // clang-format on
}

template <class V>
TALLYWALK_FUNCTION V variate_log_density(Variate variate, const V& x, const V& a, const V& b) {
  // clang-format off
  switch (variate) {
    case Variate::normal: return normal_log_density(x, a, b);
    case Variate::lognormal: return lognormal_log_density(x, a, b);
    case Variate::uniform: return uniform_log_density(x, a, b);
    case Variate::exponential: return exponential_log_density(x, a);
    case Variate::gamma: return gamma_log_density(x, a, b);
    case Variate::beta: return beta_log_density(x, a, b);
    case Variate::poisson: return poisson_log_density(x, a);
    default: return binomial_log_density(x, a, b);
  }
  // clang-format on
}
