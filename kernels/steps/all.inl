// Everything that is written on lanes, in order of use. The .inl files have no namespace, includes
// or guards of their own, because they are compiled once for each instruction set.
// clang-format off
#include "../random/philox.inl"
// clang-format on
