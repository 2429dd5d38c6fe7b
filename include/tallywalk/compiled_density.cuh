// A log density, and optionally its gradient or a proposal, as C++ code that nvcc compiles into the
// steps of the chains.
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

template <class Density>
concept HasGradient = requires(const Density density, const double* point, double* gradient) {
  density(point, gradient);
};

struct NoProposal {};

/// The model of a move, made of the caller's functors.
template <int Variables, class Density, class Proposal>
struct FunctorModel : ColumnsInMemory {
  using Real = Lane<double>;

  Density density;
  Proposal proposal;
  /// The bounds to map positions onto, or null if a position holds the variables themselves.
  const double* transform;

  __device__ void report(const Real* point, Real* values) const {
    constrain_point(ThreadWorkspace<Variables>(), transform, point, values);
  }

  __device__ Real log_density(const Real* point, Flag wanted) const {
    double x[Variables];
    if (!place(point, x) || !wanted.set) {
      return -infinity<Real>();
    }
    return log_jacobians(point) + density(x);
  }

  __device__ Real log_density(const Real* point, Flag /*wanted*/, Real* partials) const {
    double x[Variables];
    double found[Variables] = {};
    const Real value =
        place(point, x) ? log_jacobians(point) + density(x, found) : -infinity<Real>();
    for (int k = 0; k < Variables; ++k) {
      partials[k] = transform == nullptr
                        ? Real(found[k])
                        : constrain_derivative(point[k], low(k), high(k)) * found[k] +
                              log_jacobian_derivative(point[k], low(k), high(k));
    }
    return value;
  }

  __device__ void gradient(const Real* point, Flag wanted, Real* partials) const {
    log_density(point, wanted, partials);
  }

  __device__ double low(int k) const { return transform[2 * k]; }
  __device__ double high(int k) const { return transform[2 * k + 1]; }

  /// Gives the variables at a position, and returns false if one has rounded onto its bound.
  __device__ bool place(const Real* point, double* x) const {
    Real values[Variables];
    report(point, values);
    bool is_inside = true;
    for (int k = 0; k < Variables; ++k) {
      x[k] = values[k].value;
      is_inside &= transform == nullptr || (x[k] > low(k) && x[k] < high(k));
    }
    return is_inside;
  }

  __device__ Real log_jacobians(const Real* point) const {
    Real total = 0.0;
    for (int k = 0; k < Variables && transform != nullptr; ++k) {
      total = total + log_jacobian(point[k], low(k), high(k));
    }
    return total;
  }
};

template <int Variables, class Functor>
struct FunctorProposal {
  using Workspace = ThreadWorkspace<Variables>;
  static constexpr bool is_symmetric = false;

  Functor functor;

  template <class Model>
  __device__ FunctorProposal(const Segment& /*segment*/, Workspace& /*workspace*/,
                             const Model& model)
      : functor(model.proposal) {}

  __device__ static int normals() { return Functor::normals; }
  __device__ static int statements() { return 0; }

  __device__ Lane<double> propose(const Lane<double>* from, Lane<double>* to,
                                  Noise<Workspace>& noise) const {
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

template <int Variables, class Move, class Model>
__global__ void __launch_bounds__(gpu_segment_threads)
    advance_with_functors(const __grid_constant__ GpuSegment launch, Model model) {
  advance_chains<Variables, Variables, RowTeam<1>, Move>(launch, model);
}

template <int Variables, class Density, class Proposal>
DensityKernel kernel_of(Density density, Proposal proposal) {
  using Workspace = ThreadWorkspace<Variables>;
  using Model = FunctorModel<Variables, Density, Proposal>;
  return [density, proposal](const void* segment, void* stream) {
    const auto& launch = *static_cast<const GpuSegment*>(segment);
    void (*kernel)(GpuSegment, Model) = nullptr;
    if constexpr (is_same<Proposal, NoProposal>) {
      kernel =
          advance_with_functors<Variables,
                                MetropolisMove<Workspace, Model, NormalProposal<Workspace>>, Model>;
      if constexpr (HasGradient<Density>) {
        if (launch.segment.hamiltonian.trajectories != nullptr) {
          kernel = advance_with_functors<Variables, HamiltonianMove<Workspace, Model>, Model>;
        }
      }
    } else {
      kernel = advance_with_functors<
          Variables, MetropolisMove<Workspace, Model, FunctorProposal<Variables, Proposal>>, Model>;
    }
    const unsigned blocks = (launch.segment.chains + gpu_segment_threads - 1) / gpu_segment_threads;
    kernel<<<blocks, gpu_segment_threads, 0, static_cast<cudaStream_t>(stream)>>>(
        launch, Model{{}, density, proposal, launch.segment.transform});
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
/// If it also has `double operator()(const double* point, double* gradient) const`, which gives the
/// same and fills in the partial derivatives, the default moves are Hamiltonian.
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
  if constexpr (HasGradient<Density>) {
    model.gradient = [density](const Points& points, std::span<double> log_density,
                               const PointBlock<double>& gradient) {
      for (std::size_t chain = 0; chain < points.count; ++chain) {
        std::array<double, Variables> partials = {};
        log_density[chain] = density(point_of<Variables>(points, chain).data(), partials.data());
        for (int k = 0; k < Variables; ++k) {
          gradient(k, chain) = partials[k];
        }
      }
    };
  }
  model.kernel = kernel_of<Variables>(density, NoProposal());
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
      Proposal::normals, CompiledProposal{on_host, kernel_of<Variables>(density, proposal)}};
  return model;
}

}  // namespace tallywalk
