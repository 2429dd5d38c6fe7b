// A kernel that is compiled at run time.
#pragma once

#include <string>

#include "kernels/cuda/compiler.hpp"
#include "kernels/cuda/runtime.cuh"

namespace tallywalk::kernels {

class CompiledKernel {
 public:
  /// Finds the `extern "C"` kernel `name` for the current device.
  CompiledKernel(const KernelSource& source, const char* name) {
    const int architecture = current_architecture();
    library_ = source.library(architecture, [&] {
      load_best_image(source, architecture, name);
      return library_;
    });
    check(cudaLibraryGetKernel(&kernel_, static_cast<cudaLibrary_t>(library_.get()), name),
          "loading compiled formulas");
  }

  /// How many blocks of the kernel the device runs at once.
  int resident_blocks(const GpuStream& stream, int threads) const {
    return stream.resident_blocks(static_cast<const void*>(kernel_), threads, 0);
  }

  /// The arguments must have exactly the types of the kernel's parameters.
  template <class... Arguments>
  void launch(unsigned blocks, unsigned threads, const GpuStream& stream,
              Arguments... arguments) const {
    stream.launch_untyped(static_cast<const void*>(kernel_), {blocks, threads}, arguments...);
  }

 private:
  static int current_architecture() {
    const int device = current_device();
    return 10 * device_attribute(cudaDevAttrComputeCapabilityMajor, device) +
           device_attribute(cudaDevAttrComputeCapabilityMinor, device);
  }

  static bool refuses_ptx(cudaError_t status) {
    return status == cudaErrorUnsupportedPtxVersion || status == cudaErrorJitCompilerNotFound ||
           status == cudaErrorJitCompilationDisabled || status == cudaErrorInvalidPtx ||
           status == cudaErrorNoKernelImageForDevice;
  }

  /// Takes a cubin where the driver cannot take PTX: one that is older than NVRTC, or whose JIT
  /// compiler is missing or off.
  void load_best_image(const KernelSource& source, int architecture, const char* name) {
    const bool has_cubin = KernelSource::has_cubin_for(architecture);
    int driver = 0;
    check(cudaDriverGetVersion(&driver), "reading the driver's version");
    if (!has_cubin || driver >= KernelSource::compiler_version()) {
      const cudaError_t status = load(source.ptx(), name);
      if (!has_cubin || !refuses_ptx(status)) {
        check(status, "loading compiled formulas");
        return;
      }
      discard_last_error();
    }
    check(load(source.cubin(architecture), name), "loading compiled formulas");
  }

  cudaError_t load(const std::string& image, const char* name) {
    cudaLibrary_t library = nullptr;
    cudaError_t status =
        cudaLibraryLoadData(&library, image.data(), nullptr, nullptr, 0, nullptr, nullptr, 0);
    if (status == cudaSuccess) {
      library_.reset(library, cudaLibraryUnload);
      status = cudaLibraryGetKernel(&kernel_, library, name);
    }
    // Loading is lazy, so the driver may not see the code until it is asked about the kernel.
    cudaFuncAttributes attributes{};
    return status != cudaSuccess
               ? status
               : cudaFuncGetAttributes(&attributes, static_cast<const void*>(kernel_));
  }

  std::shared_ptr<void> library_;
  cudaKernel_t kernel_ = nullptr;
};

}  // namespace tallywalk::kernels
