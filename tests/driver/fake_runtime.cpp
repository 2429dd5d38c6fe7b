// These definitions take the place of the shared CUDA runtime's, and follow its documentation.
#include "tests/driver/fake_runtime.hpp"

#include <cuda.h>

#include <string_view>

using tallywalk::FakeGpu;

namespace {

tallywalk::FakeMachine* machine = nullptr;

/// The GPU of the thread's context, or null. The address of a GPU stands for its context.
FakeGpu* bound_gpu() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return reinterpret_cast<FakeGpu*>(context);
}

/// A call that needs a context opens GPU 0 on a thread that has none.
cudaError_t need_context() {
  return bound_gpu() == nullptr ? cudaSetDevice(0) : cudaSuccess;
}

}  // namespace

tallywalk::FakeMachine::FakeMachine() {
  machine = this;
}

tallywalk::FakeMachine::~FakeMachine() {
  cuCtxSetCurrent(nullptr);
  machine = nullptr;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-named-parameter)
cudaError_t cudaGetLastError() {
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = machine->driver_version;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = static_cast<int>(machine->gpus.size());
  return machine->counting;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {.name = "fake", .uuid = {{static_cast<char>(device)}}};
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int) {
  const bool is_major = which == cudaDevAttrComputeCapabilityMajor;
  *value = is_major ? machine->architecture / 10 : machine->architecture % 10;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = bound_gpu() == nullptr ? 0 : static_cast<int>(bound_gpu() - machine->gpus.data());
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  FakeGpu& gpu = machine->gpus.at(device);
  if (gpu.opening == cudaSuccess) {
    gpu.has_context = true;
    cuCtxSetCurrent(reinterpret_cast<CUcontext>(&gpu));
  }
  return gpu.opening;
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  *available = *total = 1 << 20;
  return need_context();
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t*, unsigned) {
  return need_context();
}

cudaError_t cudaStreamDestroy(cudaStream_t) {
  return need_context();
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption*, void**,
                                unsigned, cudaLibraryOption*, void**, unsigned) {
  const bool is_elf = std::string_view(static_cast<const char*>(code), 4) == "\177ELF";
  machine->images.emplace_back(is_elf ? "cubin" : "ptx");
  *library = reinterpret_cast<cudaLibrary_t>(machine);
  return cudaSuccess;
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t*, cudaLibrary_t, const char*) {
  return cudaSuccess;
}

/// Loading is lazy, so this is the first call that can refuse a kernel.
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, const void*) {
  need_context();
  const bool needs_jit = !machine->images.empty() && machine->images.back() == "ptx";
  return needs_jit && !machine->has_jit ? cudaErrorJitCompilationDisabled : bound_gpu()->loading;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-named-parameter)
