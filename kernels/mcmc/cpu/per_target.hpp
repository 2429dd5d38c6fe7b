// The steps of real-valued chains for the instruction set that Highway is compiling. Like
// kernels/random/per_target.hpp, it has no guard.

#include "kernels/mcmc/step/parameters.hpp"
#include "kernels/random/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {
#include "kernels/mcmc/step/all.inl"
}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
