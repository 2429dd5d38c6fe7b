#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "check.hpp"

/// A copy that the host and the device can both use, until the program ends.
template <class T>
std::span<T> managed(const std::vector<T>& values) {
  T* memory = nullptr;
  check(cudaMallocManaged(&memory, values.size() * sizeof(T)) == cudaSuccess, "there is memory");
  std::ranges::copy(values, memory);
  return {memory, values.size()};
}
