#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <cassert>
#include <filesystem>
#include <iterator>
#include <vector>

#include "kernels/cuda/compiler.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk::kernels {
namespace {

constexpr const char* steps_source =
#include "steps_source.inc"
    ;

constexpr const char* advice = "--backend cpu runs the same study without the GPU";

/// NVRTC opens its builtins library by name, which fails in a folder that the loader does not
/// search. Once the library beside NVRTC is loaded, the loader finds it by that name.
void load_builtins(void* nvrtc) {
  auto* const version = reinterpret_cast<decltype(&nvrtcVersion)>(dlsym(nvrtc, "nvrtcVersion"));
  int major = 0;
  int minor = 0;
  Dl_info origin{};
  if (version != nullptr && version(&major, &minor) == NVRTC_SUCCESS &&
      dladdr(reinterpret_cast<void*>(version), &origin) != 0) {
    const std::string name =
        "libnvrtc-builtins.so." + std::to_string(major) + "." + std::to_string(minor);
    dlopen(std::filesystem::path(origin.dli_fname).replace_filename(name).c_str(), RTLD_NOW);
  }
}

/// Returns NVRTC's library, or null. The toolkit that built the program is the last resort.
void* nvrtc_library() {
  static void* const library = [] {
    const std::string name = "libnvrtc.so." + std::to_string(__CUDACC_VER_MAJOR__);
    void* found = dlopen(name.c_str(), RTLD_NOW);
    if (found == nullptr) {
      found = dlopen((TALLYWALK_TOOLKIT_DIR "/" + name).c_str(), RTLD_NOW);
    }
    if (found != nullptr) {
      load_builtins(found);
    }
    return found;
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

/// Reads one of the program's outputs through its pair of functions. A text ends with a zero.
template <class Measure, class Read>
std::string output_of(nvrtcProgram program, Measure measure, Read read) {
  std::size_t size = 0;
  check(measure(program, &size));
  std::string output(size, '\0');
  check(read(program, output.data()));
  return output;
}

/// Returns a cubin, or for architecture 0 the PTX of the oldest supported GPU.
std::string compile(const std::string& source, int architecture) {
  const std::string whole = steps_source + source;
  nvrtcProgram program = nullptr;
  const auto destroy = TALLYWALK_NVRTC(nvrtcDestroyProgram);
  check(TALLYWALK_NVRTC(nvrtcCreateProgram)(&program, whole.c_str(), "formulas.cu", 0, nullptr,
                                            nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(destroy)> owner(&program, destroy);
  const std::string target =
      architecture == 0 ? "-arch=compute_75" : "-arch=sm_" + std::to_string(architecture);
  const char* const options[] = {target.c_str(), "--std=c++20", "--fmad=false",
                                 "--disable-warnings"};
  const nvrtcResult status =
      TALLYWALK_NVRTC(nvrtcCompileProgram)(program, std::size(options), options);
  const std::string log = output_of(program, TALLYWALK_NVRTC(nvrtcGetProgramLogSize),
                                    TALLYWALK_NVRTC(nvrtcGetProgramLog));
  check(status, log.substr(0, log.find('\0')));
  if (architecture == 0) {
    return output_of(program, TALLYWALK_NVRTC(nvrtcGetPTXSize), TALLYWALK_NVRTC(nvrtcGetPTX));
  }
  return output_of(program, TALLYWALK_NVRTC(nvrtcGetCUBINSize), TALLYWALK_NVRTC(nvrtcGetCUBIN));
}

}  // namespace

bool can_compile_kernels() {
  return nvrtc_library() != nullptr;
}

int KernelSource::compiler_version() {
  int major = 0;
  int minor = 0;
  check(TALLYWALK_NVRTC(nvrtcVersion)(&major, &minor));
  return 1000 * major + 10 * minor;
}

bool KernelSource::has_cubin_for(int architecture) {
  int count = 0;
  check(TALLYWALK_NVRTC(nvrtcGetNumSupportedArchs)(&count));
  std::vector<int> known(count);
  check(TALLYWALK_NVRTC(nvrtcGetSupportedArchs)(known.data()));
  return std::ranges::binary_search(known, architecture);
}

const std::string& KernelSource::image(int architecture) const {
  assert(!empty());
  const std::lock_guard lock(shared_->mutex);
  std::string& code = shared_->images[architecture];
  if (code.empty()) {
    code = compile(shared_->text, architecture);
  }
  return code;
}

}  // namespace tallywalk::kernels
