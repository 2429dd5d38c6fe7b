// The tables and the state that the step of a reaction network works on.
#pragma once

#include "../../random/family.hpp"
#include "../../random/stream.hpp"

// A GPU keeps a trajectory in registers only if every function is inlined and every loop over the
// network is unrolled. A CPU keeps the seldom used functions out of its main loop instead.
#if defined(__CUDA_ARCH__)
#define TALLYWALK_SELDOM TALLYWALK_INLINE
#define TALLYWALK_OVER_NETWORK _Pragma("unroll (B::unroll)")
#else
#define TALLYWALK_SELDOM TALLYWALK_RARE
#define TALLYWALK_OVER_NETWORK
#endif

namespace tallywalk::kernels {

/// The rows of the rate `constant * factors[first] * factors[second]`.
struct RateFactors {
  /// In place of a row, these stand for 1, and for the first factor less 1.
  static constexpr i32 absent = -1;
  static constexpr i32 one_fewer = -2;

  i32 first;
  i32 second;
};

/// What a reaction adds to one population.
struct SpeciesChange {
  i32 species;
  i32 amount;
};

/// A coefficient that is drawn, or computed, each time that its reaction fires. Its three
/// arguments are results of `Stage::coefficients`. `Family::flat` stands for the first of them.
struct VariableCoefficient {
  i32 reaction;
  i32 species;
  /// This is -1 for a reactant, and 1 for a product.
  i32 sign;
  Family family;
};

/// The straight-line programs of a network. Their inputs are the variables.
enum class Stage {
  /// Gives three arguments for the distribution of each uncertain parameter.
  parameters,
  /// Sets the variables of a new trajectory.
  start,
  /// Gives each rate that is no product, or a bound on it if it varies within a piece of time.
  rates,
  /// Gives the rates that `rates` only bounds.
  thinning,
  /// Gives three arguments for each variable coefficient.
  coefficients,
  /// Updates the outcomes and tests the conditions. Running it twice changes nothing more.
  watch,
  /// Makes the assignments of the triggers that are due.
  assign,
  /// Gives the defined quantities.
  report,
  /// Gives the outcomes of a finished trajectory.
  outcomes
};
inline constexpr int stage_count = 9;

/// The variables that receive the results of a stage, in order.
struct Targets {
  const i32* slots;
  i32 count;
};

/// The offsets from the slot of the time to the variables that describe the current piece of time.
/// Its `last` moment is the double before its `end`.
enum PieceSlot : i32 { piece_start = 1, piece_last, piece_end, piece_columns };

/// The numbers of a network, which a compiled kernel reads at run time.
struct NetworkTables {
  /// The constant of each rate, times `rate_scale`.
  const float* rate_constants;
  /// The populations at the start, unless `Stage::start` sets them.
  const double* initial;
  /// The fixed jumps, by reaction and by species. A species' row ends in zeros.
  const SpeciesChange* changes;
  const i32* change_table;
};

/// The structure of a network. On a GPU it is a constant of the compiled kernel.
struct NetworkView {
  i32 species;
  i32 reactions;
  const RateFactors* rate_factors;
  /// Whether to find the chosen reaction by bisection, rather than by comparing with every sum.
  bool bisects;
  /// If `sparse` is set, `changes` has `change_stride` entries for each reaction. Otherwise
  /// `change_table` has that many for each species.
  bool sparse;
  i32 change_stride;

  /// The number of rates that are no products. Their rows of factors follow the species', and the
  /// first `thinned` of them hold bounds.
  i32 formula_rates;
  i32 thinned;
  const i32* thinned_reactions;
  /// If each of those rates is a costly function of one species, these are the species, and the
  /// plan's `rate_table` has the first `tabled_populations` values of each, in the plan's units.
  /// Otherwise that is 0.
  const i32* rate_species;
  i32 tabled_populations;
  i32 coefficient_count;
  const VariableCoefficient* coefficients;
  /// The uncertain parameters follow the species among the variables: first those of a table, and
  /// then those with a distribution.
  i32 tabled_parameters;
  i32 drawn_parameters;
  const Family* parameter_families;
  Targets start;
  Targets watch;
  Targets assign;
  i32 defined;
  i32 outcomes;

  /// Whether anything reads the time between boundaries.
  bool tracks_time;
  /// Each boundary sets `boundary_width` variables, from `time_slot` on.
  i32 time_slot;
  i32 boundary_width;
  /// These variables hold the reaction that has just fired, whether a trigger is due, whether the
  /// trajectory has stopped, its row of the table of parameters, and the variable coefficients.
  i32 fired_slot;
  i32 due_slot;
  i32 stopped_slot;
  i32 row_slot;
  i32 first_coefficient_slot;
};

/// A moment at which every trajectory pauses: an observation, or the end of a piece of time.
struct TimeBoundary {
  /// The time to the next boundary is `length + length_tail` units.
  float length;
  float length_tail;
  /// The number of the observation, or -1.
  i32 observation;
};

/// The part of a study that a compiled kernel reads at run time.
struct ReactionPlan {
  StreamKey key;
  NetworkTables tables;
  /// The high word of the trajectories' numbers.
  u32 number_high;
  /// The first boundary is the start, and the last is the last observation.
  const TimeBoundary* boundaries;
  i32 boundary_count;
  i32 observations;
  /// Whether all the intervals after the first are equally long.
  bool evenly_spaced;
  const double* boundary_values;
  /// The unit of time, a power of two near the length of the run, which keeps rates within the
  /// range of a float.
  double unit;
  /// Rates are multiplied by this, which is unit/ln 2 because waits are drawn in base two.
  double rate_scale;
  /// A rate from this number up to 0 is rounding error, and counts as 0.
  double least_rate;
  const float* rate_table;
  const double* parameter_table;
  i32 parameter_rows;
  u32 max_events;
  u32 max_blocks;
};

enum class ReactionError : u32 {
  none,
  invalid_rate,
  invalid_parameter,
  invalid_coefficient,
  invalid_population,
  endless_triggers,
  too_many_events,
  too_many_candidates
};

/// The most rounds of triggers that may set each other off at one moment.
inline constexpr int max_trigger_rounds = 100;
/// One trajectory's values at one observation.
template <class T>
struct StridedValues {
  T* first;
  u32 stride;

  TALLYWALK_INLINE T& operator[](u32 k) const { return first[u64{k} * stride]; }
};

/// A launcher checks the limits of its trajectories at least once in so many Philox blocks.
inline constexpr u32 blocks_between_checks = 1 << 14;

/// The state of `Count` trajectories, apart from their populations and variables.
template <int Count>
struct LaneStates {
  u32 number[Count];
  /// The next Philox block of the steps, and of the draws from distributions.
  u32 block[Count];
  u64 distribution_block[Count];
  u32 events[Count];
  /// The time to the next boundary is `left + left_tail` units. NaN keeps a lane from firing.
  float left[Count];
  float left_tail[Count];
  /// The last boundary that the trajectory has passed.
  i32 boundary[Count];
  /// The reaction that fires in this step, or the number of reactions if none does.
  i32 chosen[Count];
  /// The current block serves two steps. Each has its wait at a total rate of 1, and a word for its
  /// choice.
  float unit_waits[2][Count];
  i32 choice_words[2][Count];
  /// Bit k is set if lane k has a trajectory.
  u64 live;
};

}  // namespace tallywalk::kernels
