// The birth-death launchers for one GPU.
#pragma once

#include <memory>
#include <string>

#include "kernels/birth_death/launcher.hpp"
#include "kernels/cuda/compiler.hpp"

namespace tallywalk::kernels {

/// Each of these copies the tables that `plan` points to onto the device.
std::unique_ptr<EventLauncher> make_gpu_event_launcher(int device, const EventPlan& plan);
std::unique_ptr<DirectLauncher> make_gpu_direct_launcher(int device, const DirectPlan& plan);

/// The source of the thinning kernel, given the source of a printed function named `thinned_rates`.
KernelSource thinning_kernel_source(const std::string& rates);

/// `data` and `numbers` are the tables and the constants that that function reads.
std::unique_ptr<ThinningLauncher> make_gpu_thinning_launcher(int device, const KernelSource& source,
                                                             std::span<const double> data,
                                                             std::span<const double> numbers);

}  // namespace tallywalk::kernels
