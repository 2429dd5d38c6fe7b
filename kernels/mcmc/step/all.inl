// The steps of real-valued chains on lanes, in order of use.

// clang-format off
#include "noise.inl"
#include "chain.inl"
#include "metropolis.inl"
#include "hamiltonian.inl"
#include "gibbs.inl"
#include "sums.inl"
// clang-format on
