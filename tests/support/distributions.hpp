// Names the distributions, for tests and benchmarks that go through all of them.
#pragma once

namespace tallywalk::kernels {

enum class Variate {
  normal,
  lognormal,
  uniform,
  exponential,
  gamma,
  beta,
  poisson,
  binomial,
  // Float32 variates, which take no parameters and have no density.
  quick_exponential,
  quick_first_normal,
  quick_second_normal,
  quick_normal_sum,
};

}  // namespace tallywalk::kernels
