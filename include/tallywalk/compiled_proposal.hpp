// A proposal that comes with a kernel. tallywalk/compiled_density.cuh makes one.
#pragma once

#include "tallywalk/samplers.hpp"

namespace tallywalk {

/// As the `propose` of a `ProposalFunction`, this lets the model run on a GPU.
struct CompiledProposal {
  decltype(ProposalFunction::propose) on_host;
  /// The steps of this proposal, compiled together with the model's density.
  DensityKernel kernel;

  void operator()(const Points& from, const Points& noise, const PointBlock<double>& to,
                  std::span<double> log_ratio) const {
    on_host(from, noise, to, log_ratio);
  }
};

}  // namespace tallywalk
