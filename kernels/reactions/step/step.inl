// One step of a reaction network: a trajectory either fires a reaction or reaches a boundary.

template <class B>
TALLYWALK_INLINE void pass_boundary(B& b, int lane) {
  const i32 index = ++b.state.boundary[lane];
  const TimeBoundary boundary = b.plan.boundaries[index];
  b.state.left[lane] = boundary.length;
  b.state.left_tail[lane] = boundary.length_tail;
  if constexpr (B::general) {
    const double* values = b.plan.boundary_values + i64{index} * b.net.boundary_width;
    TALLYWALK_OVER_NETWORK
    for (int k = 0; k < b.net.boundary_width; ++k) {
      b.variable(b.net.time_slot + k)[lane] = values[k];
    }
  }
}

/// Hands over the populations and the defined quantities, if the lane is at an observation.
template <class B>
TALLYWALK_INLINE void observe_lane(B& b, int lane) {
  const i32 observation = b.plan.boundaries[b.state.boundary[lane]].observation;
  if (observation < 0) {
    return;
  }
  const auto values = b.backend.observation(b, lane, observation);
  TALLYWALK_OVER_NETWORK
  for (int species = 0; species < b.net.species; ++species) {
    if constexpr (B::general) {
      values[species] = b.variable(species)[lane];
      if (b.variable(species)[lane] >= 0x1p53) {
        b.backend.fail(b, lane, ReactionError::invalid_population);
      }
    } else {
      values[species] = b.count(species)[lane];
    }
  }
  TALLYWALK_OVER_NETWORK
  for (int k = 0; B::general && k < b.net.defined; ++k) {
    values[b.net.species + k] = b.backend.result(k)[lane];
  }
}

template <class B>
TALLYWALK_INLINE void check_limits(B& b, int lane) {
  if (b.state.events[lane] >= b.plan.max_events) {
    b.backend.fail(b, lane, ReactionError::too_many_events);
  } else if (b.state.block[lane] >= b.plan.max_blocks) {
    b.backend.fail(b, lane, ReactionError::too_many_candidates);
  }
}

/// Hands over the outcomes, as the observation after the last, and frees the lanes.
template <class B>
TALLYWALK_SELDOM void finish_trajectories(B& b, u64 lanes) {
  const bool has_outcomes = B::general && b.net.outcomes > 0;
  if (has_outcomes) {
    b.backend.run(Stage::outcomes, b.variables);
  }
  for_each_lane<typename B::Lanes>(lanes, [&](int lane) TALLYWALK_ON_TARGET {
    if (has_outcomes) {
      const auto values = b.backend.observation(b, lane, b.plan.observations);
      TALLYWALK_OVER_NETWORK
      for (int k = 0; k < b.net.outcomes; ++k) {
        values[k] = b.backend.result(k)[lane];
      }
    }
    check_limits(b, lane);
    b.backend.finish(b, lane);
    b.state.left[lane] = never();
  });
  b.state.live &= ~lanes;
}

/// Observes the lanes that have just passed a boundary, and ends those for which it was the last.
template <class B>
TALLYWALK_INLINE void observe_lanes(B& b, u64 lanes) {
  if (B::general && b.net.defined > 0) {
    b.backend.run(Stage::report, b.variables);
  }
  u64 finished = 0;
  for_each_lane<typename B::Lanes>(lanes, [&](int lane) TALLYWALK_ON_TARGET {
    observe_lane(b, lane);
    finished |= u64{b.state.boundary[lane] == b.plan.boundary_count - 1} << lane;
  });
  if (finished != 0) {
    finish_trajectories(b, finished);
  }
}

/// Ends a step in which the `arrived` lanes have reached their next boundary.
template <class B>
TALLYWALK_SELDOM void end_step(B& b, u64 arrived) {
  for_each_lane<typename B::Lanes>(arrived, [&](int lane) TALLYWALK_ON_TARGET {
    // An undefined total rate fires nothing, so this is where it shows.
    const bool held = B::general && b.variable(b.net.stopped_slot)[lane] > 0;
    if (!(b.sum(b.net.reactions - 1)[lane] >= 0) && !held) {
      b.backend.fail(b, lane, ReactionError::invalid_rate);
    }
    pass_boundary(b, lane);
  });
  if constexpr (B::general) {
    if (b.net.watch.count > 0) {
      watch_state(b);
    }
    b.backend.record_state(b);
  }
  if (arrived != 0) {
    observe_lanes(b, arrived);
  }
}

/// Does the work of `end_step` on whole vectors, for a plain network.
template <class B, class Mask>
TALLYWALK_SELDOM void end_step_together(B& b, const Mask& arrived) {
  using L = typename B::Lanes;
  using Floats = typename B::Floats;
  if (const Mask undefined = arrived & !(L::load(b.sum(b.net.reactions - 1)) >= 0.0F);
      any(undefined)) {
    fail_lanes(b, bits_of(undefined), ReactionError::invalid_rate);
  }
  const auto before = L::load(b.state.boundary);
  const auto boundary = select(arrived, before + 1, before);
  store(boundary, b.state.boundary);
  Floats length = b.plan.boundaries[1].length;
  Floats tail = b.plan.boundaries[1].length_tail;
  if (!b.plan.evenly_spaced) {
    const auto place = boundary * i32{sizeof(TimeBoundary) / sizeof(float)};
    length = gather(&b.plan.boundaries->length, place);
    tail = gather(&b.plan.boundaries->length_tail, place);
  }
  store(select(arrived, length, L::load(b.state.left)), b.state.left);
  store(select(arrived, tail, L::load(b.state.left_tail)), b.state.left_tail);

  const auto rows = b.backend.next_rows(count(arrived));
  compress_store(L::load(b.state.number), arrived, rows.numbers);
  compress_store(boundary - (b.plan.boundary_count - b.plan.observations), arrived,
                 rows.observations);
  for (int species = 0; species < b.net.species; ++species) {
    compress_store(L::load(b.count(species)), arrived, &rows.values[species]);
  }
  if (const Mask finished = arrived & (boundary == b.plan.boundary_count - 1); any(finished)) {
    finish_trajectories(b, bits_of(finished));
  }
}

/// Starts trajectories in free lanes, whose numbers have been set.
template <class B>
TALLYWALK_SELDOM void begin_trajectories(B& b, u64 lanes) {
  b.state.live |= lanes;
  for_each_lane<typename B::Lanes>(lanes, [&](int lane) TALLYWALK_ON_TARGET {
    b.state.block[lane] = 0;
    b.state.distribution_block[lane] = 0;
    b.state.events[lane] = 0;
    b.state.boundary[lane] = -1;
    b.sum(b.net.reactions - 1)[lane] = 0;
    TALLYWALK_OVER_NETWORK
    for (int species = 0; species < b.net.species; ++species) {
      if constexpr (B::general) {
        b.variable(species)[lane] = b.plan.tables.initial[species];
      } else {
        b.count(species)[lane] = static_cast<i32>(b.plan.tables.initial[species]);
        b.factor(species)[lane] = static_cast<float>(b.count(species)[lane]);
      }
    }
  });
  if constexpr (B::general) {
    start_variables(b, lanes);
    b.backend.record_start(b, lanes);
  }
  end_step(b, lanes);
}

/// Lets thinning and variable coefficients cancel the `chosen` reactions, and returns those left.
template <class B>
TALLYWALK_INLINE typename B::Ints confirm_reactions(B& b, const typename B::Ints& chosen,
                                                    const typename B::Floats& wait, u32 half) {
  using L = typename B::Lanes;
  store(chosen, b.state.chosen);
  if (b.net.tracks_time) {
    update_time(b);
  }
  if (b.net.thinned > 0) {
    thin_candidates(b, half);
  }
  const u64 drawn = draw_coefficients(b);
  store(wait, b.state.unit_waits[half]);
  b.backend.record_event(b, b.state.unit_waits[half]);
  for_each_lane<L>(drawn, [&](int lane) TALLYWALK_ON_TARGET { add_variable_changes(b, lane); });
  if (b.net.watch.count > 0) {
    store(convert<double>(L::load(b.state.chosen)), b.variable(b.net.fired_slot));
  }
  return L::load(b.state.chosen);
}

/// Ends a plain network's step on one lane. A GPU pays for each branch, so all that is rare is
/// under one.
template <class B>
TALLYWALK_INLINE void end_plain_step(B& b, QuickChoice<OneLane> choice, u32 half, Flag fires) {
  ++b.state.events[0];
  if (!any(fires & choice.is_sure)) [[unlikely]] {
    choice.reaction = settle_choice(b, choice, half, fires);
    b.state.events[0] -= count(choice.reaction == b.net.reactions);
    if (!any(fires) && b.state.live != 0) {
      end_step(b, 1);
    }
  }
  add_changes(b, choice.reaction);
}

template <class B>
TALLYWALK_INLINE void take_step(B& b, u32 half) {
  using L = typename B::Lanes;
  using Floats = typename B::Floats;
  if (b.net.formula_rates > 0) {
    update_formula_rates(b);
  }
  const Floats total = sum_rates(b);
  const Floats left = L::load(b.state.left);
  const Floats wait = L::load(b.state.unit_waits[half]) / total;
  const auto fires = wait < left;

  // Kahan's summation keeps the clock to 48 bits.
  const Floats spent = wait - L::load(b.state.left_tail);
  const Floats remaining = left - spent;
  store(remaining, b.state.left);
  store((left - remaining) - spent, b.state.left_tail);

  const auto choice = choose_quickly(b, total, half);
  if constexpr (!B::general && L::count == 1) {
    return end_plain_step(b, choice, half, fires);
  }
  auto chosen = settle_choice(b, choice, half, fires);
  if constexpr (B::general) {
    chosen = confirm_reactions(b, chosen, wait, half);
  }
  add_changes(b, chosen);
  const auto events = L::load(b.state.events);
  store(select(chosen < b.net.reactions, events + 1U, events), b.state.events);

  const u64 arrived = ~bits_of(fires) & b.state.live;
  if (!B::general && arrived == 0) {
    return;
  }
  if constexpr (!B::general && L::count > 1) {
    if (b.backend.are_many(arrived)) {
      // Only a lane without a trajectory has NaN on its clock.
      return end_step_together(b, (abs(left) >= 0.0F) & !fires);
    }
  }
  end_step(b, arrived);
}

/// Takes the two steps that one Philox block serves.
template <class B>
TALLYWALK_INLINE void advance_one_block(B& b) {
  using L = typename B::Lanes;
  draw_block(b);
  take_step(b, 0);
  take_step(b, 1);
  store(L::load(b.state.block) + 1U, b.state.block);
}
