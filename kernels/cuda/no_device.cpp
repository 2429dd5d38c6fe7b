// Stands for devices.cu and compiler.cu in a build without the CUDA toolkit.
#include "kernels/cuda/compiler.hpp"
#include "kernels/cuda/devices.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk::kernels {

Gpus find_gpus() {
  return {.absence = "this program was built without CUDA"};
}

bool can_compile_kernels() {
  return false;
}

std::string compile_to_ptx(const std::string& /*source*/) {
  throw DeviceError(find_gpus().absence);
}

}  // namespace tallywalk::kernels
