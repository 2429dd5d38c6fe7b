#include "kernels/birth_death/cpu/launchers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/birth_death/cpu/direct.cpp"
#include <hwy/foreach_target.h>

#include "kernels/birth_death/cpu/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {
namespace {

using L = CpuLanes<1>;

void draw_populations(const DirectPlan& plan, u32 observation, u64 first, u32 count,
                      double* states) {
  const u32 high = first >> 32;
  for (u32 k = 0; k < count; k += L::count) {
    const On<L, u32> number = L::iota() + static_cast<u32>(first + k);
    const On<L, double> before =
        observation == 0 ? starts_of<L>(plan.start, number, high) : L::load(states + k);
    store(draw_population<L>(plan, observation, number, high, before), states + k);
  }
}

}  // namespace
}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tallywalk::kernels {
namespace {

HWY_EXPORT(draw_populations);

class CpuDirectLauncher final : public DirectLauncher {
 public:
  explicit CpuDirectLauncher(const DirectPlan& plan) : plan_(plan) {}

  u32 width() const override { return 16; }
  u32 capacity() const override { return cpu_batch; }

  u32 advance(u64 first, u32 count, u32 observation, PopulationSink& sink) override {
    HWY_DYNAMIC_DISPATCH(draw_populations)(plan_, observation, first, count, states_.data());
    sink.add(observation, std::span(states_).first(count));
    return observation + 1;
  }

  void drain(PopulationSink& /*sink*/) override {}

 private:
  DirectPlan plan_;
  alignas(64) BatchColumn<double> states_{};
};

}  // namespace

std::unique_ptr<DirectLauncher> make_cpu_direct_launcher(const DirectPlan& plan) {
  return std::make_unique<CpuDirectLauncher>(plan);
}

}  // namespace tallywalk::kernels
#endif
