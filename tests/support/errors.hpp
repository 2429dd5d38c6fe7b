#pragma once

#include <gmock/gmock.h>

#include <string>

#include "tallywalk/errors.hpp"

namespace tallywalk {

/// Matches a callable that throws a `Kind` whose text holds every one of `words`.
template <class Kind = InputError, class... Words>
auto fails_with(const Words&... words) {
  return testing::ThrowsMessage<Kind>(testing::AllOf(testing::HasSubstr(words)...));
}

}  // namespace tallywalk
