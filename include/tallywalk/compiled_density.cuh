// A log density as C++ code that nvcc compiles into the Metropolis step.
#pragma once

#include <cuda_runtime.h>

#include <string>
#include <vector>

#if __has_include("tallywalk/kernels/steps/one_lane.hpp")
#include "tallywalk/kernels/steps/one_lane.hpp"
#else
#include "../../kernels/steps/one_lane.hpp"
#endif
#include "tallywalk/errors.hpp"
#include "tallywalk/samplers.hpp"

namespace tallywalk {
namespace kernels::one_lane {

template <int Variables, class Functor>
struct FunctorDensity {
  Functor functor;

  __device__ Lane<double> log_density(const Lane<double>* point, Flag wanted) const {
    double x[Variables];
    for (int k = 0; k < Variables; ++k) {
      x[k] = point[k].value;
    }
    return wanted.set ? functor(x) : 0.0;
  }
};

template <int Variables, class Functor>
__global__ void advance_with_functor(GpuLeg launch, Functor functor) {
  advance_thread(launch, [&](const Leg& leg, u32 lane) {
    return metropolis_leg<OneLane, Variables, Variates<OneLane>>(
        leg, lane, Variables, FunctorDensity<Variables, Functor>{functor},
        NormalProposal<OneLane, Variables>{leg.step, Variables});
  });
}

}  // namespace kernels::one_lane

/// A model that runs on either back end. `functor` is copied to the GPU bit for bit, and has
/// `__host__ __device__ double operator()(const double* point) const`, which gives the log density.
/// The pilot calls it on the host, so anything that it points to must be managed memory.
template <int Variables, class Functor>
Metropolis compiled_density(const std::vector<std::string>& variables, Functor functor) {
  if (variables.size() != Variables) {
    throw InputError("the density has " + std::to_string(Variables) + " variables", "variables",
                     "give a name for each");
  }
  Metropolis model{variables};
  model.log_density = [functor](const Points& points, std::span<double> log_density) {
    for (std::size_t chain = 0; chain < points.count; ++chain) {
      double x[Variables];
      for (int k = 0; k < Variables; ++k) {
        x[k] = points(k, chain);
      }
      log_density[chain] = functor(x);
    }
  };
  model.kernel = [functor](const void* leg, void* stream) {
    const auto& launch = *static_cast<const kernels::GpuLeg*>(leg);
    const unsigned threads = kernels::gpu_leg_threads;
    kernels::one_lane::advance_with_functor<Variables>
        <<<(launch.leg.chains + threads - 1) / threads, threads, 0,
           static_cast<cudaStream_t>(stream)>>>(launch, functor);
  };
  return model;
}

}  // namespace tallywalk
