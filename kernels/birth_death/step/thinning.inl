// The thinning step (Lewis and Shedler 1979), for rates that change with time.
//
// Candidates come at a rate that bounds birth + death. A uniform level under that bound makes one a
// birth if it is within the birth rate of the bottom, and a death if it is within the death rate of
// the top. Lower bounds settle most candidates, and the formulas are asked only about the rest.
// Observations play no part in this, and are read off the path as the candidates pass them.

template <class L>
using ThinnedTrajectories = ThinnedFields<On<L, double>, On<L, u32>, On<L, i32>>;

/// Returns band * band_cells + cell, which are the exponent and first four bits of a double.
template <DoubleLanes V>
TALLYWALK_INLINE auto cell_of(const V& state) {
  const V shifted = state + select(state < 16.0, V(16.0), state);
  return bit_cast<i32>(convert<u32>(bit_cast<u64>(shifted) >> 48)) - (1023 + 4) * band_cells;
}

template <class L>
TALLYWALK_INLINE void hold_at_stops(const ThinningPlan& plan,
                                    ThinnedTrajectories<L>& trajectories) {
  const auto stopped = (trajectories.state == plan.stops.first) |
                       (trajectories.state == plan.stops.second) |
                       (trajectories.state == plan.absorbing);
  trajectories.time = select(stopped, plan.until, trajectories.time);
}

/// Returns the trajectories with these numbers, at their start.
template <class L>
TALLYWALK_INLINE ThinnedTrajectories<L> begin_thinned(const ThinningPlan& plan,
                                                      const On<L, u32>& number) {
  const On<L, double> state = starts_of<L>(plan.start, number, plan.number_high);
  const On<L, i32> piece = gather(plan.table.first_pieces, cell_of(state) >> 4);
  ThinnedTrajectories<L> trajectories = {state, 0.0, plan.observations.times[0], number, 0U, 0U,
                                         piece, 0};
  hold_at_stops<L>(plan, trajectories);
  return trajectories;
}

/// Returns the Philox counter of these trajectories' round.
template <class L>
TALLYWALK_INLINE Block<L> round_counter(const ThinningPlan& plan, const On<L, u32>& number,
                                        const On<L, u32>& round) {
  return {{round, first_block_high(Purpose::steps), number, plan.number_high}};
}

/// Makes the observations that a trajectory has passed on its way to `time`, of which there is at
/// least one. Calls `count(row)` for the two ends of their run.
template <class Count>
TALLYWALK_INLINE void pass_observations(const ObservationTimes& observations, double time,
                                        i32& observation, double& due, Count&& count) {
  count(2 * observation + 1);
  observation = observations.up_to(time);
  due = observations.times[observation];
  count(2 * observation - 2);
}

/// A candidate that lies between the lower and upper bounds, so that the formulas must decide it.
template <class L>
struct SqueezeMiss {
  On<L, double> state;
  On<L, double> time;
  /// The level's distances from the bottom and the top. They are infinite if the rates are only
  /// checked.
  On<L, float> birth_level;
  On<L, float> death_level;
  /// The least that a valid rate can be.
  On<L, float> least;
};

template <class L>
struct Candidate {
  /// The jump is 1 or -1, or else 0 for no event and for a candidate that is `unsettled`.
  On<L, i32> jump;
  MaskOn<L, i32> unsettled;
  SqueezeMiss<L> miss;
};

/// The random numbers of one candidate.
template <class Floats>
struct CandidateDraw {
  /// A standard exponential variate, times `wait_scale`.
  Floats wait;
  /// A uniform level's distances from 0 and from 1. The second is 2 if the wait is one that ends
  /// with no candidate.
  Floats from_bottom;
  Floats from_top;
};

/// Waits are scaled up by this, so that a short one does not underflow when a large rate divides
/// it.
inline constexpr float wait_scale = 0x1p64F;

/// Returns the random numbers of a round's candidate k, which takes two draws of the block.
template <class L>
TALLYWALK_INLINE CandidateDraw<On<L, float>> candidate_draw(const FineBlock<L>& block, int k) {
  const On<L, float>& position = block[2 * k].below;
  const FineUniform<L>& level = block[2 * k + 1];
  const auto ends = position < longest_position;
  return {wait_at(select(ends, position, longest_position)) * (0.693147181F * wait_scale),
          level.below * 0x1p-32F, select(ends, level.above * 0x1p-32F, 2.0F)};
}

/// Moves the trajectories on to their next candidate, or to the end of their piece or of the
/// study if that comes first. Waits have no memory, so the candidate is then dropped.
template <class L>
TALLYWALK_INLINE Candidate<L> propose_event(const ThinningPlan& plan,
                                            ThinnedTrajectories<L>& trajectories,
                                            const CandidateDraw<On<L, float>>& draw) {
  using Floats = On<L, float>;
  using V = On<L, double>;
  const On<L, i32> entry =
      (trajectories.piece << 4 | (cell_of(trajectories.state) & (band_cells - 1))) << 1;
  Floats birth_low;
  Floats birth_high;
  Floats death_low;
  Floats death_high;
  gather_pair(plan.table.bounds, entry, birth_low, birth_high);
  gather_pair(plan.table.bounds + 1, entry, death_low, death_high);
  const Floats total = birth_high + death_high;

  const V now = trajectories.time;
  const V piece_end = gather(plan.table.ends, trajectories.piece);
  const auto piece_ends_first = piece_end <= plan.until;
  const V end = select(piece_ends_first, piece_end, plan.until);
  const V wait = convert<double>(draw.wait / total) * (1.0 / wait_scale);
  const V next = fma(wait, plan.table.time_unit, now);
  const auto in_time = next < end;
  // A trajectory that has changed bands may be in a piece that is already over.
  const auto current = now < end;
  trajectories.time = select(in_time, next, select(current, end, now));
  const auto crosses = mask_for<i32>(piece_ends_first & !in_time & (now < plan.until));
  trajectories.piece = select(crosses, trajectories.piece + 1, trajectories.piece);

  const Floats never = bit_cast<float>(On<L, u32>(0x7f800000U));
  const auto arrives = mask_for<i32>(in_time) & (draw.from_top < 2.0F);
  const Floats birth_level = select(arrives, draw.from_bottom * total, never);
  const Floats death_level = select(arrives, draw.from_top * total, never);
  const auto birth = birth_level < birth_low;
  const auto death = death_level < death_low;
  const auto suspect = birth_low < 0.0F;
  V check_time = next;
  if (any(suspect)) {
    // With no candidate, the state lasts until `end`, so its rates are checked at a random time.
    const V share = convert<double>(draw.from_bottom) * (1 - 0x1p-22);
    check_time = select(in_time, next, fma(share, end - now, now));
  }
  return {select(birth, On<L, i32>(1), select(death, On<L, i32>(-1), 0)),
          (arrives & !(birth | death)) | (suspect & mask_for<i32>(current)),
          {trajectories.state, check_time, birth_level, death_level,
           select(total < never, select(suspect, birth_low, -never), never)}};
}

template <class L>
struct Decision {
  On<L, i32> jump;
  MaskOn<L, double> invalid;
};

/// Decides a squeeze miss, given the formulas' values at its state and time.
template <class L>
TALLYWALK_INLINE Decision<L> decide_miss(const ThinningPlan& plan, const SqueezeMiss<L>& miss,
                                         const On<L, double>& birth_rate,
                                         const On<L, double>& death_rate) {
  using V = On<L, double>;
  const V birth = birth_rate * plan.table.time_unit;
  const V death = select(miss.state == 0.0, 0.0, death_rate * plan.table.time_unit);
  const V least = convert<double>(miss.least);
  const V jump = select(convert<double>(miss.birth_level) < birth, 1.0,
                        select(convert<double>(miss.death_level) < death, V(-1.0), 0.0));
  return {convert<i32>(jump), !((birth >= least) & (death >= least) & is_finite(birth + death))};
}

template <class L>
TALLYWALK_INLINE void make_jump(const ThinningPlan& plan, ThinnedTrajectories<L>& trajectories,
                                const On<L, i32>& jump) {
  const On<L, i32> before = cell_of(trajectories.state);
  trajectories.state = trajectories.state + convert<double>(jump);
  trajectories.events = trajectories.events + bit_cast<u32>(jump & 1);
  if (const auto new_band = (before ^ cell_of(trajectories.state)) > band_cells - 1;
      any(new_band)) {
    const On<L, i32> link = trajectories.piece + trajectories.piece + ((jump + 1) >> 1);
    trajectories.piece = select(new_band, gather(plan.table.links, link), trajectories.piece);
  }
  hold_at_stops<L>(plan, trajectories);
}

/// Picks the trajectories that have left the table, found an invalid rate or reached a limit. The
/// host must deal with them before they go on.
template <class L>
TALLYWALK_INLINE MaskOn<L, i32> needs_host(const ThinningPlan& plan,
                                           const ThinnedTrajectories<L>& trajectories) {
  const auto outside =
      (trajectories.state < plan.table.low) | (trajectories.state > plan.table.high);
  return mask_for<i32>(outside) | (trajectories.events >= plan.max_events) |
         (trajectories.round >= plan.max_rounds) | (trajectories.piece == no_piece);
}

/// Runs one round of one trajectory. `key` is the plan's, as a `StreamKey` or as `RoundKeys`.
/// `rates(inputs, results)` takes n and t, and gives birth and death. Calls `count(row, state)` for
/// what it observes, and `on_jump(time, state)` for each event.
template <class Key, class Rates, class Count, class OnJump = Ignore>
TALLYWALK_INLINE void thin_one_round(const ThinningPlan& plan, const Key& key,
                                     ThinnedTrajectories<OneLane>& trajectory, const Rates& rates,
                                     Count&& count, OnJump on_jump = {}) {
  const FineBlock<OneLane> block =
      fine_block(round_counter<OneLane>(plan, trajectory.number, trajectory.round), key);
  ++trajectory.round.value;
  CandidateDraw<Lane<float>> draw = candidate_draw(block, 0);
  const CandidateDraw<Lane<float>> second_draw = candidate_draw(block, 1);
  for (int repeat = 0; repeat < candidates_per_round; ++repeat) {
    const Candidate<OneLane> candidate = propose_event<OneLane>(plan, trajectory, draw);
    if (any(trajectory.due <= trajectory.time)) {
      pass_observations(plan.observations, trajectory.time.value, trajectory.observation.value,
                        trajectory.due.value, [&](i32 row) { count(row, trajectory.state.value); });
    }
    Decision<OneLane> settled = {candidate.jump, {false}};
    if (any(candidate.unsettled)) {
      const Lane<double> inputs[] = {candidate.miss.state, candidate.miss.time};
      Lane<double> results[2];
      rates(inputs, results);
      settled = decide_miss(plan, candidate.miss, results[0], results[1]);
    }
    if (any(settled.invalid)) {
      trajectory.time = candidate.miss.time;
      trajectory.piece = no_piece;
      return;
    }
    if (settled.jump.value != 0) {
      make_jump<OneLane>(plan, trajectory, settled.jump);
      on_jump(candidate.miss.time.value, trajectory.state.value);
    }
    draw = second_draw;
  }
}
