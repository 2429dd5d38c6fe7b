// What the functions of the C interface share.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tallywalk/errors.hpp"
#include "tallywalk/options.hpp"
#include "tallywalk/tallywalk.h"

namespace tallywalk {

/// Runs `action`, and turns whatever it throws into a status and this thread's last error.
tallywalk_status guarded(const std::function<void()>& action) noexcept;

/// Throws an `InputError` if the argument is null.
template <class T>
T* given(T* argument, const char* name) {
  if (argument == nullptr) {
    throw InputError(std::string("the argument ") + name + " is null");
  }
  return argument;
}

/// Sets the handle to what `make` returns, or to null.
template <class Handle, class Make>
tallywalk_status create(Handle** handle, Make make) noexcept {
  return guarded([&] {
    *given(handle, "for the new handle") = nullptr;
    *handle = new Handle{make()};
  });
}

std::vector<std::string> texts_of(const char* const* texts, std::size_t count, const char* name);
Options options_of(const tallywalk_options* options);

}  // namespace tallywalk
