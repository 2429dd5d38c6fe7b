// The two functions of the NVIDIA driver that the library calls. The tests load this as libcuda.
#include <cuda.h>

namespace {

thread_local CUcontext current = nullptr;

}  // namespace

CUresult cuCtxGetCurrent(CUcontext* pctx) {
  *pctx = current;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
  current = ctx;
  return CUDA_SUCCESS;
}
