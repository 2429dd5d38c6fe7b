// The step of reaction networks, in order of use.

// clang-format off
#include "bundle.inl"
#include "direct.inl"
#include "general.inl"
#include "step.inl"
// clang-format on
