// Gillespie's direct method in float32, with more bits wherever a rounding could decide.

/// Each running sum is stretched by this factor before the next rate is added. That outweighs the
/// rounding, so a reaction's interval is never narrower than its rate, however small that is.
inline constexpr float sum_stretch = 1 + 0x1p-23F;

template <class B>
TALLYWALK_INLINE typename B::Floats product_rate(const B& b, int reaction) {
  using L = typename B::Lanes;
  const ProductRate product = b.net.products[reaction];
  typename B::Floats rate = product.constant;
  if (product.first >= 0) {
    rate = rate * L::load(b.factor(product.first));
    if (product.second >= 0) {
      rate = rate * L::load(b.factor(product.second));
    } else if (product.second == ProductRate::one_fewer) {
      rate = rate * (L::load(b.factor(product.first)) - 1.0F);
    }
  }
  return rate;
}

/// Stores the running sums of the rates, and returns the last.
template <class B>
TALLYWALK_INLINE typename B::Floats sum_rates(B& b) {
  using Floats = typename B::Floats;
  Floats total = product_rate(b, 0);
  store(total, b.sum(0));
  TALLYWALK_OVER_NETWORK
  for (int reaction = 1; reaction < b.net.reactions; ++reaction) {
    total = fma(total, Floats(sum_stretch), product_rate(b, reaction));
    store(total, b.sum(reaction));
  }
  return total;
}

/// Redraws the waits of the few lanes whose word needs more bits.
template <class B>
TALLYWALK_SELDOM void refine_waits(B& b, u32 half, u64 lanes) {
  for_each_lane<typename B::Lanes>(lanes, [&](int lane) TALLYWALK_ON_TARGET {
    const Block<OneLane> counter = {{b.state.block[lane],
                                     first_block_high(Purpose::refinement) | (2 + half),
                                     b.state.number[lane], b.plan.number_high}};
    const FineDraw<OneLane> draw =
        refined_draw(b.state.wait_words[half][lane], philox<OneLane>(counter, b.plan.key));
    b.state.unit_waits[half][lane] = fine_wait(draw, draw.below).value;
  });
}

/// Draws the random numbers of the next two steps from one Philox block.
template <class B>
TALLYWALK_INLINE void draw_block(B& b) {
  using L = typename B::Lanes;
  const Block<L> block = b.side_block(Purpose::steps, 0);
  TALLYWALK_UNROLL
  for (u32 half = 0; half < 2; ++half) {
    const FineDraw<L> draw = plain_draw<L>(block.word[2 * half]);
    store(fine_wait(draw, draw.below), b.state.unit_waits[half]);
    store(block.word[2 * half], b.state.wait_words[half]);
    store(bit_cast<i32>(block.word[2 * half + 1]), b.state.choice_words[half]);
  }
  if (any(lesser(block.word[0], block.word[2]) < first_plain_word)) [[unlikely]] {
    TALLYWALK_UNROLL
    for (u32 half = 0; half < 2; ++half) {
      refine_waits(b, half, bits_of(L::load(b.state.wait_words[half]) < first_plain_word));
    }
  }
}

/// The first reaction whose running sum is above `target`, and that sum.
template <class L>
struct SumAbove {
  On<L, i32> reaction;
  On<L, float> sum;
};

template <class B>
TALLYWALK_INLINE auto find_sum_above(const B& b, const typename B::Floats& target,
                                     const typename B::Floats& total) {
  using L = typename B::Lanes;
  using Ints = typename B::Ints;
  SumAbove<L> found = {b.net.reactions - 1, total};
  if (b.net.bisects) {
    for (int candidates = b.net.reactions; candidates > 1; candidates -= candidates / 2) {
      const Ints middle = found.reaction - candidates / 2;
      const auto sum = gather(b.sums, (middle << lane_bits<L::count>)+bit_cast<i32>(L::iota()));
      const auto above = target < sum;
      found = {select(above, middle, found.reaction), select(above, sum, found.sum)};
    }
    return found;
  }
  TALLYWALK_OVER_NETWORK
  for (int reaction = b.net.reactions - 2; reaction >= 0; --reaction) {
    const auto sum = L::load(b.sum(reaction));
    const auto above = target < sum;
    found = {select(above, Ints(reaction), found.reaction), select(above, sum, found.sum)};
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
  const Block<L> more = b.side_block(Purpose::refinement, half);
  const Reals word = convert<double>(L::load(b.state.choice_words[half]));
  const Reals target = ((word + 0x1p31) + uniform_from(more.word[0], more.word[1])) * 0x1p-32 *
                       convert<double>(total);
  const Reals none = b.net.reactions;
  Reals chosen = none;
  Reals below = 0.0;
  TALLYWALK_OVER_NETWORK
  for (int reaction = 0; reaction < b.net.reactions; ++reaction) {
    const auto owned = target - below < convert<double>(product_rate(b, reaction));
    chosen = select(below <= target, select(owned, Reals(reaction), none), chosen);
    below = convert<double>(L::load(b.sum(reaction)));
  }
  return convert<i32>(chosen);
}

/// Chooses the reaction of each lane in `fires`, and takes those where none fires out of it.
template <class B, class Mask>
TALLYWALK_INLINE typename B::Ints choose_reaction(B& b, const typename B::Floats& total, u32 half,
                                                  Mask& fires) {
  using Floats = typename B::Floats;
  const Floats word = convert<float>(B::Lanes::load(b.state.choice_words[half]));
  // The exact target is above this one by less than 1.5 * 2^-22 of the total, and an interval is
  // wider than its rate by less than 2^-22 of it. So the choice is sure 2^-20 below the next sum.
  const Floats target = fma(word, Floats(0x1p-32F), Floats(0.5F - 0x1p-22F)) * total;
  auto [chosen, sum] = find_sum_above(b, target, total);
  const Mask unsure = fires & !(fma(total, Floats(0x1p-20F), target) < sum);
  if (any(unsure)) [[unlikely]] {
    const auto precise = select(unsure, choose_precisely(b, half, bits_of(unsure)), chosen);
    const Mask found = precise < b.net.reactions;
    chosen = select(found, precise, chosen);
    fires = fires & found;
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

/// Makes the fixed jumps of the `chosen` reactions in the lanes that fire.
template <class B, class Mask>
TALLYWALK_INLINE void add_changes(B& b, const typename B::Ints& chosen, const Mask& fires) {
  using L = typename B::Lanes;
  using Ints = typename B::Ints;
  if (b.net.sparse) {
    store(chosen, b.state.chosen);
    for_each_lane<L>(bits_of(fires), [&](int lane) TALLYWALK_ON_TARGET {
      const SpeciesChange* changes = b.net.changes + b.state.chosen[lane] * b.net.change_stride;
      for (int k = 0; k < b.net.change_stride; ++k) {
        add_to_population(b, changes[k].species, lane, changes[k].amount);
      }
    });
    return;
  }
  TALLYWALK_OVER_NETWORK
  for (int species = 0; species < b.net.species; ++species) {
    const i32* row = b.net.change_table + species * b.net.change_stride;
    const Ints change = select(fires, look_up_padded(row, b.net.reactions, chosen), Ints(0));
    if constexpr (B::general) {
      const auto population = L::load(b.variable(species)) + convert<double>(change);
      store(population, b.variable(species));
      store(convert<float>(population), b.factor(species));
    } else {
      const Ints population = L::load(b.count(species)) + change;
      store(population, b.count(species));
      store(convert<float>(population), b.factor(species));
    }
  }
}
