// What the functions of the C interface share.
#pragma once

#include <string>
#include <vector>

#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"
#include "tallywalk/options.hpp"
#include "tallywalk/tallywalk.h"

namespace tallywalk {

/// Turns the exception that is being handled into a status and this thread's last error.
tallywalk_status record_exception() noexcept;

template <class Action>
tallywalk_status guarded(Action action) {
  const FloatingPointScope scope;
  try {
    action();
    return TALLYWALK_OK;
  } catch (...) {
    return record_exception();
  }
}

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
tallywalk_status create(Handle** handle, Make make) {
  return guarded([&] {
    *given(handle, "for the new handle") = nullptr;
    *handle = new Handle{make()};
  });
}

std::vector<std::string> texts_of(const char* const* texts, std::size_t count, const char* name);
Options options_of(const tallywalk_options* options);

}  // namespace tallywalk
