// Batches on one GPU.
#pragma once

#include <memory>
#include <string>

#include "kernels/birth_death/batch.hpp"

namespace tallywalk::kernels {

std::unique_ptr<DirectBatch> make_gpu_direct_batch(int device, const BatchStart& start);

/// PTX for the thinning kernel, given the source of a printed function named `thinned_rates`.
std::string compile_thinning_kernel(const std::string& rates);

/// `data` is what that function reads.
std::unique_ptr<ThinningBatch> make_gpu_thinning_batch(int device, const BatchStart& start,
                                                       const std::string& ptx,
                                                       std::span<const double> data);

}  // namespace tallywalk::kernels
