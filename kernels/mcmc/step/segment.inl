// Starts real-valued chains, and takes those from column `lane` on through one leg.

template <int Capacity>
TALLYWALK_FUNCTION void start_chain(const Segment& segment, u32 lane) {
  const StateRows rows{segment.variables};
  const u32 number = segment.first_chain + lane;
  const double* start = segment.starts + number % chain_groups * (segment.variables + 1);
  Lane<double> position[Capacity];
  for (int k = 0; k < segment.variables; ++k) {
    position[k] = start[k];
  }
  if (segment.scatters) {
    Variates<OneLane> normals(segment.key, number, 1, Purpose::start, 0, segment.variables);
    NormalProposal<OneLane, Capacity>{segment.step, segment.variables}.add_step(position, position,
                                                                                normals);
  }
  double* state = segment.state + lane;
  for (int k = 0; k < segment.variables; ++k) {
    state[k * segment.stride] = position[k].value;
  }
  state[rows.log_density() * segment.stride] = start[segment.variables];
  state[rows.accepted() * segment.stride] = 0;
  state[rows.fault() * segment.stride] = 0;
}

/// Returns false if the chains have already stopped at a fault.
template <class L, int Capacity>
TALLYWALK_INLINE bool resume(Chain<L, Capacity>& chain, const Segment& segment, u32 lane,
                             int variables) {
  const StateRows rows{variables};
  const double* state = segment.state + lane;
  chain.variables = variables;
  chain.live = mask_for<double>(L::iota() < segment.chains - lane);
  for (int k = 0; k < variables; ++k) {
    chain.position[k] = L::load(state + k * segment.stride);
  }
  chain.log_density = L::load(state + rows.log_density() * segment.stride);
  chain.accepted = L::load(state + rows.accepted() * segment.stride);
  chain.fault = L::load(state + rows.fault() * segment.stride);
  return !any(chain.fault > 0.0);
}

template <class L, int Capacity>
TALLYWALK_INLINE void store_position(const Chain<L, Capacity>& chain, double* rows, u64 stride) {
  for (int k = 0; k < chain.size(); ++k) {
    store(chain.position[k], rows + k * stride);
  }
}

template <class L, int Capacity>
TALLYWALK_INLINE void record(const Chain<L, Capacity>& chain, const Segment& segment, u32 lane,
                             u32 t) {
  if (segment.is_counted()) {
    store_position(chain, segment.draws(segment.first_counted() + t, 0) + lane, segment.stride);
  }
}

template <class L, int Capacity>
TALLYWALK_INLINE void suspend(const Chain<L, Capacity>& chain, const Segment& segment, u32 lane) {
  const StateRows rows{chain.size()};
  double* state = segment.state + lane;
  store_position(chain, state, segment.stride);
  store(chain.log_density, state + rows.log_density() * segment.stride);
  store(chain.accepted, state + rows.accepted() * segment.stride);
  store(chain.fault, state + rows.fault() * segment.stride);
}

/// `Source` is like `Variates`. Returns false on a fault.
template <class L, int Capacity, class Source, class Density, class Proposal>
TALLYWALK_INLINE bool metropolis_segment(const Segment& segment, u32 lane, int variables,
                                         Density density, Proposal proposal) {
  Chain<L, Capacity> chain;
  bool healthy = resume(chain, segment, lane, variables);
  if (segment.first_step == segment.warmup) {
    chain.accepted = 0.0;
  }
  Noise<L, Source> noise(segment, lane, proposal.normals(), proposal.size());
  for (u32 t = 0; t < segment.steps && healthy; ++t) {
    bool forgives = segment.forgives;
    if constexpr (Proposal::is_symmetric) {
      const u64 step = segment.first_step + t;
      const u64 level = step < segment.step.stretch_until ? step % segment.step.stretches : 0;
      proposal.stretch = static_cast<double>(u64{1} << 2 * level);
      forgives |= level > 0;
    }
    healthy = metropolis_step(chain, density, proposal, segment.bounds, forgives, noise);
    record(chain, segment, lane, t);
  }
  suspend(chain, segment, lane);
  return healthy;
}

template <class L, int Capacity, class Source, class Statements>
TALLYWALK_INLINE bool gibbs_segment(const Segment& segment, u32 lane, int variables,
                                    Statements updates) {
  Chain<L, Capacity> chain;
  bool healthy = resume(chain, segment, lane, variables);
  Noise<L, Source> noise(segment, lane, updates.normals(), updates.size());
  for (u32 t = 0; t < segment.steps && healthy; ++t) {
    healthy = gibbs_sweep(chain, updates, noise);
    record(chain, segment, lane, t);
  }
  suspend(chain, segment, lane);
  return healthy;
}

#if defined(__CUDACC__)
/// The body of a kernel. `advance(segment, lane)` is one of the two functions above.
template <class Advance>
__device__ __forceinline__ void advance_thread(const GpuSegment& launch, Advance advance) {
  const u32 lane = blockIdx.x * gpu_segment_threads + threadIdx.x;
  if (lane < launch.segment.chains && !advance(launch.segment, lane)) {
    atomicOr(launch.stopped, 1U);
  }
}
#endif
