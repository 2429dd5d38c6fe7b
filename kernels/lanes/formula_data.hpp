// What a printed formula reads at run time.
#pragma once

namespace tallywalk::kernels {

/// The tables and the constants of printed formulas. As a `__grid_constant__` argument of a kernel,
/// its constants cost no more than literals, and studies that differ only in them share the kernel.
struct FormulaData {
  /// Any further constants are among the tables.
  static constexpr int most_numbers = 192;

  const double* tables;
  double numbers[most_numbers];

#if defined(__CUDACC__)
  __device__ operator const double*() const { return tables; }
#endif
};

}  // namespace tallywalk::kernels
