// The parts of a step that use formulas: rates, thinning, drawn values, triggers and outcomes.

/// A rate in the plan's units, or NaN if it is truly negative.
template <DoubleLanes Reals>
TALLYWALK_INLINE auto rate_in_units(const ReactionPlan& plan, const Reals& exact) {
  using Floats = On<typename Reals::Lanes, float>;
  const Floats rate = convert<float>(exact * plan.rate_scale);
  const auto least = static_cast<float>(plan.least_rate * plan.rate_scale);
  return select(rate > 0.0F, rate, select(rate >= least, Floats(0.0F), Floats(never())));
}

/// Reads the rates from their table, unless a population lies past it.
template <class B>
TALLYWALK_INLINE bool look_up_rates(B& b) {
  const int size = b.net.tabled_populations;
  TALLYWALK_OVER_NETWORK
  for (int k = 0; k < b.net.formula_rates; ++k) {
    const auto population = B::Lanes::load(b.factor(b.net.rate_species[k]));
    if (any(!((population >= 0.0F) & (population < static_cast<float>(size))))) {
      return false;
    }
    store(gather(b.plan.rate_table + k * size, convert<i32>(population)),
          b.factor(b.net.species + k));
  }
  return true;
}

template <class B>
TALLYWALK_INLINE void update_formula_rates(B& b) {
  if (b.net.tabled_populations > 0 && look_up_rates(b)) {
    return;
  }
  TALLYWALK_OVER_NETWORK
  for (int species = 0; !B::general && species < b.net.species; ++species) {
    store(convert<double>(B::Lanes::load(b.count(species))), b.variable(species));
  }
  b.backend.run(Stage::rates, b.variables);
  TALLYWALK_OVER_NETWORK
  for (int k = 0; k < b.net.formula_rates; ++k) {
    store(rate_in_units(b.plan, B::Lanes::load(b.backend.result(k))), b.factor(b.net.species + k));
  }
}

/// Reads the time off the clock. Rounding never takes it out of the current piece.
template <class B>
TALLYWALK_INLINE void update_time(B& b) {
  using L = typename B::Lanes;
  const auto piece = [&](PieceSlot slot) { return b.variable(b.net.time_slot + slot); };
  const auto left =
      convert<double>(L::load(b.state.left)) + convert<double>(L::load(b.state.left_tail));
  const auto time = L::load(piece(piece_end)) - left * b.plan.unit;
  const auto start = L::load(piece(piece_start));
  const auto last = L::load(piece(piece_last));
  store(select(time < start, start, select(time < last, time, last)), b.variable(b.net.time_slot));
}

/// Keeps a candidate that was drawn at a bound with the probability rate/bound (Lewis and Shedler).
template <class B>
TALLYWALK_INLINE void thin_candidates(B& b, u32 half) {
  using L = typename B::Lanes;
  using Ints = typename B::Ints;
  b.backend.run(Stage::thinning, b.variables);
  const Block<L> block = b.block(Purpose::acceptance, half);
  const auto uniform = convert<float>(uniform_from(block.word[0], block.word[1]));
  Ints chosen = L::load(b.state.chosen);
  const auto candidate = chosen < b.net.reactions;
  u64 invalid = 0;
  TALLYWALK_OVER_NETWORK
  for (int k = 0; k < b.net.thinned; ++k) {
    const auto rate = rate_in_units(b.plan, L::load(b.backend.result(k)));
    const auto kept = uniform * L::load(b.factor(b.net.species + k)) < rate;
    chosen = select((chosen == b.net.thinned_reactions[k]) & !kept, Ints(b.net.reactions), chosen);
    invalid |= bits_of(candidate & !(rate >= 0.0F));
  }
  store(chosen, b.state.chosen);
  if (invalid != 0) {
    fail_lanes(b, invalid, ReactionError::invalid_rate);
  }
}

/// Draws from a family with the arguments `a`, `b` and `c`, at and past `block` of a stream.
TALLYWALK_RARE double draw_value(StreamKey key, u64 number, u64& block, Family family, double a,
                                 double b, double c) {
  Stream<OneLane> stream = Stream<OneLane>::open(key, number, Purpose::statements);
  stream.counter.word[0] = static_cast<u32>(block);
  stream.counter.word[1] = stream.counter.word[1] + static_cast<u32>(block >> 32);
  const double value = draw_from<Lane<double>>(family, stream, a, b, c).value;
  block = u64{stream.counter.word[1].value - first_block_high(Purpose::statements)} << 32 |
          stream.counter.word[0].value;
  return value;
}

template <class B>
TALLYWALK_INLINE double draw_in_lane(B& b, int lane, Family family, double first, double second,
                                     double third) {
  u64 block = b.state.distribution_block[lane];
  const u64 number = u64{b.plan.number_high} << 32 | b.state.number[lane];
  const double value = draw_value(b.plan.key, number, block, family, first, second, third);
  b.state.distribution_block[lane] = block;
  return value;
}

/// Draws with the k-th three results of the last stage as arguments.
template <class B>
TALLYWALK_INLINE double draw_from_results(B& b, int lane, Family family, int k) {
  const double first = b.backend.result(3 * k)[lane];
  return family == Family::flat
             ? first
             : draw_in_lane(b, lane, family, first, b.backend.result(3 * k + 1)[lane],
                            b.backend.result(3 * k + 2)[lane]);
}

/// The count that `value` equals but for rounding, or -1 if there is none under 2^53.
TALLYWALK_INLINE double nearest_count(double value) {
  const double whole = value < 0x1p52 ? rounded::floor(value + 0.5) : value;
  const double error = rounded::abs(value - whole);
  return whole >= 0 && whole < 0x1p53 && error <= 1e-3 && error <= 1e-12 * (whole + 1) ? whole : -1;
}

/// Draws the variable coefficients of the chosen reactions, and returns the lanes that have any.
template <class B>
TALLYWALK_INLINE u64 draw_coefficients(B& b) {
  using L = typename B::Lanes;
  u64 drawn = 0;
  TALLYWALK_OVER_NETWORK
  for (int k = 0; k < b.net.coefficient_count; ++k) {
    const VariableCoefficient coefficient = b.net.coefficients[k];
    const u64 lanes = bits_of(L::load(b.state.chosen) == coefficient.reaction);
    if (lanes != 0 && drawn == 0) {
      b.backend.run(Stage::coefficients, b.variables);
    }
    drawn |= lanes;
    for_each_lane<L>(lanes, [&](int lane) TALLYWALK_ON_TARGET {
      const double size = nearest_count(draw_from_results(b, lane, coefficient.family, k));
      b.variable(b.net.first_coefficient_slot + k)[lane] = size;
      if (size < 0) {
        b.backend.fail(b, lane, ReactionError::invalid_coefficient);
      }
    });
  }
  return drawn;
}

/// Makes one lane's jumps of variable size, or cancels its reaction if a reactant is lacking.
template <class B>
TALLYWALK_SELDOM void add_variable_changes(B& b, int lane) {
  i32& chosen = b.state.chosen[lane];
  TALLYWALK_OVER_NETWORK
  for (int k = 0; k < b.net.coefficient_count; ++k) {
    const VariableCoefficient term = b.net.coefficients[k];
    if (term.reaction == chosen && term.sign < 0 &&
        b.variable(term.species)[lane] < b.variable(b.net.first_coefficient_slot + k)[lane]) {
      chosen = b.net.reactions;
    }
  }
  TALLYWALK_OVER_NETWORK
  for (int k = 0; k < b.net.coefficient_count; ++k) {
    if (const VariableCoefficient term = b.net.coefficients[k]; term.reaction == chosen) {
      double& population = b.variable(term.species)[lane];
      population += term.sign * b.variable(b.net.first_coefficient_slot + k)[lane];
      b.factor(term.species)[lane] = static_cast<float>(population);
      if (population >= 0x1p53) {
        b.backend.fail(b, lane, ReactionError::invalid_population);
      }
    }
  }
}

/// Rounds the populations that formulas have just set in one lane.
template <class B>
TALLYWALK_SELDOM void round_populations(B& b, int lane) {
  TALLYWALK_OVER_NETWORK
  for (int species = 0; species < b.net.species; ++species) {
    const double population = nearest_count(b.variable(species)[lane]);
    if (population < 0) {
      b.backend.fail(b, lane, ReactionError::invalid_population);
    }
    b.variable(species)[lane] = population;
    b.factor(species)[lane] = static_cast<float>(population);
  }
}

template <class B>
TALLYWALK_INLINE void update_variables(B& b, Stage stage, Targets targets) {
  b.backend.run(stage, b.variables);
  TALLYWALK_OVER_NETWORK
  for (int k = 0; k < targets.count; ++k) {
    store(B::Lanes::load(b.backend.result(k)), b.variable(targets.slots[k]));
  }
}

/// Brings the outcomes up to date, fires triggers until none is due, and holds stopped lanes.
template <class B>
TALLYWALK_INLINE void watch_state(B& b) {
  using L = typename B::Lanes;
  for (int round = 0;; ++round) {
    update_variables(b, Stage::watch, b.net.watch);
    const u64 due = b.net.assign.count == 0
                        ? 0
                        : bits_of(L::load(b.variable(b.net.due_slot)) > 0.0) & b.state.live;
    if (due == 0) {
      break;
    }
    if (round == max_trigger_rounds) {
      fail_lanes(b, due, ReactionError::endless_triggers);
      break;
    }
    update_variables(b, Stage::assign, b.net.assign);
    for_each_lane<L>(due, [&](int lane) TALLYWALK_ON_TARGET { round_populations(b, lane); });
  }
  const auto stopped = mask_for<float>(L::load(b.variable(b.net.stopped_slot)) > 0.0);
  store(select(stopped, typename B::Floats(never()), L::load(b.state.left)), b.state.left);
}

/// Draws the uncertain parameters of new trajectories, each of which may depend on earlier ones.
template <class B>
TALLYWALK_INLINE void draw_parameters(B& b, u64 lanes) {
  using L = typename B::Lanes;
  const int tabled = b.net.tabled_parameters;
  for_each_lane<L>(tabled > 0 ? lanes : 0, [&](int lane) TALLYWALK_ON_TARGET {
    const double uniform = draw_in_lane(b, lane, Family::uniform, 0, 1, 0);
    const auto row = static_cast<i64>(uniform * b.plan.parameter_rows);
    b.variable(b.net.row_slot)[lane] = static_cast<double>(row);
    TALLYWALK_OVER_NETWORK
    for (int k = 0; k < tabled; ++k) {
      b.variable(b.net.species + k)[lane] = b.plan.parameter_table[row * tabled + k];
    }
  });
  TALLYWALK_OVER_NETWORK
  for (int k = 0; k < b.net.drawn_parameters; ++k) {
    b.backend.run(Stage::parameters, b.variables);
    for_each_lane<L>(lanes, [&](int lane) TALLYWALK_ON_TARGET {
      const double value = draw_from_results(b, lane, b.net.parameter_families[k], k);
      b.variable(b.net.species + tabled + k)[lane] = value;
      if (!(rounded::abs(value) <= largest_double)) {
        b.backend.fail(b, lane, ReactionError::invalid_parameter);
      }
    });
  }
}

template <class B>
TALLYWALK_INLINE void start_variables(B& b, u64 lanes) {
  draw_parameters(b, lanes);
  b.backend.run(Stage::start, b.variables);
  for_each_lane<typename B::Lanes>(lanes, [&](int lane) TALLYWALK_ON_TARGET {
    TALLYWALK_OVER_NETWORK
    for (int k = 0; k < b.net.start.count; ++k) {
      b.variable(b.net.start.slots[k])[lane] = b.backend.result(k)[lane];
    }
    round_populations(b, lane);
  });
}
