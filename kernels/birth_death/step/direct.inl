// The direct step: draws a linear process's next observation from its exact law (Kendall 1948).

template <class L>
TALLYWALK_INLINE Block<L> counter_in(const IntervalStreams& streams, const On<L, u32>& number,
                                     const On<L, u32>& block) {
  return {
      {block, first_block_high(Purpose::steps) + streams.observation, number, streams.number_high}};
}

/// Returns where a population that went from `before` to `after` is, if it stays at `stop`.
template <DoubleLanes V>
TALLYWALK_INLINE V stopped_at(double stop, const V& before, const V& after) {
  const auto met = ((before <= stop) & (after >= stop)) | ((before >= stop) & (after <= stop));
  return select(met, V(stop), after);
}

/// Draws the populations at the end of the interval. One too large to draw is infinite.
template <class L>
TALLYWALK_FUNCTION On<L, double> draw_population(const DirectInterval& law,
                                                 const On<L, u32>& number,
                                                 const On<L, double>& before) {
  using V = On<L, double>;
  Stream<L> stream = {counter_in<L>(law.streams, number, 0U), law.streams.key};
  const V picked = draw_binomial<V>(stream, before, law.chance);
  const V lines = law.chance_is_to_last ? picked : before - picked;
  V mean = law.arrivals;
  if (law.scale > 0) {
    const V shape = lines + law.founders;
    const auto growing = shape > 0.0;
    mean = select(growing, fma(draw_gamma<V>(stream, shape, 1.0), V(law.scale), mean), mean);
  }
  const V after = select(valid_poisson(mean), lines + draw_poisson(stream, mean), infinity<V>());
  return stopped_at(law.stops.second, before, stopped_at(law.stops.first, before, after));
}
