// Adds a segment's draws to the sums of each chain, and a finished chain's sums to the tally. A
// chain's terms are added in the order of its steps, so the lengths of the segments do not matter.

template <class Real>
TALLYWALK_INLINE Real standardise(const Real& x, const Standardisation& by) {
  return (x - by.centre) * by.inverse_unit;
}

/// Returns x less its origin. A draw at the upper origin gives -0, which is binned on that side.
template <class Real>
TALLYWALK_INLINE Real offset_from_origin(const Real& x, const Binning& binning) {
  return select(x < binning.split, x - binning.origin, -(Real(binning.upper_origin) - x));
}

/// Returns the exponent and first fraction bits of 1 + |t|, followed by the sign of t.
template <class Word = u32, class Real>
TALLYWALK_INLINE auto unlimited_bin(const Real& offset, const Binning& binning) {
  const auto size = convert<Word>(bit_cast<u64>(fma(abs(offset), binning.inverse_unit, 1.0)) >> 32);
  const auto sign = convert<Word>(bit_cast<u64>(offset) >> 32) >> 31;
  const int shift = 20 - binning.octave_bits;
  return ((size >> shift) << 1 | sign) - (0x3ff00000U >> (shift - 1));
}

/// The last bin of each side takes all that lies beyond it.
template <class Words>
TALLYWALK_INLINE Words limited_bin(const Words& bin, u32 bins) {
  return lesser(bin, (bin & 1U) | (bins - 2));
}

/// Puts the monitored columns of a detailed chain in the window. They are cut off at one unit, so
/// that a single chain far out in a coordinate that is not reported does not decide the tests.
template <class Real>
TALLYWALK_INLINE void record_monitored(const Segment& segment, u32 lane, u64 counted, int variables,
                                       const Real* position, const Real& log_density) {
  TALLYWALK_NO_UNROLL
  for (int row = 0; row <= variables; ++row) {
    if (const int k = segment.monitors[row]; k >= 0) {
      const Real z =
          standardise(row < variables ? position[row] : log_density, segment.standardisations[k]);
      store(op_min(op_max(z, Real(-1.0)), Real(1.0)), segment.draws(counted, k) + lane);
    }
  }
}

// The next functions read standardised draws from the window. A segment does not wrap around it.

/// Adds the products of `Height` columns from j with `Width` columns from k.
template <class L, int Height, int Width>
TALLYWALK_INLINE void add_product_tile(const Segment& segment, u32 lane, int j, int k) {
  const ProductRows rows{segment.columns};
  const u64 stride = segment.product_stride();
  double* sums = segment.products + lane;
  On<L, double> total[Height * Width];
  u64 offset[Height + Width];
  TALLYWALK_UNROLL
  for (int n = 0; n < Height * Width; ++n) {
    total[n] = L::load(sums + rows.product(j + n / Width, k + n % Width) * stride);
  }
  TALLYWALK_UNROLL
  for (int n = 0; n < Height + Width; ++n) {
    const int column = n < Height ? j + n : k + n - Height;
    offset[n] = (column < segment.columns.reported ? column : 0) * segment.detail_stride;
  }
  const double* z = segment.draws(segment.first_counted(), 0) + lane;
  for (u32 t = 0; t < segment.steps; ++t, z += segment.columns.size() * segment.detail_stride) {
    TALLYWALK_UNROLL
    for (int n = 0; n < Height * Width; ++n) {
      total[n] =
          fma(L::load(z + offset[n / Width]), L::load(z + offset[Height + n % Width]), total[n]);
    }
  }
  TALLYWALK_UNROLL
  for (int n = 0; n < Height * Width; ++n) {
    store(total[n], sums + rows.product(j + n / Width, k + n % Width) * stride);
  }
}

/// The window holds zeros for the steps before the first.
template <class L>
TALLYWALK_INLINE void add_lags(const Segment& segment, u32 lane, int k) {
  constexpr int at_a_time = 8;
  const DetailRows rows{segment.columns};
  const u64 stride = segment.detail_stride;
  const u64 first = segment.first_counted();
  const u64 end = first + segment.steps;
  const double* column = segment.draws(0, k) + lane;
  const u64 mask = segment.window_mask;
  const u64 step = segment.columns.size() * stride;
  for (u64 t = first; t < lags && t < end; ++t) {
    store(L::load(segment.draws(t, k) + lane),
          segment.details + rows.early(k, static_cast<int>(t)) * stride + lane);
  }
  for (int lag = 1; lag <= lags; lag += at_a_time) {
    double* sums = segment.details + rows.lag(k, lag) * stride + lane;
    On<L, double> total[at_a_time];
    // A ring of the draws before: that of step `first` + t - `lag` has the place t % at_a_time.
    On<L, double> before[at_a_time];
    TALLYWALK_UNROLL
    for (int n = 0; n < at_a_time; ++n) {
      total[n] = L::load(sums + n * stride);
      before[n] = L::load(segment.draws(first - lag - at_a_time + n, k) + lane);
    }
    for (u64 block = first; block < end; block += at_a_time) {
      TALLYWALK_UNROLL
      for (int t = 0; t < at_a_time; ++t) {
        if (block + t < end) {
          const auto z = L::load(column + ((block + t) & mask) * step);
          before[t] = L::load(column + ((block + t - lag) & mask) * step);
          TALLYWALK_UNROLL
          for (int n = 0; n < at_a_time; ++n) {
            total[n] = fma(z, before[(t + at_a_time - n) % at_a_time], total[n]);
          }
        }
      }
    }
    TALLYWALK_UNROLL
    for (int n = 0; n < at_a_time; ++n) {
      store(total[n], sums + n * stride);
    }
  }
}

/// Adds all that only detailed chains sum for column k. One column in `Height`, which is 2 or 4,
/// does the cross products of so many.
template <class L, int Height = 2>
TALLYWALK_INLINE void add_details(const Segment& segment, u32 lane, int k) {
  const int half = segment.half();
  double* rows = segment.details + lane;
  double* sum_row = rows + DetailRows::sum(half, k) * segment.detail_stride;
  double* square_row = rows + DetailRows::square(half, k) * segment.detail_stride;
  double* distance_row = rows + DetailRows::distance(half, k) * segment.detail_stride;
  auto sum = L::load(sum_row);
  auto square = L::load(square_row);
  auto distance = L::load(distance_row);
  for (u32 t = 0; t < segment.steps; ++t) {
    const auto z = L::load(segment.draws(segment.first_counted() + t, k) + lane);
    sum = sum + z;
    square = fma(z, z, square);
    distance = distance + abs(z);
  }
  store(sum, sum_row);
  store(square, square_row);
  store(distance, distance_row);
  const TallyColumns columns = segment.columns;
  if (k < columns.reported) {
    add_lags<L>(segment, lane, k);
  }
  if (k % Height == 0 && k < columns.reported && !columns.is_small() && !columns.is_large()) {
    for (int later = k / 4 * 4; later < columns.reported; later += 4) {
      add_product_tile<L, Height, 4>(segment, lane, k, later);
    }
  }
}

// The last functions hand what a finished chain has summed for column k to `put(word, term)`.

template <class Put>
TALLYWALK_INLINE void finish_products(const Segment& segment, u32 lane, int k, Put& put) {
  const ProductRows rows{segment.columns};
  const TallyWords words{segment.columns};
  const double* own = segment.products + lane;
  if (k + 1 < segment.columns.reported) {
    put(words.grouped((segment.first_chain + lane) % chain_groups, k, Grouped::next_product),
        own[rows.product(k, k + 1) * segment.product_stride()]);
  }
  for (int j = 0; j < k; ++j) {
    put(words.product(j, k), own[rows.product(j, k) * segment.product_stride()]);
  }
}

/// The most terms that `finish_chain` has for one column.
inline constexpr int most_chain_terms = 9;

/// For a reported column. The words depend on the chain only through its group.
template <class Put>
TALLYWALK_FUNCTION void finish_chain(const Segment& segment, u32 lane, int k, Put& put) {
  const TallyWords words{segment.columns};
  const auto own = [&](int row) { return segment.sums[row * segment.stride + lane]; };
  const u32 group = (segment.first_chain + lane) % segment.columns.groups();
  put(words.grouped(group, k, Grouped::first_sum), own(SumRows::sum(0, k)));
  put(words.grouped(group, k, Grouped::second_sum), own(SumRows::sum(1, k)));
  put(words.grouped(group, k, Grouped::first_square), own(SumRows::square(0, k)));
  put(words.grouped(group, k, Grouped::second_square), own(SumRows::square(1, k)));
  const u64 steps = segment.counted_steps;
  const u64 half = steps / 2;
  const double sum = own(SumRows::sum(0, k)) + own(SumRows::sum(1, k));
  const double drift = own(SumRows::sum(1, k)) / (steps - half) - own(SumRows::sum(0, k)) / half;
  put(words.mean_square(k), sum / steps * (sum / steps));
  put(words.drift_square(k), half > 0 ? drift * drift : 0);
  if (k == 0) {
    const StateRows rows{segment.variables};
    put(words.accepted(), segment.state_row(rows.accepted())[lane]);
    put(words.divergences(), segment.state_row(rows.divergences())[lane]);
  }
  if (segment.columns.is_small()) {
    finish_products(segment, lane, k, put);
  }
}

/// For any column of a detailed chain.
template <class Put>
TALLYWALK_FUNCTION void finish_details(const Segment& segment, u32 lane, int k, Put& put) {
  const DetailRows rows{segment.columns};
  const TallyWords words{segment.columns};
  const auto own = [&](int row) { return segment.details[row * segment.detail_stride + lane]; };
  const u64 steps = segment.counted_steps;
  for (int half = steps > 1 ? 0 : 1; half < 2; ++half) {
    const u64 half_steps = (steps + half) / 2;
    const auto length = static_cast<double>(half_steps);
    const double sum = own(DetailRows::sum(half, k));
    const double distance = own(DetailRows::distance(half, k));
    put(words.mixing(k, Mixing::sum), sum);
    put(words.mixing(k, Mixing::square), own(DetailRows::square(half, k)));
    put(words.mixing(k, Mixing::distance), distance);
    put(words.mixing(k, Mixing::half_mean_square), sum / length * sum);
    put(words.mixing(k, Mixing::half_distance_square), distance / length * distance);
  }
  if (k >= segment.columns.reported) {
    return;
  }
  double both_ends = 2 * (own(DetailRows::sum(0, k)) + own(DetailRows::sum(1, k)));
  for (int lag = 0; lag <= lags && static_cast<u64>(lag) < steps; ++lag) {
    both_ends -= lag > 0 ? own(rows.early(k, lag - 1)) + segment.draws(steps - lag, k)[lane] : 0;
    put(words.lag_sum(k, lag), both_ends);
    put(words.lag_product(k, lag),
        lag > 0 ? own(rows.lag(k, lag))
                : own(DetailRows::square(0, k)) + own(DetailRows::square(1, k)));
  }
  if (!segment.columns.is_small() && !segment.columns.is_large()) {
    finish_products(segment, lane, k, put);
  }
}
