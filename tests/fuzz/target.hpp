// What the libFuzzer targets share. A reader may refuse its input, but only with the library's
// errors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "tallywalk/errors.hpp"

namespace tallywalk {

template <class Read>
void try_to(Read read) {
  try {
    read();
  } catch (const Error& error) {
    if (error.message().empty()) {
      __builtin_trap();
    }
  }
}

/// Each target defines this.
void fuzz(std::string_view bytes);

}  // namespace tallywalk

// NOLINTNEXTLINE(readability-identifier-naming,misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tallywalk::try_to([&] { tallywalk::fuzz({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
