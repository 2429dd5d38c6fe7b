// Advances a caller's cells in device memory, in the caller's stream.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "kernels/birth_death/step/parameters.hpp"

namespace tallywalk::kernels {

/// Launches the kernel of `advance` on the device that was current when it was made.
class CellLauncher {
 public:
  virtual ~CellLauncher() = default;
  /// Throws an `InputError` about `name` unless the device can use memory at `address`.
  virtual void check_address(const void* address, const std::string& name) const = 0;
  virtual void enqueue(const CellBatch& batch, u64 time_step) = 0;
  /// Waits for the stream, and reports on all launches since the last call.
  virtual CellReport take_report() = 0;
};

/// `source` defines the function `cell_rates` of n and the parameters, which reads `data`.
std::unique_ptr<CellLauncher> make_gpu_cell_launcher(const std::string& source, int parameters,
                                                     std::span<const double> data, void* stream);

}  // namespace tallywalk::kernels
