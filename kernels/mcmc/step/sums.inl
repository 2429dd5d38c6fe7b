// Adds a leg's draws to the sums of each chain, and a finished chain's sums to the tally. A chain's
// terms are added in the order of its steps, so the lengths of the legs do not matter.

/// Comes first, since `add_moments` overwrites the draws.
TALLYWALK_INLINE void keep_draws(const Segment& segment, u32 lane, int k) {
  double* kept = segment.kept + (u64{lane} * segment.variables + k) * segment.kept_length;
  const u64 end = segment.first_counted() + segment.steps;
  for (u64 index = (segment.first_counted() + segment.thin - 1) / segment.thin;
       index * segment.thin < end; ++index) {
    kept[index] = segment.draws(index * segment.thin, k)[lane];
  }
}

/// The exponent and first 7 fraction bits of 1 + |z| in float32, then the sign of z.
template <class Real>
TALLYWALK_INLINE auto bin_of(const Real& z) {
  static_assert(bins_per_octave == 1 << 7);
  const auto rounded_z = convert<float>(z);
  const auto size = abs(rounded_z) + 1.0F;
  const auto capped = select(size < 0x1p32F, size, decltype(size)(0x1.fffp31F));
  return ((bit_cast<u32>(capped) - 0x3f800000U) >> 15 & ~1U) | bit_cast<u32>(rounded_z) >> 31;
}

/// Puts the draws of variable k in its frame, and calls `tally(t, bins)` for each step of the leg.
template <class L, class Tally>
TALLYWALK_INLINE void add_moments(const Segment& segment, u32 lane, int k, Tally& tally) {
  const SumRows rows{segment.variables};
  double* sum_row = segment.sums + rows.sum(segment.half(), k) * segment.stride + lane;
  double* square_row = segment.sums + rows.square(segment.half(), k) * segment.stride + lane;
  auto sum = L::load(sum_row);
  auto square = L::load(square_row);
  const Standardisation standardisation = segment.standardisations[k];
  // A leg does not wrap around the window.
  double* draws = segment.draws(segment.first_counted(), k) + lane;
  const u64 step = segment.variables * segment.stride;
  for (u32 t = 0, steps = segment.steps; t < steps; ++t, draws += step) {
    const auto z = (L::load(draws) - standardisation.centre) * standardisation.inverse_unit;
    store(z, draws);
    sum = sum + z;
    square = fma(z, z, square);
    tally(t, bin_of(z));
  }
  store(sum, sum_row);
  store(square, square_row);
}

/// The products of `Height` variables from j with `Width` variables from k.
template <class L, int Height, int Width>
TALLYWALK_INLINE void add_product_tile(const Segment& segment, u32 lane, int j, int k) {
  const SumRows rows{segment.variables};
  double* sums = segment.sums + lane;
  On<L, double> total[Height * Width];
  u64 offset[Height + Width];
  TALLYWALK_UNROLL
  for (int n = 0; n < Height * Width; ++n) {
    total[n] = L::load(sums + rows.product(j + n / Width, k + n % Width) * segment.stride);
  }
  TALLYWALK_UNROLL
  for (int n = 0; n < Height + Width; ++n) {
    const int variable = n < Height ? j + n : k + n - Height;
    offset[n] = (variable < segment.variables ? variable : 0) * segment.stride;
  }
  const double* z = segment.draws(segment.first_counted(), 0) + lane;
  for (u32 t = 0; t < segment.steps; ++t, z += segment.variables * segment.stride) {
    TALLYWALK_UNROLL
    for (int n = 0; n < Height * Width; ++n) {
      total[n] =
          fma(L::load(z + offset[n / Width]), L::load(z + offset[Height + n % Width]), total[n]);
    }
  }
  TALLYWALK_UNROLL
  for (int n = 0; n < Height * Width; ++n) {
    store(total[n], sums + rows.product(j + n / Width, k + n % Width) * segment.stride);
  }
}

/// The products of variable j with the later ones. With many variables, even j do j + 1 as well.
template <class L>
TALLYWALK_INLINE void add_products(const Segment& segment, u32 lane, int j) {
  if (segment.variables <= 4) {
    for (int k = j + 1; k < segment.variables; ++k) {
      add_product_tile<L, 1, 1>(segment, lane, j, k);
    }
  } else if (j % 2 == 0) {
    for (int k = j / 4 * 4; k < segment.variables; k += 4) {
      add_product_tile<L, 2, 4>(segment, lane, j, k);
    }
  }
}

/// The window holds zeros for the steps before the first.
template <class L>
TALLYWALK_INLINE void add_lags(const Segment& segment, u32 lane, int k) {
  constexpr int at_a_time = 8;
  const SumRows rows{segment.variables};
  const u64 first = segment.first_counted();
  for (u64 t = first; t < lags && t < first + segment.steps; ++t) {
    store(L::load(segment.draws(t, k) + lane),
          segment.sums + rows.early(k, static_cast<int>(t)) * segment.stride + lane);
  }
  for (int lag = 1; lag <= lags; lag += at_a_time) {
    double* sums = segment.sums + rows.lag(k, lag) * segment.stride + lane;
    On<L, double> total[at_a_time];
    const double* before[at_a_time];
    TALLYWALK_UNROLL
    for (int n = 0; n < at_a_time; ++n) {
      total[n] = L::load(sums + n * segment.stride);
      before[n] = segment.draws(first - lag - n - 1, k) + lane;
    }
    for (u64 t = first; t < first + segment.steps; ++t) {
      const auto z = L::load(segment.draws(t, k) + lane);
      TALLYWALK_UNROLL
      for (int n = at_a_time - 1; n >= 0; --n) {
        before[n] = n > 0 ? before[n > 0 ? n - 1 : 0] : segment.draws(t - lag, k) + lane;
        total[n] = fma(z, L::load(before[n]), total[n]);
      }
    }
    TALLYWALK_UNROLL
    for (int n = 0; n < at_a_time; ++n) {
      store(total[n], sums + n * segment.stride);
    }
  }
}

/// Adds what a finished chain has summed for variable k to the tally, through `add(word, amount)`.
template <class Add>
TALLYWALK_FUNCTION void finish_chain(const Segment& segment, u32 lane, int k, u64* tally, Add add) {
  const SumRows rows{segment.variables};
  const TallyWords words{segment.variables};
  const auto own = [&](int row) { return segment.sums[row * segment.stride + lane]; };
  const auto put = [&](u64 word, double term) { add_exactly(tally + word, term, add); };
  const u32 group = (segment.first_chain + lane) % chain_groups;
  put(words.grouped(group, k, Grouped::first_sum), own(rows.sum(0, k)));
  put(words.grouped(group, k, Grouped::second_sum), own(rows.sum(1, k)));
  put(words.grouped(group, k, Grouped::first_square), own(rows.square(0, k)));
  put(words.grouped(group, k, Grouped::second_square), own(rows.square(1, k)));
  if (k + 1 < segment.variables) {
    put(words.grouped(group, k, Grouped::next_product), own(rows.product(k, k + 1)));
  }
  for (int j = 0; j < k; ++j) {
    put(words.product(j, k), own(rows.product(j, k)));
  }
  const u64 steps = segment.counted_steps;
  const u64 half = steps / 2;
  const double sum = own(rows.sum(0, k)) + own(rows.sum(1, k));
  const double drift = own(rows.sum(1, k)) / (steps - half) - own(rows.sum(0, k)) / half;
  put(words.mean_square(k), sum / steps * (sum / steps));
  put(words.drift_square(k), half > 0 ? drift * drift : 0);
  if (k == 0) {
    put(words.accepted(),
        segment.state[StateRows{segment.variables}.accepted() * segment.stride + lane]);
  }
  double both_ends = 2 * sum;
  for (int lag = 0; segment.is_lagged() && lag <= lags && static_cast<u64>(lag) < steps; ++lag) {
    both_ends -= lag > 0 ? own(rows.early(k, lag - 1)) + segment.draws(steps - lag, k)[lane] : 0;
    put(words.lag_sum(k, lag), both_ends);
    put(words.lag_product(k, lag),
        lag > 0 ? own(rows.lag(k, lag)) : own(rows.square(0, k)) + own(rows.square(1, k)));
  }
}
