// The birth-death event step: Gillespie's method with one random word an event.
//
// A uniform u picks a birth if u < p = birth/total. Then v = u/p, or (1 - u)/(1 - p) after a death,
// is uniform again and independent of the choice. It is the smaller of the two, and the wait is
// -log(1 - v). So rare directions and short waits both come from the ends of the range of u, where
// a `FineUniform` is precise. A v near 1 gives a long wait and no event, as `longest_position`
// says.

template <class L>
using Trajectories = TrajectoryFields<On<L, u32>, On<L, i32>, On<L, float>>;

/// The inverse chances of a birth and of a death in one state, and its mean wait. A rate of 0 has
/// an infinite inverse chance, and is never drawn.
template <class L>
struct Odds {
  On<L, float> per_birth;
  On<L, float> per_death;
  On<L, float> mean_wait;
};

template <class L>
TALLYWALK_INLINE Odds<L> odds_of(const On<L, float>& birth, const On<L, float>& death) {
  const On<L, float> total = birth + death;
  return {total / birth, total / death, 1.0F / total};
}

/// Evaluates a quadratic rate. Adding 0 keeps the product from being -0, whose odds would be minus
/// infinity.
template <class Real>
TALLYWALK_INLINE Real rate_at(const Quadratic& rate, const Real& n) {
  return fma(fma(rate.slope, n, rate.intercept), fma(rate.second_slope, n, rate.second_intercept),
             0.0F);
}

template <class L>
TALLYWALK_INLINE Odds<L> odds_at(const QuadraticRates& rates, const On<L, i32>& state) {
  const On<L, float> n = convert<float>(state);
  return odds_of<L>(rate_at(rates.birth, n), rate_at(rates.death, n));
}

template <class L>
TALLYWALK_INLINE Odds<L> odds_at(const LineRates& rates, const On<L, i32>& state) {
  const On<L, float> n = convert<float>(state);
  return odds_of<L>(fma(rates.birth.slope, n, rates.birth.intercept),
                    fma(rates.death.slope, n, rates.death.intercept));
}

template <class L>
TALLYWALK_INLINE Odds<L> odds_at(const TabledRates& table, const On<L, i32>& state) {
  On<L, float> birth;
  On<L, float> death;
  gather_pair(table.rates, state - table.first, birth, death);
  return odds_of<L>(birth, death);
}

/// Makes one event from `draw`: adds the wait to `elapsed`, and returns the change of state, which
/// is 1, -1 or 0. In a state where nothing can happen, `elapsed` becomes infinite.
template <class L>
TALLYWALK_INLINE On<L, i32> jump(const Odds<L>& odds, const FineUniform<L>& draw,
                                 On<L, float>& elapsed) {
  const On<L, float> after_birth = draw.below * odds.per_birth;
  const On<L, float> after_death = draw.above * odds.per_death;
  const MaskOn<L, i32> birth = after_birth < longest_position;
  const MaskOn<L, i32> death = after_death < longest_position;
  const On<L, float> position =
      select(birth, after_birth, select(death, after_death, longest_position));
  elapsed = fma(wait_at(position), odds.mean_wait, elapsed);
  return select(birth, On<L, i32>(1), select(death, On<L, i32>(-1), 0));
}

/// Returns `events`, plus 1 where `change` is not 0. A GPU has one instruction for the first form.
template <class L>
TALLYWALK_INLINE On<L, u32> counting(const On<L, u32>& events, const On<L, i32>& change) {
  return events + bit_cast<u32>(L::count == 1 ? change * change : change & 1);
}

/// Returns the Philox counter of the next block of each trajectory, and moves on past that block.
template <class L>
TALLYWALK_INLINE Block<L> next_counter(const EventPlan& plan, Trajectories<L>& trajectories) {
  const Block<L> counter = {{trajectories.block, first_block_high(Purpose::steps),
                             trajectories.number, plan.number_high}};
  trajectories.block = trajectories.block + 1U;
  return counter;
}

/// Returns the starting states of the trajectories with these numbers.
template <class L>
TALLYWALK_INLINE On<L, i32> starts_of(const EventPlan& plan, const On<L, u32>& number) {
  if (plan.start.size == 1) {
    return plan.only_start;
  }
  return gather(plan.start_states, draw_start<L>(plan.start, plan.key, number, plan.number_high));
}

/// Returns trajectories at their start.
template <class L>
TALLYWALK_INLINE Trajectories<L> begin_trajectories(const EventPlan& plan, const On<L, u32>& number,
                                                    const On<L, i32>& state) {
  return {number, 0U, 0U, state, plan.first_observation, plan.first_interval, 0.0F};
}

/// Picks the trajectories that have left the window or reached `max_events`. The host must deal
/// with them before they go on.
template <class L>
TALLYWALK_INLINE MaskOn<L, i32> needs_host(const EventPlan& plan,
                                           const Trajectories<L>& trajectories) {
  const u32 span = static_cast<u32>(plan.high - plan.low);
  return (bit_cast<u32>(trajectories.state) - static_cast<u32>(plan.low) > span) |
         (trajectories.events >= plan.max_events);
}

/// The lanes that reached an observation, and the row in which each one's present state is counted.
template <class L>
struct Observations {
  MaskOn<L, i32> seen;
  On<L, i32> row;
};

struct Ignore {
  template <class... Anything>
  TALLYWALK_INLINE void operator()(const Anything&... /*news*/) const {}
};

/// Takes `elapsed` from the time that is left. Kahan's summation keeps 1e9 events in an interval on
/// time.
template <class L>
TALLYWALK_INLINE void subtract_time(Trajectories<L>& trajectories, const On<L, float>& elapsed) {
  const On<L, float> owed = elapsed + trajectories.carry;
  const On<L, float> left = trajectories.left - owed;
  trajectories.carry = owed - (trajectories.left - left);
  trajectories.left = left;
}

/// Moves the trajectories that were `seen` on to their next observation, and takes `elapsed` from
/// the time that the others have left.
template <class L>
TALLYWALK_INLINE void advance_clock(const EventPlan& plan, Trajectories<L>& trajectories,
                                    const On<L, float>& elapsed, const MaskOn<L, i32>& seen) {
  subtract_time<L>(trajectories, elapsed);
  trajectories.carry = select(seen, 0.0F, trajectories.carry);
  trajectories.observation = select(seen, trajectories.observation + 1, trajectories.observation);
  if (plan.spacing > 0) {
    trajectories.left = select(seen, plan.spacing, trajectories.left);
  } else {
    const auto next = look_up(plan.intervals, plan.observations + 1, trajectories.observation);
    trajectories.left = select(seen, next, trajectories.left);
  }
}

/// Where trajectories would be after an event, and its time since the block began.
template <class L>
struct DrawnEvent {
  On<L, i32> state;
  On<L, u32> events;
  On<L, float> elapsed;
};

template <class L>
TALLYWALK_INLINE void keep_before(const On<L, float>& limit, const DrawnEvent<L>& event,
                                  Trajectories<L>& trajectories) {
  const MaskOn<L, i32> kept = event.elapsed < limit;
  trajectories.state = select(kept, event.state, trajectories.state);
  trajectories.events = select(kept, event.events, trajectories.events);
}

/// Draws one block of events, and keeps those that come before the next observation. Waits have no
/// memory, so the rest can be dropped. Finished trajectories stay as they are. The jumps are drawn
/// ahead of their times, so the next state never waits for a logarithm.
template <class L, class Rates, class Draws, class OnObservation, class OnJump>
TALLYWALK_INLINE void draw_events(const EventPlan& plan, const Rates& rates, const Draws& draws,
                                  Trajectories<L>& trajectories, OnObservation&& on_observation,
                                  OnJump on_jump) {
  const MaskOn<L, i32> active = trajectories.observation < plan.observations;
  const On<L, float> limit = select(active, trajectories.left, 0.0F);
  DrawnEvent<L> ahead = {trajectories.state, trajectories.events, 0.0F};
  DrawnEvent<OneLane> drawn[events_per_block];
  On<L, float> first_wait = 0.0F;
  TALLYWALK_UNROLL
  for (int event = 0; event < events_per_block; ++event) {
    const Odds<L> odds = odds_at<L>(rates, ahead.state);
    const On<L, i32> change = jump<L>(odds, draws[event], ahead.elapsed);
    ahead.state = ahead.state + change;
    ahead.events = counting<L>(ahead.events, change);
    on_jump(ahead.elapsed < limit, ahead.elapsed, ahead.state);
    if constexpr (is_same<L, OneLane>) {
      drawn[event] = ahead;
    } else {
      keep_before(limit, ahead, trajectories);
    }
    if (event == 0) {
      first_wait = odds.mean_wait;
    }
  }
  const On<L, float>& elapsed = ahead.elapsed;
  // One lane mostly keeps all its events, and then has none to choose between.
  if constexpr (is_same<L, OneLane>) {
    if (any(elapsed < limit)) {
      keep_before(limit, ahead, trajectories);
      subtract_time<L>(trajectories, elapsed);
      return;
    }
    TALLYWALK_UNROLL
    for (int event = 0; event < events_per_block - 1; ++event) {
      keep_before(limit, drawn[event], trajectories);
    }
  }

  const MaskOn<L, i32> seen = active & !(elapsed < limit);
  const MaskOn<L, i32> absorbed = first_wait > 0x1p127F;
  const On<L, i32> row = trajectories.observation + trajectories.observation;
  advance_clock<L>(plan, trajectories, elapsed, seen);
  trajectories.observation = select(absorbed, plan.observations, trajectories.observation);
  on_observation(Observations<L>{seen, select(absorbed, row + 1, row)}, trajectories.state);
}

/// This is the step for evenly spaced observations that outnumber the events. It keeps every event
/// up to the last observation. A sojourn in one state costs two calls of
/// `on_observation(observations, state)`, however many observations it spans.
template <class L, class Rates, class Draws, class OnObservation, class OnJump>
TALLYWALK_INLINE void draw_sojourns(const EventPlan& plan, const Rates& rates, const Draws& draws,
                                    Trajectories<L>& trajectories, OnObservation&& on_observation,
                                    OnJump on_jump) {
  const float per_spacing = (1.0F / Lane<float>(plan.spacing)).value;
  const On<L, i32> first = trajectories.observation;
  const On<L, float> to_come = convert<float>(plan.observations - first);
  On<L, i32> ahead = trajectories.state;
  On<L, float> elapsed = 0.0F;
  On<L, float> passed = 0.0F;
  TALLYWALK_UNROLL
  for (int event = 0; event < events_per_block; ++event) {
    const On<L, i32> change = jump<L>(odds_at<L>(rates, ahead), draws[event], elapsed);
    ahead = ahead + change;
    passed = floor((elapsed - trajectories.left) * per_spacing) + 1.0F;
    passed = select(passed < 0.0F, 0.0F, passed);
    const MaskOn<L, i32> kept = passed < to_come;
    const On<L, i32> from = trajectories.observation;
    const On<L, i32> to = first + convert<i32>(select(kept, passed, to_come));
    on_observation(Observations<L>{from < to, from + from + 1}, trajectories.state);
    on_observation(Observations<L>{from < to, to + to - 2}, trajectories.state);
    trajectories.observation = to;
    trajectories.state = select(kept, ahead, trajectories.state);
    trajectories.events =
        select(kept, counting<L>(trajectories.events, change), trajectories.events);
    on_jump(kept, elapsed, ahead);
  }
  subtract_time<L>(trajectories, fma(passed, -plan.spacing, elapsed));
}

template <class L, class... Arguments>
TALLYWALK_INLINE void draw_either(bool by_sojourns, Arguments&&... arguments) {
  if (by_sojourns) {
    draw_sojourns<L>(arguments...);
  } else {
    draw_events<L>(arguments...);
  }
}

/// Draws one block of events by either step. `by_sojourns` is the plan's, which a kernel passes as
/// a constant. Calls `on_observation(observations, state)` for what it observes, and
/// `on_jump(kept, elapsed, state)` for each draw, even one that leaves the state as it
/// was. `key` is the plan's, as a `StreamKey` or as `RoundKeys`.
template <class L, class Key, class Rates, class OnObservation, class OnJump = Ignore>
TALLYWALK_INLINE void draw_block(bool by_sojourns, const EventPlan& plan, const Key& key,
                                 const Rates& rates, Trajectories<L>& trajectories,
                                 OnObservation&& on_observation, OnJump on_jump = {}) {
  const Block<L> counter = next_counter<L>(plan, trajectories);
  if constexpr (L::count == 1) {
    draw_either<L>(by_sojourns, plan, rates, fine_block(counter, key), trajectories, on_observation,
                   on_jump);
  } else {
    // Vectors are a tenth faster with a copy of the step for plain draws.
    const Block<L> block = philox<L>(counter, key);
    const PlainBlock<L> plain = {block};
    if (needs_refining(block)) [[unlikely]] {
      FineBlock<L> fine = {{plain[0], plain[1], plain[2], plain[3]}};
      refine_lanes<L>(counter, key, block, fine);
      draw_either<L>(by_sojourns, plan, rates, fine, trajectories, on_observation, on_jump);
    } else {
      draw_either<L>(by_sojourns, plan, rates, plain, trajectories, on_observation, on_jump);
    }
  }
}
