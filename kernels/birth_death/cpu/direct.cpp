#include "kernels/birth_death/cpu/batches.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/birth_death/cpu/direct.cpp"
#include <hwy/foreach_target.h>

#include "kernels/birth_death/cpu/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {
namespace {

using L = CpuLanes<1>;

void draw_starts(const BatchStart& start, u64 first, u32 count, double* states) {
  for (u32 k = 0; k < count; k += L::count) {
    store(draw_start_state<L>(start.law, start.states, start.key,
                              L::iota() + static_cast<u32>(first + k), first >> 32),
          states + k);
  }
}

void draw_populations(const DirectInterval& law, u32 first, u32 count, double* states) {
  for (u32 k = 0; k < count; k += L::count) {
    store(draw_population<L>(law, L::iota() + (first + k), L::load(states + k)), states + k);
  }
}

}  // namespace
}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tallywalk::kernels {
namespace {

HWY_EXPORT(draw_starts);
HWY_EXPORT(draw_populations);

class CpuDirectBatch final : public DirectBatch {
 public:
  explicit CpuDirectBatch(const BatchStart& start) : start_(start) {}

  u32 width() const override { return 16; }
  u32 capacity() const override { return cpu_batch; }

  void begin(u64 first, u32 count) override {
    first_ = static_cast<u32>(first);
    count_ = count;
    draw_starts_on_cpu(start_, first, count, states_);
  }

  void advance(const DirectInterval& law) override {
    HWY_DYNAMIC_DISPATCH(draw_populations)(law, first_, count_, states_.data());
  }

  std::span<const CountedState> count_states() override {
    return list_states(states_, count_, list_);
  }

 private:
  BatchStart start_;
  u32 first_ = 0;
  u32 count_ = 0;
  alignas(64) BatchColumn<double> states_{};
  BatchColumn<CountedState> list_{};
};

}  // namespace

void draw_starts_on_cpu(const BatchStart& start, u64 first, u32 count,
                        BatchColumn<double>& states) {
  HWY_DYNAMIC_DISPATCH(draw_starts)(start, first, count, states.data());
}

std::unique_ptr<DirectBatch> make_cpu_direct_batch(const BatchStart& start) {
  return std::make_unique<CpuDirectBatch>(start);
}

}  // namespace tallywalk::kernels
#endif
