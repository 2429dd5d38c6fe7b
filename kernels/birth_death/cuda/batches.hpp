// Batches on one GPU.
#pragma once

#include <memory>
#include <string>

#include "kernels/birth_death/batch.hpp"
#include "kernels/cuda/compiler.hpp"

namespace tallywalk::kernels {

std::unique_ptr<DirectBatch> make_gpu_direct_batch(int device, const BatchStart& start);

/// The source of the thinning kernel, given the source of a printed function named `thinned_rates`.
KernelSource thinning_kernel_source(const std::string& rates);

/// `data` is what that function reads.
std::unique_ptr<ThinningBatch> make_gpu_thinning_batch(int device, const BatchStart& start,
                                                       const KernelSource& source,
                                                       std::span<const double> data);

}  // namespace tallywalk::kernels
