// The functions and distributions on lanes, in order of use. The .inl files have no namespace,
// includes or guards of their own, because they are compiled once for each instruction set.

// clang-format off
#include "../lanes/reals.inl"
#include "../lanes/exponentials.inl"
#include "../lanes/trigonometry.inl"
#include "../lanes/log_gamma.inl"
#include "../lanes/sigmoids.inl"
#include "../lanes/transform.inl"
#include "../lanes/operations.inl"
#include "philox.inl"
#include "reader.inl"
#include "words.inl"
#include "fine_draws.inl"
#include "whole_waits.inl"
#include "saddle_point.inl"
#include "counts.inl"
#include "continuous.inl"
#include "densities.inl"
#include "derived.inl"
#include "family.inl"
#include "start.inl"
// clang-format on
