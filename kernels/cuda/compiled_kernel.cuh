// A kernel that was compiled at run time.
#pragma once

#include <string>

#include "kernels/cuda/runtime.cuh"

namespace tallywalk::kernels {

class CompiledKernel {
 public:
  /// `name` is an `extern "C"` kernel in what `compile_to_ptx` gave.
  CompiledKernel(const std::string& ptx, const char* name) {
    cudaLibrary_t library = nullptr;
    check(cudaLibraryLoadData(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0),
          "loading compiled formulas");
    library_.reset(library);
    check(cudaLibraryGetKernel(&kernel_, library, name), "finding a compiled kernel");
  }

  /// The arguments must have exactly the types of the kernel's parameters.
  template <class... Arguments>
  void launch(unsigned blocks, unsigned threads, const GpuStream& stream,
              Arguments... arguments) const {
    void* addresses[] = {static_cast<void*>(&arguments)...};
    check(cudaLaunchKernel(static_cast<const void*>(kernel_), blocks, threads, addresses, 0,
                           stream.get()),
          "launching a kernel");
  }

 private:
  struct Unload {
    void operator()(cudaLibrary_t library) const { cudaLibraryUnload(library); }
  };

  std::unique_ptr<std::remove_pointer_t<cudaLibrary_t>, Unload> library_;
  cudaKernel_t kernel_ = nullptr;
};

}  // namespace tallywalk::kernels
