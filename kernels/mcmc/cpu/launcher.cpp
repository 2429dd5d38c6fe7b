// clang-format off
#include "kernels/lanes/instruction_order.hpp"
// clang-format on

#include "kernels/mcmc/cpu/launcher.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/mcmc/cpu/launcher.cpp"
#include <hwy/foreach_target.h>

#include "kernels/mcmc/cpu/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {
namespace {

#include "kernels/mcmc/cpu/models.inl"

template <class L>
int chains_from(const Segment& segment, u32 lane) {
  return static_cast<int>(std::min<u32>(segment.chains - lane, L::count));
}

template <class L, class Proposal>
TALLYWALK_RARE bool metropolis(const SamplerPlan& plan, const Segment& segment, u32 lane,
                               Interpreter& interpreter, Proposal proposal) {
  return metropolis_segment<L, capacity, BufferedVariates<L>>(
      segment, lane, segment.variables,
      PlannedModel<L>{plan, interpreter, chains_from<L>(segment, lane)}, std::move(proposal));
}

template <class L, bool OnlyNormal>
TALLYWALK_RARE bool gibbs(const SamplerPlan& plan, const Segment& segment, u32 lane,
                          Interpreter& interpreter) {
  return gibbs_segment<L, capacity, BufferedVariates<L>>(
      segment, lane, segment.variables,
      PlannedModel<L, OnlyNormal>{plan, interpreter, chains_from<L>(segment, lane)});
}

/// For models that draw nothing but normals.
template <class L>
bool advance_normal(const SamplerPlan& plan, const Segment& segment, u32 lane,
                    Interpreter& interpreter) {
  return plan.is_gibbs
             ? gibbs<L, true>(plan, segment, lane, interpreter)
             : metropolis<L>(plan, segment, lane, interpreter,
                             NormalProposal<L, capacity>{segment.step, segment.variables});
}

/// Rejection loops run until their last lane is done, so these models take narrow lanes.
bool advance_other(const SamplerPlan& plan, const Segment& segment, u32 lane,
                   Interpreter& interpreter) {
  const int chains = chains_from<NarrowLanes>(segment, lane);
  if (plan.is_gibbs) {
    return gibbs<NarrowLanes, false>(plan, segment, lane, interpreter);
  }
  if (plan.statements.empty()) {
    return metropolis<NarrowLanes>(plan, segment, lane, interpreter,
                                   CalledProposal{plan, static_cast<std::size_t>(chains)});
  }
  return metropolis<NarrowLanes>(
      plan, segment, lane, interpreter,
      StatedProposal<NarrowLanes, PlannedModel<NarrowLanes>>{{plan, interpreter, chains}});
}

bool advance_block(const SamplerPlan& plan, const Segment& segment, Interpreter& interpreter) {
  bool is_normal = plan.is_gibbs || (plan.statements.empty() && !plan.proposal_function.propose);
  for (const Statement line : plan.statements) {
    is_normal &= line.family == Family::normal;
  }
  for (u32 lane = 0; lane < segment.chains;) {
    const bool is_wide = is_normal && segment.chains - lane > 2 * NarrowLanes::count;
    if (!(is_wide     ? advance_normal<WideLanes>(plan, segment, lane, interpreter)
          : is_normal ? advance_normal<NarrowLanes>(plan, segment, lane, interpreter)
                      : advance_other(plan, segment, lane, interpreter))) {
      return false;
    }
    // NOLINTNEXTLINE(misc-redundant-expression): the two are equal on a CPU without vectors.
    lane += is_wide ? WideLanes::count : NarrowLanes::count;
  }
  return true;
}

struct BinBuffer {
  alignas(64) u32 bins[longest_cpu_segment * NarrowLanes::count];

  TALLYWALK_INLINE void operator()(u32 t, const On<NarrowLanes, u32>& values) {
    store(values, bins + t * NarrowLanes::count);
  }

  TALLYWALK_INLINE void count_into(u64* histogram, u32 steps, int chains) const {
    for (const u32* row = bins; row != bins + steps * NarrowLanes::count;
         row += NarrowLanes::count) {
      if (chains == NarrowLanes::count) {
        TALLYWALK_UNROLL
        for (int lane = 0; lane < NarrowLanes::count; ++lane) {
          ++histogram[row[lane]];
        }
      } else {
        for (int lane = 0; lane < chains; ++lane) {
          ++histogram[row[lane]];
        }
      }
    }
  }
};

/// Takes the leg by value, so that the compiler knows that no store changes it.
void observe_block(const Segment segment,
                   u64* tally) {  // NOLINT(performance-unnecessary-value-param)
  for (u32 lane = 0; lane < segment.kept_chains; ++lane) {
    for (int k = 0; k < segment.variables; ++k) {
      keep_draws(segment, lane, k);
    }
  }
  BinBuffer buffer;
  for (u32 lane = 0; lane < segment.chains; lane += NarrowLanes::count) {
    for (int k = 0; k < segment.variables; ++k) {
      add_moments<NarrowLanes>(segment, lane, k, buffer);
      buffer.count_into(tally + TallyWords{segment.variables}.histogram(k), segment.steps,
                        chains_from<NarrowLanes>(segment, lane));
    }
    for (u32 part = lane; part < lane + chains_from<NarrowLanes>(segment, lane);
         part += ProductLanes::count) {
      for (int k = 0; k < segment.variables; ++k) {
        if (segment.is_lagged()) {
          add_lags<ProductLanes>(segment, part, k);
        }
        add_products<ProductLanes>(segment, part, k);
      }
    }
  }
}

void start_block(const Segment& segment) {
  for (u32 lane = 0; lane < segment.chains; ++lane) {
    start_chain<capacity>(segment, lane);
  }
}

struct PlainAdd {
  void operator()(u64* word, u64 amount) const { *word += amount; }
};

void finish_block(const Segment segment,
                  u64* tally) {  // NOLINT(performance-unnecessary-value-param)
  for (int k = 0; k < segment.variables; ++k) {
    for (u32 lane = 0; lane < segment.chains; ++lane) {
      finish_chain(segment, lane, k, tally, PlainAdd());
    }
  }
}

}  // namespace
}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tallywalk::kernels {

HWY_EXPORT(start_block);
HWY_EXPORT(advance_block);
HWY_EXPORT(observe_block);
HWY_EXPORT(finish_block);

Segment CpuMcmcLauncher::segment() {
  Segment segment = plan_.segment(first_chain_, chains_);
  segment.stride = stride_;
  segment.state = state_.data();
  segment.window = window_.data();
  segment.window_mask = window_steps_ - 1;
  segment.sums = sums_.data();
  segment.kept = kept_.data();
  return segment;
}

// Either way a leg's draws of one variable take 8 KiB, and stay in the cache until they are summed.
u32 CpuMcmcLauncher::open(u32 first_chain, u32 chains) {
  const bool is_narrow = chains <= block_step;
  const u32 segment_steps = is_narrow ? longest_cpu_segment : lags;
  const int variables = plan_.variables;
  const Segment shape = plan_.segment(first_chain, chains);
  first_chain_ = first_chain;
  chains_ = chains;
  // Many rows that lie a power of two apart would compete for a few sets of the cache.
  stride_ = is_narrow ? block_step : block_points + (variables > 4 ? 8 : 0);
  window_steps_ = shape.is_lagged() ? 2 * segment_steps : segment_steps;
  state_.assign(StateRows{variables}.size() * stride_, 0);
  if (plan_.steps > 0) {
    window_.resize(u64{window_steps_} * variables * stride_);
    std::fill(shape.is_lagged() ? window_.begin() : window_.end(), window_.end(), 0);
    sums_.assign(SumRows{variables}.size(shape.is_lagged()) * stride_, 0);
    kept_.resize(shape.kept_chains * shape.kept_length * variables);
    tally_.resize(TallyWords{variables}.size());
  }
  HWY_DYNAMIC_DISPATCH(start_block)(segment());
  return segment_steps;
}

std::optional<ChainFault> CpuMcmcLauncher::advance(u64 first_step, u32 steps) {
  Segment next = segment();
  next.first_step = first_step;
  next.steps = steps;
  if (!HWY_DYNAMIC_DISPATCH(advance_block)(plan_, next, interpreter_)) {
    return first_fault(next, state_.data());
  }
  if (next.is_counted()) {
    HWY_DYNAMIC_DISPATCH(observe_block)(next, tally_.data());
  }
  return std::nullopt;
}

std::vector<double> CpuMcmcLauncher::close() {
  HWY_DYNAMIC_DISPATCH(finish_block)(segment(), tally_.data());
  return std::exchange(kept_, {});
}

}  // namespace tallywalk::kernels
#endif
