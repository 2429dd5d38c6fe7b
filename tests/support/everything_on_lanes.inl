// Every function, draw and density of one lane, for the host and for NVRTC alike.

inline constexpr int results_per_lane = 17 + 2 * static_cast<int>(Family::flat);

TALLYWALK_FUNCTION void compute_everything(u64 number, Lane<double> a, Lane<double> b,
                                           double* results) {
  auto stream = Stream<OneLane>::open({7}, number, Purpose::steps);
  const Block<OneLane> block = stream.next();
  const NormalPair<OneLane> pair = quick_normal_pair(block.word[0], block.word[1]);
  const Lane<double> quick = convert<double>(pair.first) + convert<double>(pair.second);
  const Lane<double> values[] = {
      log(a),      log1p(a),    exp(a),    expm1(a),     pow(a, b),
      sin(a),      cos(a),      lgamma(a), quick,        tanh(a),
      erf(a),      logistic(a), logit(a),  log1p_exp(a), log_add_exp(a, b),
      log_erfc(a), digamma(a)};
  for (const Lane<double>& value : values) {
    *results++ = value.value;
  }
  for (int k = 0; k < static_cast<int>(Family::flat); ++k) {
    const Lane<double> x = draw_from(static_cast<Family>(k), stream, a, b, b);
    *results++ = x.value;
    *results++ = log_density_of(static_cast<Family>(k), x, a, b, b).value;
  }
}
