// Finds the GPUs.
#pragma once

#include <string>
#include <vector>

namespace tallywalk::kernels {

struct Gpus {
  /// By device number.
  std::vector<std::string> names;
  /// Why there are none.
  std::string absence;
};

Gpus find_gpus();

}  // namespace tallywalk::kernels
