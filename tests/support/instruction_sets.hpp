#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace tallywalk {

/// Calls `test` with Highway's dispatch held to each instruction set that this CPU has.
template <class Test>
void on_every_instruction_set(Test test) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace tallywalk
