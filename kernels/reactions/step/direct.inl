// Gillespie's direct method in float32, with more bits wherever a rounding could decide.

/// Each running sum is stretched by this factor before the next rate is added. That outweighs the
/// rounding, so a reaction's interval is never narrower than its rate, however small that is.
inline constexpr float sum_stretch = 1 + 0x1p-23F;

/// Works out rates. It holds copies of a bundle's pointers, which a CPU would otherwise load again
/// after every store of a vector.
template <class L>
struct RateReader {
  const RateFactors* rows;
  const float* constants;
  const float* factors;

  template <class B>
  static TALLYWALK_INLINE RateReader of(const B& b) {
    return {b.net.rate_factors, b.rate_constants, b.factors};
  }

  TALLYWALK_INLINE On<L, float> operator()(int reaction) const {
    const auto [first, second] = rows[reaction];
    On<L, float> rate = constants[reaction];
    if (first >= 0) {
      const On<L, float> factor = L::load(factors + first * L::count);
      rate = rate * factor;
      if (second >= 0) {
        rate = rate * L::load(factors + second * L::count);
      } else if (second == RateFactors::one_fewer) {
        rate = rate * (factor - 1.0F);
      }
    }
    return rate;
  }
};

/// Stores the running sums of the rates, and returns the last.
template <class B>
TALLYWALK_INLINE typename B::Floats sum_rates(B& b) {
  using L = typename B::Lanes;
  using Floats = typename B::Floats;
  const auto rate = RateReader<L>::of(b);
  const int reactions = b.net.reactions;
  float* const sums = b.sums;
  Floats total = rate(0);
  store(total, sums);
  TALLYWALK_OVER_NETWORK
  for (int reaction = 1; reaction < reactions; ++reaction) {
    total = fma(total, Floats(sum_stretch), rate(reaction));
    store(total, sums + reaction * L::count);
  }
  return total;
}

/// Redraws the waits of the lanes whose `words` need more bits.
template <class B>
TALLYWALK_SELDOM void refine_waits(B& b, u32 half, const u32* words) {
  const u64 lanes = bits_of(B::Lanes::load(words) < first_plain_word);
  for_each_lane<typename B::Lanes>(lanes, [&](int lane) TALLYWALK_ON_TARGET {
    const Block<OneLane> counter = {{b.state.block[lane],
                                     first_block_high(Purpose::refinement) | (2 + half),
                                     b.state.number[lane], b.plan.number_high}};
    const FineDraw<OneLane> draw = refined_draw(words[lane], seldom_philox(counter, b.plan.key));
    b.state.unit_waits[half][lane] = fine_wait(draw, draw.below).value;
  });
}

/// Draws the random numbers of the next two steps from one Philox block.
template <class B>
TALLYWALK_INLINE void draw_block(B& b) {
  using L = typename B::Lanes;
  const Block<L> block = b.block(Purpose::steps, 0);
  TALLYWALK_UNROLL
  for (u32 half = 0; half < 2; ++half) {
    const FineDraw<L> draw = plain_draw<L>(block.word[2 * half]);
    store(fine_wait(draw, draw.below), b.state.unit_waits[half]);
    store(bit_cast<i32>(block.word[2 * half + 1]), b.state.choice_words[half]);
  }
  if (any(lesser(block.word[0], block.word[2]) < first_plain_word)) [[unlikely]] {
    u32 words[2][L::count];
    store(block.word[0], words[0]);
    store(block.word[2], words[1]);
    refine_waits(b, 0, words[0]);
    refine_waits(b, 1, words[1]);
  }
}

/// The first reaction whose running sum is above `target`, and that sum.
template <class L>
struct SumAbove {
  On<L, i32> reaction;
  On<L, float> sum;
};

/// Bisects sums that are in registers, by keeping the half of them that holds the answer.
template <class L, int Count>
TALLYWALK_INLINE SumAbove<L> select_sum_above(const On<L, float> (&sums)[Count],
                                              const On<L, float>& target) {
  if constexpr (Count == 1) {
    return {0, sums[0]};
  } else {
    constexpr int half = (Count + 1) / 2;
    const auto is_lower = target < sums[half - 1];
    On<L, float> kept[half];
    TALLYWALK_UNROLL
    for (int k = 0; k < half; ++k) {
      kept[k] = select(is_lower, sums[k], sums[half + k < Count ? half + k : Count - 1]);
    }
    const SumAbove<L> found = select_sum_above<L>(kept, target);
    return {select(is_lower, found.reaction, found.reaction + half), found.sum};
  }
}

/// Finds the `Count` neighbouring sums that hold the answer, and then bisects those.
template <int Count, class L>
TALLYWALK_INLINE SumAbove<L> scan_for_sum_above(const float* sums, int reactions,
                                                const On<L, float>& target) {
  int first = reactions - Count;
  On<L, i32> offset = first;
  On<L, float> kept[Count];
  TALLYWALK_UNROLL
  for (int k = 0; k < Count; ++k) {
    kept[k] = L::load(sums + (first + k) * L::count);
  }
  while (first > 0) {
    first = first > Count ? first - Count : 0;
    const auto is_here = target < L::load(sums + (first + Count - 1) * L::count);
    offset = select(is_here, On<L, i32>(first), offset);
    TALLYWALK_UNROLL
    for (int k = 0; k < Count; ++k) {
      kept[k] = select(is_here, L::load(sums + (first + k) * L::count), kept[k]);
    }
  }
  const SumAbove<L> found = select_sum_above<L>(kept, target);
  return {found.reaction + offset, found.sum};
}

template <class B>
TALLYWALK_INLINE auto find_sum_above(const B& b, const typename B::Floats& target,
                                     const typename B::Floats& total) {
  using L = typename B::Lanes;
  using Ints = typename B::Ints;
  if constexpr (B::sums_in_registers > 0) {
    return scan_for_sum_above<B::sums_in_registers, L>(b.sums, B::sums_in_registers, target);
  }
  if (b.net.reactions < 4) {
    return scan_for_sum_above<1, L>(b.sums, b.net.reactions, target);
  }
  if (!b.net.bisects) {
    return scan_for_sum_above<4, L>(b.sums, b.net.reactions, target);
  }
  SumAbove<L> found = {b.net.reactions - 1, total};
  for (int candidates = b.net.reactions; candidates > 1; candidates -= candidates / 2) {
    const Ints middle = found.reaction - candidates / 2;
    const auto sum = gather(b.sums, (middle << lane_bits<L::count>)+bit_cast<i32>(L::iota()));
    const auto above = target < sum;
    found = {select(above, middle, found.reaction), select(above, sum, found.sum)};
  }
  return found;
}

/// Chooses in double, from a uniform with all of its bits. A reaction owns as much of its interval
/// as its rate, and in the rest nothing fires: the result is then the number of reactions.
template <class B>
TALLYWALK_SELDOM typename B::Ints choose_precisely(B& b, u32 half, u64 lanes) {
  using L = typename B::Lanes;
  using Reals = typename B::Reals;
  const auto total = L::load(b.sum(b.net.reactions - 1));
  fail_lanes(b, lanes & ~bits_of(total < 0x1p127F), ReactionError::invalid_rate);
  const Block<L> more = seldom_philox(b.counter(Purpose::refinement, half), b.plan.key);
  const Reals word = convert<double>(L::load(b.state.choice_words[half]));
  const Reals target = ((word + 0x1p31) + uniform_from(more.word[0], more.word[1])) * 0x1p-32 *
                       convert<double>(total);
  const Reals none = b.net.reactions;
  Reals chosen = none;
  Reals below = 0.0;
  TALLYWALK_OVER_NETWORK
  for (int reaction = 0; reaction < b.net.reactions; ++reaction) {
    const auto owned = target - below < convert<double>(RateReader<L>::of(b)(reaction));
    chosen = select(below <= target, select(owned, Reals(reaction), none), chosen);
    below = convert<double>(L::load(b.sum(reaction)));
  }
  return convert<i32>(chosen);
}

/// A reaction that was chosen in float32, and whether more bits would leave it so.
template <class L>
struct QuickChoice {
  On<L, i32> reaction;
  MaskOn<L, float> is_sure;
};

template <class B>
TALLYWALK_INLINE auto choose_quickly(const B& b, const typename B::Floats& total, u32 half) {
  using Floats = typename B::Floats;
  const Floats word = convert<float>(B::Lanes::load(b.state.choice_words[half]));
  // The exact target is above this one by less than 1.5 * 2^-22 of the total, and an interval is
  // wider than its rate by less than 2^-22 of it. So the choice is sure 2^-20 below the next sum.
  const Floats target = fma(word, Floats(0x1p-32F), Floats(0.5F - 0x1p-22F)) * total;
  const auto [reaction, sum] = find_sum_above(b, target, total);
  return QuickChoice<typename B::Lanes>{reaction, fma(total, Floats(0x1p-20F), target) < sum};
}

/// Settles the reaction of each lane in `fires`. The others get the number of reactions.
template <class B, class Choice, class Mask>
TALLYWALK_INLINE typename B::Ints settle_choice(B& b, const Choice& choice, u32 half,
                                                const Mask& fires) {
  auto chosen = select(fires, choice.reaction, typename B::Ints(b.net.reactions));
  if (const Mask unsure = fires & !choice.is_sure; any(unsure)) [[unlikely]] {
    chosen = select(unsure, choose_precisely(b, half, bits_of(unsure)), chosen);
  }
  return chosen;
}

template <class B>
TALLYWALK_INLINE void add_to_population(B& b, int species, int lane, i32 amount) {
  if constexpr (B::general) {
    b.factor(species)[lane] = static_cast<float>(b.variable(species)[lane] += amount);
  } else {
    b.factor(species)[lane] = static_cast<float>(b.count(species)[lane] += amount);
  }
}

/// Adds `change(row)` to each species, given its row of the table of changes.
template <class B, class Change>
TALLYWALK_INLINE void add_to_populations(B& b, Change change) {
  using L = typename B::Lanes;
  const int size = b.net.species * L::count;
  const int stride = b.net.change_stride;
  const i32* row = b.plan.tables.change_table;
  i32* const counts = b.counts;
  double* const variables = b.variables;
  float* const factors = b.factors;
  TALLYWALK_OVER_NETWORK
  for (int place = 0; place < size; place += L::count, row += stride) {
    if constexpr (B::general) {
      const auto population = L::load(variables + place) + convert<double>(change(row));
      store(population, variables + place);
      store(convert<float>(population), factors + place);
    } else {
      const auto population = L::load(counts + place) + change(row);
      store(population, counts + place);
      store(convert<float>(population), factors + place);
    }
  }
}

/// Makes the fixed jumps of the `chosen` reactions.
template <class B>
TALLYWALK_INLINE void add_changes(B& b, const typename B::Ints& chosen) {
  using L = typename B::Lanes;
  using Ints = typename B::Ints;
  if (b.net.sparse) {
    store(chosen, b.state.chosen);
    for_each_lane<L>(bits_of(chosen < b.net.reactions), [&](int lane) TALLYWALK_ON_TARGET {
      const SpeciesChange* changes =
          b.plan.tables.changes + b.state.chosen[lane] * b.net.change_stride;
      for (int k = 0; k < b.net.change_stride; ++k) {
        add_to_population(b, changes[k].species, lane, changes[k].amount);
      }
    });
    return;
  }
  const int reactions = b.net.reactions;
  if constexpr (L::count > 1) {
    // A row that fits one vector is read in one instruction.
    constexpr int each = L::count / Ints::vectors;
    if (reactions <= each) {
      const Ints within = chosen & (each - 1);
      const auto fires = chosen < reactions;
      return add_to_populations(b, [&](const i32* row) TALLYWALK_ON_TARGET {
        return select(fires, look_up(row, each, within), Ints(0));
      });
    }
  }
  add_to_populations(b, [&](const i32* row) TALLYWALK_ON_TARGET {
    return look_up_padded(row, reactions + 1, chosen);
  });
}
