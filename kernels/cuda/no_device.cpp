// Stands for devices.cu in a build without the CUDA toolkit.
#include "kernels/cuda/devices.hpp"

namespace tallywalk::kernels {

Gpus find_gpus() {
  return {.absence = "this program was built without CUDA"};
}

}  // namespace tallywalk::kernels
