// The steps of real-valued chains on lanes, in order of use.

// clang-format off
#include "noise.inl"
#include "step.inl"
#include "segment.inl"
#include "sums.inl"
// clang-format on
