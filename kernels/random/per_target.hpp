// The functions and distributions for the instruction set that Highway is compiling. Include this
// after <hwy/foreach_target.h>, which includes its includer again for each set. It has no guard.

#include <hwy/highway.h>

#include "kernels/lanes/one_lane.hpp"
#include "kernels/random/family.hpp"
#include "kernels/random/stream.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {

// Highway's MulAdd rounds twice where there is no fused instruction, so those sets use one lane.
#if HWY_NATIVE_FMA && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
#include "kernels/lanes/simd.inl"
/// The lanes of `Vectors` vectors of 32-bit values.
template <int Vectors>
using CpuLanes = SimdLanes<Vectors * per_vector<u32>>;
#else
template <int Vectors>
using CpuLanes = OneLane;
#endif

#include "kernels/random/all.inl"

}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
