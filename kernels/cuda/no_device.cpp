// Replaces devices.cu and compiler.cu in a build without the CUDA toolkit.
#include "kernels/cuda/compiler.hpp"
#include "kernels/cuda/devices.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk::kernels {

Gpus find_gpus() {
  return {.absence = "this program was built without CUDA"};
}

std::string why_unusable(int /*device*/) {
  return find_gpus().absence;
}

DeviceScope::DeviceScope(int device) {
  throw DeviceError(why_unusable(device));
}

DeviceScope::~DeviceScope() = default;

bool can_compile_kernels() {
  return false;
}

}  // namespace tallywalk::kernels
