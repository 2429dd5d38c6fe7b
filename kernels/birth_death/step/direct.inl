// The direct step: draws a linear process's next observation from its exact law (Kendall 1948).

/// Returns the starting populations of the trajectories with these numbers.
template <class L>
TALLYWALK_INLINE On<L, double> starts_of(const RealStart& start, const On<L, u32>& number,
                                         u32 number_high) {
  return draw_start_state<L>(start.law, start.states, start.key, number, number_high);
}

/// Returns where a population that went from `before` to `after` is, if it stays at `stop`.
template <DoubleLanes V>
TALLYWALK_INLINE V stopped_at(double stop, const V& before, const V& after) {
  const auto met = ((before <= stop) & (after >= stop)) | ((before >= stop) & (after <= stop));
  return select(met, V(stop), after);
}

/// Draws the populations at an observation. One too large to draw is infinite. Observation k reads
/// a trajectory's stream from block k * 2^32, so that no trajectory has to carry its place in it.
template <class L>
TALLYWALK_FUNCTION On<L, double> draw_population(const DirectPlan& plan, u32 observation,
                                                 const On<L, u32>& number, u32 number_high,
                                                 const On<L, double>& before) {
  using V = On<L, double>;
  const DirectInterval law = plan.intervals[observation];
  Stream<L> stream = {{{0U, first_block_high(Purpose::steps) + observation, number, number_high}},
                      plan.start.key};
  const V picked = draw_binomial<V>(stream, before, law.chance);
  const V lines = law.chance_is_to_last ? picked : before - picked;
  V mean = law.arrivals;
  if (law.scale > 0) {
    const V shape = lines + law.founders;
    const auto growing = shape > 0.0;
    mean = select(growing, fma(draw_gamma<V>(stream, shape, 1.0), V(law.scale), mean), mean);
  }
  const V after = select(valid_poisson(mean), lines + draw_poisson(stream, mean), infinity<V>());
  return stopped_at(plan.stops.second, before, stopped_at(plan.stops.first, before, after));
}
