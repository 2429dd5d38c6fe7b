// The birth-death event step: Gillespie's method with one random word an event.
//
// A uniform u picks a birth if u < p = birth/total. Then u/p, or (1 - u)/(1 - p) after a death, is
// uniform again and independent of the choice. It is the smaller of the two, and gives the wait.

template <class L>
using Walkers = WalkerFields<On<L, u32>, On<L, i32>, On<L, float>>;

/// What an event needs of a state. A rate of 0 has infinite odds, and is never drawn.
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

/// Adding 0 keeps the product from being -0, whose odds would be minus infinity.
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

/// -log2(x / 2^32) for x from 1 to 2^32, within 4e-7 and the result's rounding. It needs no
/// division, and is finite and not negative for any bits at all.
template <class L>
TALLYWALK_INLINE On<L, float> bits_of_surprise(const On<L, float>& x) {
  const On<L, i32> bits = bit_cast<i32>(x);
  const On<L, float> exponent = convert<float>((bits >> 23) - (127 + 32));
  const On<L, float> f = bit_cast<float>((bits & 0x007FFFFF) | 0x3F800000) - 1.5F;
  // Chebyshev's approximation of log2(1.5 + f), whose error has a mean near 0.
  On<L, float> series = fma(0.0144403525F, f, -0.025110141F);
  series = fma(series, f, 0.0376104643F);
  series = fma(series, f, -0.070594554F);
  series = fma(series, f, 0.142508024F);
  series = fma(series, f, -0.320631878F);
  series = fma(series, f, 0.96179654F);
  return abs(fma(series, f, 0.584962759F) + exponent);
}

/// Trajectories at their start.
template <class L>
TALLYWALK_INLINE Walkers<L> begin_walkers(const EventPlan& plan, const On<L, u32>& number,
                                          const On<L, i32>& state) {
  return {number, 0U, 0U, state, plan.first_observation, plan.intervals[plan.first_observation],
          0.0F};
}

/// Walkers that the host must see to before they go on.
template <class L>
TALLYWALK_INLINE MaskOn<L, i32> strayed(const EventPlan& plan, const Walkers<L>& walkers) {
  const u32 span = static_cast<u32>(plan.high - plan.low);
  return (bit_cast<u32>(walkers.state) - static_cast<u32>(plan.low) > span) |
         (walkers.events > plan.max_events - 1);
}

/// The lanes that reached an observation, which is of their present state, and its row.
template <class L>
struct Sightings {
  MaskOn<L, i32> seen;
  On<L, i32> row;
};

struct IgnoreJumps {
  template <class... Anything>
  TALLYWALK_INLINE void operator()(const Anything&... /*jump*/) const {}
};

/// Moves the walkers that were `seen` on to their next observation, and takes `elapsed` from the
/// time that the others have left. Kahan's summation keeps 1e9 events in an interval on time.
template <class L>
TALLYWALK_INLINE void keep_time(const EventPlan& plan, Walkers<L>& walkers,
                                const On<L, float>& elapsed, const MaskOn<L, i32>& seen) {
  const On<L, float> owed = elapsed + walkers.carry;
  const On<L, float> left = walkers.left - owed;
  walkers.carry = select(seen, 0.0F, owed - (walkers.left - left));
  walkers.observation = select(seen, walkers.observation + 1, walkers.observation);
  if (plan.spacing > 0) {
    walkers.left = select(seen, plan.spacing, left);
  } else {
    const auto next = look_up(plan.intervals, plan.observations + 1, walkers.observation);
    walkers.left = select(seen, next, left);
  }
}

/// Draws one block of events, and keeps those that come before the next observation. Waits have no
/// memory, so the rest can be dropped. Finished walkers stay as they are.
///
/// The jumps are drawn ahead of their times, so the next state never waits for a logarithm.
/// `on_jump(kept, elapsed, state)` is told of each.
template <class L, class Rates, class OnJump = IgnoreJumps>
TALLYWALK_INLINE Sightings<L> draw_events(const EventPlan& plan, const Rates& rates,
                                          Walkers<L>& walkers, OnJump on_jump = {}) {
  const Block<L> counter = {
      {walkers.block, first_block_high(Purpose::steps), walkers.number, plan.number_high}};
  const Block<L> block = philox<L>(counter, plan.key);
  walkers.block = walkers.block + 1U;

  const MaskOn<L, i32> active = walkers.observation < plan.observations;
  const On<L, float> limit = select(active, walkers.left, 0.0F);
  On<L, i32> ahead = walkers.state;
  On<L, u32> jumps = 0U;
  On<L, float> elapsed = 0.0F;
  On<L, float> first_wait = 0.0F;
  TALLYWALK_UNROLL
  for (int event = 0; event < events_per_block; ++event) {
    const Odds<L> odds = odds_at<L>(rates, ahead);
    // 2^32 u and 2^32 (1 - u), both above 0, and both fine where they are small.
    const On<L, u32> odd = block.word[event] | 1U;
    const On<L, float> after_birth = convert<float>(odd) * odds.per_birth;
    const On<L, float> after_death = convert<float>(-odd) * odds.per_death;
    const MaskOn<L, i32> birth = after_birth < after_death;
    ahead = ahead + select(birth, On<L, i32>(1), -1);
    // Where nothing can happen, this is infinite or NaN from here on.
    elapsed =
        fma(bits_of_surprise<L>(select(birth, after_birth, after_death)), odds.mean_wait, elapsed);
    const MaskOn<L, i32> kept = elapsed < limit;
    walkers.state = select(kept, ahead, walkers.state);
    jumps = select(kept, event + 1U, jumps);
    on_jump(kept, elapsed, ahead);
    if (event == 0) {
      first_wait = odds.mean_wait;
    }
  }

  walkers.events = walkers.events + jumps;
  const MaskOn<L, i32> seen = active & !(elapsed < limit);
  const MaskOn<L, i32> stuck = first_wait > 0x1p127F;
  const On<L, i32> row = walkers.observation + walkers.observation;
  keep_time<L>(plan, walkers, elapsed, seen);
  walkers.observation = select(stuck, plan.observations, walkers.observation);
  return {seen, select(stuck, row + 1, row)};
}
