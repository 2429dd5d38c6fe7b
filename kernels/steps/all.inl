// Everything that is written on lanes, in order of use. The .inl files have no namespace, includes
// or guards of their own, because they are compiled once for each instruction set.
// clang-format off
#include "../lanes/reals.inl"
#include "../lanes/exponentials.inl"
#include "../lanes/trigonometry.inl"
#include "../lanes/log_gamma.inl"
#include "../lanes/operations.inl"
#include "../random/philox.inl"
#include "../random/reader.inl"
#include "../random/words.inl"
#include "../random/saddle_point.inl"
#include "../random/counts.inl"
#include "../random/continuous.inl"
#include "../random/densities.inl"
#include "../random/start.inl"
#include "events.inl"
#include "cells.inl"
#include "finite_chain.inl"
#include "direct.inl"
#include "thinning.inl"
// clang-format on
