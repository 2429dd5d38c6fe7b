#include "kernels/birth_death/cuda/cells.hpp"
#include "kernels/cuda/compiled_kernel.cuh"
#include "kernels/cuda/compiler.hpp"

namespace tallywalk::kernels {
namespace {

constexpr u64 cell_threads = 256;
/// Few enough that a thread has several cells of a large array, which evens out their lengths.
constexpr u64 blocks_per_multiprocessor = 4;

std::string kernel_source(const std::string& function, int parameters) {
  return "namespace tallywalk::kernels::one_lane {\n" + function + R"(
struct Rates {
  static __device__ void call(const Lane<double>* inputs, const double* data, Lane<double>* results) {
    cell_rates(inputs, data, results);
  }
};
extern "C" __global__ void __launch_bounds__(256)
cells_kernel(const __grid_constant__ CellLaunch launch) {
  advance_cells_on_gpu<)" +
         std::to_string(parameters) + ", Rates>(launch);\n}\n}\n";
}

class GpuCellLauncher final : public CellLauncher {
 public:
  GpuCellLauncher(const KernelSource& source, std::span<const double> data, cudaStream_t stream)
      : stream_(stream),
        kernel_(source, "cells_kernel"),
        blocks_(stream_.attribute(cudaDevAttrMultiProcessorCount) * blocks_per_multiprocessor),
        reads_host_memory_(stream_.attribute(cudaDevAttrPageableMemoryAccess) != 0) {
    data_.upload(data);
    report_.resize(1);
    report_.zero();
  }

  void check_address(const void* address, const std::string& name) const override {
    const int device = stream_.pool().device();
    if (const int current = current_device(); current != device) {
      throw InputError("the cells were set up on GPU " + std::to_string(device) +
                           ", but the current device is GPU " + std::to_string(current),
                       "", "make that GPU the current device");
    }
    cudaPointerAttributes memory{};
    check(cudaPointerGetAttributes(&memory, address), "looking up an array");
    if (memory.type == cudaMemoryTypeUnregistered && !reads_host_memory_) {
      throw InputError(name + " is in host memory, which the GPU cannot use", name,
                       "give device or managed memory, or advance on the host");
    }
    if (memory.type == cudaMemoryTypeDevice && memory.device != device) {
      throw InputError(name + " is on GPU " + std::to_string(memory.device) +
                           ", but the current device is GPU " + std::to_string(device),
                       name, "put the arrays and the stream on the current device");
    }
  }

  void enqueue(const CellBatch& batch, u64 time_step) override {
    const u64 blocks = std::min(blocks_, (batch.count - 1) / cell_threads + 1);
    kernel_.launch(blocks, cell_threads, stream_,
                   CellLaunch{batch, time_step, data_.data(), report_.data()});
  }

  CellReport take_report() override {
    const CellReport report = report_.download(1).front();
    report_.zero();
    return report;
  }

 private:
  GpuStream stream_;
  CompiledKernel kernel_;
  u64 blocks_;
  bool reads_host_memory_;
  GpuArray<double> data_{stream_};
  GpuArray<CellReport> report_{stream_};
};

}  // namespace

std::unique_ptr<CellLauncher> make_gpu_cell_launcher(const std::string& source, int parameters,
                                                     std::span<const double> data, void* stream) {
  return std::make_unique<GpuCellLauncher>(KernelSource(kernel_source(source, parameters)), data,
                                           static_cast<cudaStream_t>(stream));
}

}  // namespace tallywalk::kernels
