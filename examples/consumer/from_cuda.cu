// Device arrays in the caller's stream, the step inside the caller's kernel, and a sampler whose
// density and proposal nvcc compiles.
#include <algorithm>
#include <cmath>
#include <tallywalk/cell_step.hpp>
#include <tallywalk/compiled_density.cuh>
#include <tallywalk/tallywalk.hpp>

#include "check.hpp"
#include "managed.cuh"

namespace tw = tallywalk;

namespace {

constexpr unsigned cells = 4096;
constexpr std::uint64_t seed = 1;

__global__ void own_kernel(tw::CellStep step, std::int64_t* populations, const double* capacity) {
  const unsigned cell = blockIdx.x * blockDim.x + threadIdx.x;
  const tw::CellOutcome outcome = step.advance(cell, populations[cell], [&](double n) {
    return tw::RatePair{.birth = 2 * n / (1 + n / capacity[cell]), .death = n};
  });
  populations[cell] = outcome.status == tw::CellStatus::done ? outcome.population : -1;
}

void grid_three_ways() {
  const tw::CellModel model({.birth = "2*n/(1 + n/K)", .death = "n"}, {"K"}, {.seed = seed});
  std::vector<std::int64_t> on_host(cells, 10);
  std::vector<double> capacity(cells);
  for (unsigned cell = 0; cell < cells; ++cell) {
    capacity[cell] = 20 + cell % 50;
  }
  const std::span<std::int64_t> by_library = managed(on_host);
  const std::span<std::int64_t> by_own_kernel = managed(on_host);
  const std::span<const double> device_capacity = managed(capacity);

  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream) == cudaSuccess, "there is a stream");
  tw::GpuCells gpu(model, stream);
  for (int number = 0; number < 4; ++number) {
    const tw::TimeStep step(number, 0.25 * number, 0.25 * (number + 1));
    tw::advance(model, on_host, {capacity}, tw::FirstCell(0), step);
    gpu.enqueue(by_library, {device_capacity}, tw::FirstCell(0), step);
    own_kernel<<<cells / 256, 256, 0, stream>>>(tw::CellStep(seed, number, 0.25),
                                                by_own_kernel.data(), device_capacity.data());
  }
  check(gpu.wait() > cells, "the cells have had events");
  check(std::ranges::equal(by_library, on_host), "the GPU has the populations of the CPU");
  check(std::ranges::equal(by_own_kernel, on_host), "and so has the caller's own kernel");
}

/// A gamma law with the mean 3.
struct Gamma {
  __host__ __device__ double operator()(const double* x) const { return 2 * log(x[0]) - x[0]; }
};

/// With a gradient, the default moves are Hamiltonian.
struct SmoothGamma : Gamma {
  using Gamma::operator();
  __host__ __device__ double operator()(const double* x, double* gradient) const {
    gradient[0] = 2 / x[0] - 1;
    return (*this)(x);
  }
};

/// Multiplies by a lognormal factor. Without its Hastings ratio, the mean would be 2.
struct Rescale {
  static constexpr int normals = 1;

  __host__ __device__ double operator()(const double* from, const double* noise, double* to) const {
    to[0] = from[0] * exp(0.8 * noise[0]);
    return 0.8 * noise[0];
  }
};

void sampler_as_code() {
  tw::Metropolis tuned = tw::compiled_density<1>({"x"}, Gamma{});
  tw::Metropolis hamiltonian = tw::compiled_density<1>({"x"}, SmoothGamma{});
  tuned.bounds = hamiltonian.bounds = {{"x", {.low = 0}}};
  const tw::Sampling sampling = {
      .initial = tw::StartingPoint{{"x", 1.0}}, .chains = 512, .warmup = 100, .steps = 100};
  for (const tw::Metropolis& model :
       {tuned, hamiltonian, tw::compiled_density<1>({"x"}, Gamma{}, Rescale{})}) {
    for (const tw::Backend backend : {tw::Backend::cuda, tw::Backend::cpu}) {
      const tw::Posterior posterior = tw::simulate(model, sampling, {.backend = backend});
      check(std::abs(posterior.mean[0] - 3) < std::min(0.2, 5 * posterior.mean_se[0]),
            "the compiled density has its mean");
    }
  }
}

}  // namespace

int main() {
  if (tw::devices().size() < 2) {
    std::puts("skipped: there is no CUDA device");
    return 77;
  }
  grid_three_ways();
  sampler_as_code();
}
