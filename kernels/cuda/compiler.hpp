// Compiles kernels at run time. NVRTC's library is opened only when it is needed.
#pragma once

#include <string>

namespace tallywalk::kernels {

/// Whether NVRTC's library can be opened.
bool can_compile_kernels();

/// PTX for `source`, which sees every kind's step/one_lane.hpp. Throws a `RunError` on failure.
std::string compile_to_ptx(const std::string& source);

}  // namespace tallywalk::kernels
