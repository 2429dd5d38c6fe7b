// Every function, draw and density of one lane, for the host and for NVRTC alike.

inline constexpr int results_per_lane = 7 + 12 + 8;

TALLYWALK_FUNCTION void compute_everything(u64 number, Lane<double> a, Lane<double> b,
                                           double* results) {
  const Lane<double> functions[] = {log(a) + log1p(b), exp(a), expm1(a), pow(a, b), sin(a), cos(a),
                                    lgamma(a)};
  for (const Lane<double>& value : functions) {
    *results++ = value.value;
  }
  auto stream = Stream<OneLane>::open({7}, number, Purpose::steps);
  for (int k = 0; k <= static_cast<int>(Variate::quick_normal_sum); ++k) {
    const Lane<double> x = draw_variate(static_cast<Variate>(k), stream, a, b);
    *results++ = x.value;
    if (k <= static_cast<int>(Variate::binomial)) {
      *results++ = variate_log_density(static_cast<Variate>(k), x, a, b).value;
    }
  }
}
