// A log density, and optionally a proposal, as C++ code that nvcc compiles into the Metropolis
// step.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "tallywalk/compiled_proposal.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/kernels/mcmc/step/one_lane.hpp"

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
struct FunctorProposal {
  static constexpr bool is_symmetric = false;

  Functor functor;

  __device__ FunctorProposal in(const Segment& /*segment*/) const { return *this; }
  __device__ static int normals() { return Functor::normals; }
  __device__ static int size() { return 0; }

  template <class Draws>
  __device__ Lane<double> propose(const Lane<double>* from, Lane<double>* to, Draws& noise) const {
    double x[Variables];
    double y[Variables];
    double z[Functor::normals];
    for (double& normal : z) {
      normal = noise.normals.next().value;
    }
    for (int k = 0; k < Variables; ++k) {
      y[k] = x[k] = from[k].value;
    }
    const double log_ratio = functor(x, z, y);
    for (int k = 0; k < Variables; ++k) {
      to[k] = y[k];
    }
    return log_ratio;
  }
};

template <int Variables>
struct StepOfSegment {
  __device__ NormalProposal<OneLane, Variables> in(const Segment& segment) const {
    return {segment.step, Variables};
  }
};

/// `proposal.in(segment)` gives what the step takes as a proposal.
template <int Variables, class Density, class Proposal>
__global__ void advance_with_functors(GpuSegment launch, Density density, Proposal proposal) {
  advance_thread(launch, [&](const Segment& segment, u32 lane) {
    return metropolis_segment<OneLane, Variables, Variates<OneLane>>(
        segment, lane, Variables, FunctorDensity<Variables, Density>{density},
        proposal.in(segment));
  });
}

template <int Variables, class Density, class Proposal>
DensityKernel kernel_of(Density density, Proposal proposal) {
  return [density, proposal](const void* segment, void* stream) {
    const auto& launch = *static_cast<const GpuSegment*>(segment);
    const unsigned blocks = (launch.segment.chains + gpu_segment_threads - 1) / gpu_segment_threads;
    advance_with_functors<Variables>
        <<<blocks, gpu_segment_threads, 0, static_cast<cudaStream_t>(stream)>>>(launch, density,
                                                                                proposal);
  };
}

template <int Size>
std::array<double, Size> point_of(const Points& points, std::size_t chain) {
  std::array<double, Size> point;
  for (int k = 0; k < Size; ++k) {
    point[k] = points(k, chain);
  }
  return point;
}

}  // namespace kernels::one_lane

/// A model that runs on either back end. `density` is copied to the GPU bit for bit, and has
/// `__host__ __device__ double operator()(const double* point) const`, which gives the log density.
/// The pilot calls it on the host, so anything that it points to must be managed memory.
template <int Variables, class Density>
Metropolis compiled_density(const std::vector<std::string>& variables, Density density) {
  using namespace kernels::one_lane;
  if (variables.size() != Variables) {
    throw InputError("the density has " + std::to_string(Variables) + " variables", "variables",
                     "give a name for each");
  }
  Metropolis model{variables};
  model.log_density = [density](const Points& points, std::span<double> log_density) {
    for (std::size_t chain = 0; chain < points.count; ++chain) {
      log_density[chain] = density(point_of<Variables>(points, chain).data());
    }
  };
  model.kernel = kernel_of<Variables>(density, StepOfSegment<Variables>{});
  return model;
}

/// The same with a proposal, which has `static constexpr int normals`, at least 1, and
/// `__host__ __device__ double operator()(const double* from, const double* noise, double* to)
/// const`. That reads as many standard normals from `noise`, changes `to`, which begins as a copy
/// of `from`, and returns log q(from | to) - log q(to | from).
template <int Variables, class Density, class Proposal>
Metropolis compiled_density(const std::vector<std::string>& variables, Density density,
                            Proposal proposal) {
  using namespace kernels::one_lane;
  const auto on_host = [proposal](const Points& from, const Points& noise,
                                  const PointBlock<double>& to, std::span<double> log_ratio) {
    for (std::size_t chain = 0; chain < from.count; ++chain) {
      const std::array<double, Variables> x = point_of<Variables>(from, chain);
      std::array<double, Variables> y = x;
      log_ratio[chain] =
          proposal(x.data(), point_of<Proposal::normals>(noise, chain).data(), y.data());
      for (int k = 0; k < Variables; ++k) {
        to(k, chain) = y[k];
      }
    }
  };
  Metropolis model = compiled_density<Variables>(variables, density);
  model.proposal = ProposalFunction{
      Proposal::normals,
      CompiledProposal{
          on_host, kernel_of<Variables>(density, FunctorProposal<Variables, Proposal>{proposal})}};
  return model;
}

}  // namespace tallywalk
