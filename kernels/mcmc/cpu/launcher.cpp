// clang-format off
#include "kernels/lanes/instruction_order.hpp"
// clang-format on

#include "kernels/mcmc/cpu/launcher.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/mcmc/cpu/launcher.cpp"
#include <hwy/foreach_target.h>

#include "kernels/mcmc/cpu/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {
namespace {

/// The running sums of a tile of cross products must fit the registers, of which AVX2 has only 16.
constexpr int product_height = HWY_TARGET == HWY_AVX2 ? 2 : 4;

/// Copies column k of the kept chains from the window, before that is standardised.
void keep_draws(const Segment& segment, int k) {
  if (segment.kept_chains == 0) {
    return;
  }
  const u64 first = (segment.first_counted() + segment.thin - 1) / segment.thin;
  const u64 end = segment.first_counted() + segment.steps;
  for (u32 lane = 0; lane < segment.kept_chains; ++lane) {
    for (u64 index = first; index * segment.thin < end; ++index) {
      segment.kept_draws(lane, k)[index] = segment.draws(index * segment.thin, k)[lane];
    }
  }
}

/// Standardises and sums column k in the window, and writes the bins of each step to `bins`.
template <class L, bool HasTwoOrigins, class Word>
TALLYWALK_INLINE void add_moments(const Segment& segment, u32 lane, int k, Word* bins) {
  double* sum_row = segment.sums + SumRows::sum(segment.half(), k) * segment.stride + lane;
  double* square_row = segment.sums + SumRows::square(segment.half(), k) * segment.stride + lane;
  auto sum = L::load(sum_row);
  auto square = L::load(square_row);
  const Standardisation standardisation = segment.standardisations[k];
  const Binning binning = segment.binnings[k];
  const u32 bin_count = segment.columns.bins();
  double* draws = segment.draws(segment.first_counted(), k) + lane;
  const u64 step = segment.columns.size() * segment.detail_stride;
  for (u32 t = 0, steps = segment.steps; t < steps; ++t, draws += step) {
    const auto x = L::load(draws);
    const auto z = standardise(x, standardisation);
    store(z, draws);
    sum = sum + z;
    square = fma(z, z, square);
    const auto offset = HasTwoOrigins ? offset_from_origin(x, binning) : x - binning.origin;
    store(limited_bin(unlimited_bin<Word>(offset, binning), bin_count), bins + t * L::count);
  }
  store(sum, sum_row);
  store(square, square_row);
}

template <class L, class Word>
TALLYWALK_INLINE void count_bins(const Word* bins, u32 steps, int chains, u64* histogram) {
  for (const Word* row = bins; row != bins + steps * L::count; row += L::count) {
    if (chains == L::count) {
      TALLYWALK_UNROLL
      for (int lane = 0; lane < L::count; ++lane) {
        ++histogram[row[lane]];
      }
    } else {
      TALLYWALK_UNROLL
      for (int lane = 0; lane < L::count && lane < chains; ++lane) {
        ++histogram[row[lane]];
      }
    }
  }
}

/// Adds the details of the columns from `first` up to `end`. The draws of a few chains stay in the
/// cache while all their columns are done.
void add_details_of_block(const Segment& given, int first, int end) {
  const Segment segment = given;
  for (u32 lane = 0; lane < segment.detailed_chains; lane += HalfLanes::count) {
    for (int k = first; k < end; ++k) {
      add_details<HalfLanes, product_height>(segment, lane, k);
    }
  }
}

/// Takes the segment by value, so that the compiler knows that no store changes it. A `Word` holds
/// the number of a bin on the lanes.
template <class L, class Word>
void observe_on(const Segment segment) {  // NOLINT(performance-unnecessary-value-param)
  const TallyColumns columns = segment.columns;
  alignas(64) Word bins[longest_cpu_segment * L::count];
  for (int k = 0; k < columns.reported; ++k) {
    keep_draws(segment, k);
    for (u32 lane = 0; lane < segment.chains; lane += L::count) {
      if (std::isinf(segment.binnings[k].split)) {
        add_moments<L, false>(segment, lane, k, bins);
      } else {
        add_moments<L, true>(segment, lane, k, bins);
      }
      count_bins<L>(bins, segment.steps, chains_from<L>(segment, lane),
                    segment.tally + TallyWords{columns}.histogram(k));
    }
    // A large model has no cross products to wait for, and its column is still in the cache.
    if (columns.is_large()) {
      add_details_of_block(segment, k, k + 1);
    }
  }
  for (u32 lane = 0; columns.is_small() && lane < segment.chains; lane += L::count) {
    for (int k = 1; k < columns.reported; ++k) {
      for (int j = 0; j < k; ++j) {
        add_product_tile<L, 1, 1>(segment, lane, j, k);
      }
    }
  }
  add_details_of_block(segment, columns.is_large() ? columns.reported : 0, columns.size());
}

void observe_block(const Segment& segment) {
  (segment.chains <= HalfLanes::count ? observe_on<HalfLanes, u64>
                                      : observe_on<NarrowLanes, u32>)(segment);
}

void start_block(const Segment& segment) {
  for (u32 lane = 0; lane < segment.chains; ++lane) {
    start_chain(segment, lane);
  }
}

struct PlainAdd {
  void operator()(u64* word, u64 amount) const { *word += amount; }
};

struct AddToTally {
  u64* tally;

  void operator()(u64 word, double term) const { add_exactly(tally + word, term, PlainAdd()); }
};

void finish_block(const Segment segment) {  // NOLINT(performance-unnecessary-value-param)
  AddToTally put{segment.tally};
  for (int k = 0; k < segment.columns.size(); ++k) {
    for (u32 lane = 0; lane < segment.chains && k < segment.columns.reported; ++lane) {
      finish_chain(segment, lane, k, put);
    }
    for (u32 lane = 0; lane < segment.detailed_chains; ++lane) {
      finish_details(segment, lane, k, put);
    }
  }
}

}  // namespace
}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tallywalk::kernels {

HWY_EXPORT(start_block);
HWY_EXPORT(observe_block);
HWY_EXPORT(finish_block);

// A function sees only the chains that exist, so one is enough. A program's lanes are full with
// `block_step` chains, and more only spread the cost of interpreting it.
u32 CpuMcmcLauncher::width_for(const SamplerPlan& plan) {
  if (plan.density.function) {
    return 1;
  }
  return plan.cost() > 1000 ? block_step : block_points;
}

// The vectors and cross products of many columns stay in the cache only for a narrow block.
u32 CpuMcmcLauncher::capacity() const {
  constexpr int most_columns_when_wide = 24;
  return plan_.columns().reported > most_columns_when_wide ? block_step : block_points;
}

u32 CpuMcmcLauncher::open(u32 first_chain, u32 chains) {
  assert(chains <= capacity());
  segment_ = plan_.segment();
  plan_.assign_batch(segment_, first_chain, chains);
  const TallyColumns columns = segment_.columns;
  const bool is_narrow = chains <= block_step;
  const bool is_detailed = segment_.detailed_chains > 0;
  // A segment's draws of one column take at most 16 KiB, and stay in the cache until they are
  // summed.
  const u32 segment_steps =
      !is_narrow || columns.is_large() ? lags : longest_cpu_segment / (columns.is_small() ? 1 : 4);
  // Many rows that lie a power of two apart would compete for a few sets of the cache.
  const u64 stride = is_narrow ? block_step : block_points + (columns.is_small() ? 0 : 8);
  const auto cleared = [&](Rows& rows, int count) {
    rows.assign(count * stride, 0);
    return rows.data();
  };
  segment_.stride = stride;
  segment_.detail_stride = stride;
  segment_.state = cleared(state_, plan_.state_rows());
  scratch_.resize(most_scratch_vectors * (plan_.variables * stride + block_step));
  if (plan_.steps > 0) {
    const u32 window_steps = is_detailed ? 2 * segment_steps : segment_steps;
    window_.resize(u64{window_steps} * columns.size() * stride);
    std::fill(is_detailed ? window_.begin() : window_.end(), window_.end(), 0);
    kept_.resize(segment_.kept_chains * segment_.kept_length * columns.reported);
    tally_.resize(TallyWords{columns}.size());
    segment_.window = window_.data();
    segment_.window_mask = window_steps - 1;
    segment_.sums = cleared(sums_, SumRows{columns}.size());
    segment_.products =
        cleared(products_, is_detailed || columns.is_small() ? ProductRows{columns}.size() : 0);
    segment_.details = cleared(details_, is_detailed ? DetailRows{columns}.size() : 0);
    segment_.kept = kept_.data();
    segment_.tally = tally_.data();
  }
  HWY_DYNAMIC_DISPATCH(start_block)(segment_);
  return segment_steps;
}

void CpuMcmcLauncher::retune() {
  const Segment tuned = plan_.segment();
  segment_.step = tuned.step;
  segment_.hamiltonian = tuned.hamiltonian;
  segment_.update_scales = tuned.update_scales;
}

std::optional<ChainFault> CpuMcmcLauncher::advance(u64 first_step, u32 steps) {
  segment_.first_step = first_step;
  segment_.steps = steps;
  if (!advance_on_cpu(plan_, segment_, interpreter_, scratch_.data())) {
    return first_fault(segment_, state_.data());
  }
  if (segment_.is_counted()) {
    assert(steps <= longest_cpu_segment);
    HWY_DYNAMIC_DISPATCH(observe_block)(segment_);
  }
  return std::nullopt;
}

std::vector<double> CpuMcmcLauncher::close() {
  HWY_DYNAMIC_DISPATCH(finish_block)(segment_);
  return std::exchange(kept_, {});
}

}  // namespace tallywalk::kernels
#endif
