// The steps of birth-death processes on lanes, in order of use.

// clang-format off
#include "events.inl"
#include "rounded_zero.inl"
#include "cells.inl"
#include "direct.inl"
#include "thinning.inl"
// clang-format on
