#include <dlfcn.h>
#include <nvrtc.h>

#include <iterator>
#include <memory>

#include "kernels/cuda/compiler.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk::kernels {
namespace {

constexpr const char* steps_source =
#include "steps_source.inc"
    ;

// PTX for the oldest supported GPU runs on all later ones.
constexpr const char* options[] = {"--gpu-architecture=compute_75", "--std=c++20", "--fmad=false",
                                   "--disable-warnings"};
constexpr const char* advice = "--backend cpu runs the same study without the GPU";

/// Null if there is none. The toolkit that built the program serves if the loader knows no other.
void* nvrtc_library() {
  static void* const library = [] {
    const std::string name = "libnvrtc.so." + std::to_string(__CUDACC_VER_MAJOR__);
    void* found = dlopen(name.c_str(), RTLD_NOW);
    return found != nullptr ? found : dlopen((TALLYWALK_TOOLKIT_DIR "/" + name).c_str(), RTLD_NOW);
  }();
  return library;
}

template <class Function>
Function* find(const char* name) {
  void* address = nvrtc_library() != nullptr ? dlsym(nvrtc_library(), name) : nullptr;
  if (address == nullptr) {
    throw RunError("formulas on a GPU need NVRTC, and its library libnvrtc was not found", "",
                   std::string("add the CUDA toolkit's libraries to LD_LIBRARY_PATH; ") + advice);
  }
  return reinterpret_cast<Function*>(address);
}

#define TALLYWALK_NVRTC(name) find<decltype(name)>(#name)

void check(nvrtcResult status, const std::string& log = {}) {
  if (status != NVRTC_SUCCESS) {
    throw RunError(
        std::string("NVRTC failed: ") + TALLYWALK_NVRTC(nvrtcGetErrorString)(status) + "\n" + log,
        "", advice);
  }
}

/// Reads a text of the program through its pair of functions. The size counts a final zero.
template <class Measure, class Read>
std::string text_of(nvrtcProgram program, Measure measure, Read read) {
  std::size_t size = 0;
  check(measure(program, &size));
  std::string text(size, '\0');
  check(read(program, text.data()));
  return text.c_str();
}

}  // namespace

bool can_compile_kernels() {
  return nvrtc_library() != nullptr;
}

std::string compile_to_ptx(const std::string& source) {
  const std::string whole = steps_source + source;
  nvrtcProgram program = nullptr;
  const auto destroy = TALLYWALK_NVRTC(nvrtcDestroyProgram);
  check(TALLYWALK_NVRTC(nvrtcCreateProgram)(&program, whole.c_str(), "formulas.cu", 0, nullptr,
                                            nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(destroy)> owner(&program, destroy);
  const nvrtcResult status =
      TALLYWALK_NVRTC(nvrtcCompileProgram)(program, std::size(options), options);
  check(status, text_of(program, TALLYWALK_NVRTC(nvrtcGetProgramLogSize),
                        TALLYWALK_NVRTC(nvrtcGetProgramLog)));
  return text_of(program, TALLYWALK_NVRTC(nvrtcGetPTXSize), TALLYWALK_NVRTC(nvrtcGetPTX));
}

}  // namespace tallywalk::kernels
