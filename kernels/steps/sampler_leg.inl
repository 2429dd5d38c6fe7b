// Starts real-valued chains, and takes those from column `lane` on through one leg.

template <int Capacity>
TALLYWALK_FUNCTION void start_chain(const Leg& leg, u32 lane) {
  const StateRows rows{leg.variables};
  const u32 number = leg.first_chain + lane;
  const double* start = leg.starts + number % chain_groups * (leg.variables + 1);
  Lane<double> position[Capacity];
  for (int k = 0; k < leg.variables; ++k) {
    position[k] = start[k];
  }
  if (leg.scatters) {
    Variates<OneLane> normals(leg.key, number, 1, Purpose::start, 0, leg.variables);
    NormalProposal<OneLane, Capacity>{leg.step, leg.variables}.add_step(position, position,
                                                                        normals);
  }
  double* state = leg.state + lane;
  for (int k = 0; k < leg.variables; ++k) {
    state[k * leg.stride] = position[k].value;
  }
  state[rows.log_density() * leg.stride] = start[leg.variables];
  state[rows.accepted() * leg.stride] = 0;
  state[rows.fault() * leg.stride] = 0;
}

/// Returns false if the chains have already stopped at a fault.
template <class L, int Capacity>
TALLYWALK_INLINE bool resume(Chain<L, Capacity>& chain, const Leg& leg, u32 lane, int variables) {
  const StateRows rows{variables};
  const double* state = leg.state + lane;
  chain.variables = variables;
  chain.live = mask_for<double>(L::iota() < leg.chains - lane);
  for (int k = 0; k < variables; ++k) {
    chain.position[k] = L::load(state + k * leg.stride);
  }
  chain.log_density = L::load(state + rows.log_density() * leg.stride);
  chain.accepted = L::load(state + rows.accepted() * leg.stride);
  chain.fault = L::load(state + rows.fault() * leg.stride);
  return !any(chain.fault > 0.0);
}

template <class L, int Capacity>
TALLYWALK_INLINE void store_position(const Chain<L, Capacity>& chain, double* rows, u64 stride) {
  for (int k = 0; k < chain.size(); ++k) {
    store(chain.position[k], rows + k * stride);
  }
}

template <class L, int Capacity>
TALLYWALK_INLINE void record(const Chain<L, Capacity>& chain, const Leg& leg, u32 lane, u32 t) {
  if (leg.is_counted()) {
    store_position(chain, leg.draws(leg.first_counted() + t, 0) + lane, leg.stride);
  }
}

template <class L, int Capacity>
TALLYWALK_INLINE void suspend(const Chain<L, Capacity>& chain, const Leg& leg, u32 lane) {
  const StateRows rows{chain.size()};
  double* state = leg.state + lane;
  store_position(chain, state, leg.stride);
  store(chain.log_density, state + rows.log_density() * leg.stride);
  store(chain.accepted, state + rows.accepted() * leg.stride);
  store(chain.fault, state + rows.fault() * leg.stride);
}

/// `Source` is like `Variates`. Returns false on a fault.
template <class L, int Capacity, class Source, class Density, class Proposal>
TALLYWALK_INLINE bool metropolis_leg(const Leg& leg, u32 lane, int variables, Density density,
                                     Proposal proposal) {
  Chain<L, Capacity> chain;
  bool healthy = resume(chain, leg, lane, variables);
  if (leg.first_step == leg.warmup) {
    chain.accepted = 0.0;
  }
  Noise<L, Source> noise(leg, lane, proposal.normals(), proposal.size());
  for (u32 t = 0; t < leg.steps && healthy; ++t) {
    bool forgives = leg.forgives;
    if constexpr (Proposal::is_symmetric) {
      const u64 step = leg.first_step + t;
      const u64 level = step < leg.step.stretch_until ? step % leg.step.stretches : 0;
      proposal.stretch = static_cast<double>(u64{1} << 2 * level);
      forgives |= level > 0;
    }
    healthy = metropolis_step(chain, density, proposal, leg.bounds, forgives, noise);
    record(chain, leg, lane, t);
  }
  suspend(chain, leg, lane);
  return healthy;
}

template <class L, int Capacity, class Source, class Statements>
TALLYWALK_INLINE bool gibbs_leg(const Leg& leg, u32 lane, int variables, Statements updates) {
  Chain<L, Capacity> chain;
  bool healthy = resume(chain, leg, lane, variables);
  Noise<L, Source> noise(leg, lane, updates.normals(), updates.size());
  for (u32 t = 0; t < leg.steps && healthy; ++t) {
    healthy = gibbs_sweep(chain, updates, noise);
    record(chain, leg, lane, t);
  }
  suspend(chain, leg, lane);
  return healthy;
}

#if defined(__CUDACC__)
/// The body of a kernel. `advance(leg, lane)` is one of the two functions above.
template <class Advance>
__device__ __forceinline__ void advance_thread(const GpuLeg& launch, Advance advance) {
  const u32 lane = blockIdx.x * gpu_leg_threads + threadIdx.x;
  if (lane < launch.leg.chains && !advance(launch.leg, lane)) {
    atomicOr(launch.stopped, 1U);
  }
}
#endif
