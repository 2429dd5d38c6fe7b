// Property tests with RapidCheck.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace tallywalk {

/// Checks a property on 100 cases from a fixed seed.
template <class Property>
void expect_always(Property property) {
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{},
                                                rc::detail::TestParams{.seed = 2027});
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << result;
}

}  // namespace tallywalk
