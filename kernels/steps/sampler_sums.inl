// Adds a leg's draws to the sums of each chain, and a finished chain's sums to the tally. A chain's
// terms are added in the order of its steps, so the lengths of the legs do not matter.

/// Comes first, since `add_moments` overwrites the draws.
TALLYWALK_INLINE void keep_draws(const Leg& leg, u32 lane, int k) {
  double* kept = leg.kept + (u64{lane} * leg.variables + k) * leg.kept_length;
  const u64 end = leg.first_counted() + leg.steps;
  for (u64 index = (leg.first_counted() + leg.thin - 1) / leg.thin; index * leg.thin < end;
       ++index) {
    kept[index] = leg.draws(index * leg.thin, k)[lane];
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
TALLYWALK_INLINE void add_moments(const Leg& leg, u32 lane, int k, Tally& tally) {
  const SumRows rows{leg.variables};
  double* sum_row = leg.sums + rows.sum(leg.half(), k) * leg.stride + lane;
  double* square_row = leg.sums + rows.square(leg.half(), k) * leg.stride + lane;
  auto sum = L::load(sum_row);
  auto square = L::load(square_row);
  const Frame frame = leg.frames[k];
  // A leg does not wrap around the window.
  double* draws = leg.draws(leg.first_counted(), k) + lane;
  const u64 step = leg.variables * leg.stride;
  for (u32 t = 0, steps = leg.steps; t < steps; ++t, draws += step) {
    const auto z = (L::load(draws) - frame.centre) * frame.inverse_unit;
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
TALLYWALK_INLINE void add_product_tile(const Leg& leg, u32 lane, int j, int k) {
  const SumRows rows{leg.variables};
  double* sums = leg.sums + lane;
  On<L, double> total[Height * Width];
  u64 offset[Height + Width];
  TALLYWALK_UNROLL
  for (int n = 0; n < Height * Width; ++n) {
    total[n] = L::load(sums + rows.product(j + n / Width, k + n % Width) * leg.stride);
  }
  TALLYWALK_UNROLL
  for (int n = 0; n < Height + Width; ++n) {
    const int variable = n < Height ? j + n : k + n - Height;
    offset[n] = (variable < leg.variables ? variable : 0) * leg.stride;
  }
  const double* z = leg.draws(leg.first_counted(), 0) + lane;
  for (u32 t = 0; t < leg.steps; ++t, z += leg.variables * leg.stride) {
    TALLYWALK_UNROLL
    for (int n = 0; n < Height * Width; ++n) {
      total[n] =
          fma(L::load(z + offset[n / Width]), L::load(z + offset[Height + n % Width]), total[n]);
    }
  }
  TALLYWALK_UNROLL
  for (int n = 0; n < Height * Width; ++n) {
    store(total[n], sums + rows.product(j + n / Width, k + n % Width) * leg.stride);
  }
}

/// The products of variable j with the later ones. With many variables, even j do j + 1 as well.
template <class L>
TALLYWALK_INLINE void add_products(const Leg& leg, u32 lane, int j) {
  if (leg.variables <= 4) {
    for (int k = j + 1; k < leg.variables; ++k) {
      add_product_tile<L, 1, 1>(leg, lane, j, k);
    }
  } else if (j % 2 == 0) {
    for (int k = j / 4 * 4; k < leg.variables; k += 4) {
      add_product_tile<L, 2, 4>(leg, lane, j, k);
    }
  }
}

/// The window holds zeros for the steps before the first.
template <class L>
TALLYWALK_INLINE void add_lags(const Leg& leg, u32 lane, int k) {
  constexpr int at_a_time = 8;
  const SumRows rows{leg.variables};
  const u64 first = leg.first_counted();
  for (u64 t = first; t < lags && t < first + leg.steps; ++t) {
    store(L::load(leg.draws(t, k) + lane),
          leg.sums + rows.early(k, static_cast<int>(t)) * leg.stride + lane);
  }
  for (int lag = 1; lag <= lags; lag += at_a_time) {
    double* sums = leg.sums + rows.lag(k, lag) * leg.stride + lane;
    On<L, double> total[at_a_time];
    const double* before[at_a_time];
    TALLYWALK_UNROLL
    for (int n = 0; n < at_a_time; ++n) {
      total[n] = L::load(sums + n * leg.stride);
      before[n] = leg.draws(first - lag - n - 1, k) + lane;
    }
    for (u64 t = first; t < first + leg.steps; ++t) {
      const auto z = L::load(leg.draws(t, k) + lane);
      TALLYWALK_UNROLL
      for (int n = at_a_time - 1; n >= 0; --n) {
        before[n] = n > 0 ? before[n > 0 ? n - 1 : 0] : leg.draws(t - lag, k) + lane;
        total[n] = fma(z, L::load(before[n]), total[n]);
      }
    }
    TALLYWALK_UNROLL
    for (int n = 0; n < at_a_time; ++n) {
      store(total[n], sums + n * leg.stride);
    }
  }
}

/// Adds what a finished chain has summed for variable k to the tally, through `add(word, amount)`.
template <class Add>
TALLYWALK_FUNCTION void finish_chain(const Leg& leg, u32 lane, int k, u64* tally, Add add) {
  const SumRows rows{leg.variables};
  const TallyWords words{leg.variables};
  const auto own = [&](int row) { return leg.sums[row * leg.stride + lane]; };
  const auto put = [&](u64 word, double term) { add_exactly(tally + word, term, add); };
  const u32 group = (leg.first_chain + lane) % chain_groups;
  put(words.grouped(group, k, Grouped::first_sum), own(rows.sum(0, k)));
  put(words.grouped(group, k, Grouped::second_sum), own(rows.sum(1, k)));
  put(words.grouped(group, k, Grouped::first_square), own(rows.square(0, k)));
  put(words.grouped(group, k, Grouped::second_square), own(rows.square(1, k)));
  if (k + 1 < leg.variables) {
    put(words.grouped(group, k, Grouped::next_product), own(rows.product(k, k + 1)));
  }
  for (int j = 0; j < k; ++j) {
    put(words.product(j, k), own(rows.product(j, k)));
  }
  const u64 steps = leg.counted_steps;
  const u64 half = steps / 2;
  const double sum = own(rows.sum(0, k)) + own(rows.sum(1, k));
  const double drift = own(rows.sum(1, k)) / (steps - half) - own(rows.sum(0, k)) / half;
  put(words.mean_square(k), sum / steps * (sum / steps));
  put(words.drift_square(k), half > 0 ? drift * drift : 0);
  if (k == 0) {
    put(words.accepted(), leg.state[StateRows{leg.variables}.accepted() * leg.stride + lane]);
  }
  double both_ends = 2 * sum;
  for (int lag = 0; leg.is_lagged() && lag <= lags && static_cast<u64>(lag) < steps; ++lag) {
    both_ends -= lag > 0 ? own(rows.early(k, lag - 1)) + leg.draws(steps - lag, k)[lane] : 0;
    put(words.lag_sum(k, lag), both_ends);
    put(words.lag_product(k, lag),
        lag > 0 ? own(rows.lag(k, lag)) : own(rows.square(0, k)) + own(rows.square(1, k)));
  }
}
