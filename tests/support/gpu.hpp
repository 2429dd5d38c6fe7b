#pragma once

#include <gtest/gtest.h>

#include "tallywalk/options.hpp"

namespace tallywalk {

/// The base of the tests that need a device, real or emulated.
class GpuTest : public testing::Test {
 protected:
  void SetUp() override {
    if (devices().size() < 2) {
      GTEST_SKIP() << "there is no CUDA device";
    }
  }
};

}  // namespace tallywalk
