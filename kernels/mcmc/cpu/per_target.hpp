// The steps of real-valued chains for the instruction set that Highway is compiling. Like
// kernels/random/per_target.hpp, it has no guard.

#include "kernels/mcmc/step/parameters.hpp"
#include "kernels/random/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {

#include "kernels/mcmc/step/all.inl"

using WideLanes = CpuLanes<4>;
using NarrowLanes = CpuLanes<1>;

#if HWY_NATIVE_FMA && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
/// Half as many lanes as `NarrowLanes`, in one vector. They can hold only 64-bit values.
struct HalfLanes : SimdLanes<per_vector<double>> {
  static TALLYWALK_INLINE Of<u64> iota() {
    Of<u64> numbers;
    numbers.part[0] = hn::Iota(Tag<u64>(), 0);
    return numbers;
  }
};
#else
using HalfLanes = OneLane;
#endif

/// The number of a batch's chains that the lanes from column `lane` on hold.
template <class L>
int chains_from(const Segment& segment, u32 lane) {
  return static_cast<int>(std::min<u32>(segment.chains - lane, L::count));
}

}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
