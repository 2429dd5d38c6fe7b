// The kernel for reaction networks, which NVRTC compiles around a study's `Network`. That type has
// the sizes of the arrays, the `view()`, and `run(stage, inputs, data, results)`.

/// Everything that a thread keeps of its trajectory.
template <class Network>
struct ThreadTrajectory {
  LaneStates<1> state;
  double variables[Network::variables + 1];
  float factors[Network::factors];
  i32 counts[Network::species];
};

template <class Network>
struct GpuBackend {
  static constexpr int unroll = Network::unrolled ? 4096 : 2;
  static constexpr int sums_in_registers = Network::unrolled ? Network::reactions : 0;

  const ReactionLaunch& launch;
  const RoundKeys& keys;
  Lane<double> results[Network::results + 1];
  u64 events = 0;
  u32 finished = 0;

  TALLYWALK_INLINE const RoundKeys& key(const ReactionPlan& /*plan*/) const { return keys; }

  TALLYWALK_INLINE void run(Stage stage, const double* variables) {
    Network::run(stage, reinterpret_cast<const Lane<double>*>(variables), launch.data, results);
  }
  TALLYWALK_INLINE const double* result(int k) const { return &results[k].value; }

  template <class B>
  TALLYWALK_INLINE StridedValues<double> observation(const B& b, int /*lane*/, i32 index) const {
    const u32 cell = index * (b.net.species + b.net.defined);
    return {launch.values + (b.state.number[0] - launch.first) + u64{cell} * launch.count,
            launch.count};
  }
  template <class B>
  TALLYWALK_INLINE void finish(const B& b, int /*lane*/) {
    events += b.state.events[0];
    ++finished;
  }
  /// Reports the error, unless another thread has reported one. The thread runs on to the end of
  /// the launch without this trajectory.
  template <class B>
  TALLYWALK_INLINE void fail(const B& b, int /*lane*/, ReactionError error) {
    if (atomicCAS(reinterpret_cast<u32*>(&launch.progress->error), 0U, u32(error)) == 0) {
      launch.progress->failed_number = b.state.number[0];
    }
    b.state.live = 0;
    b.state.left[0] = never();
  }

  // Trajectories are replayed on the CPU only.
  template <class B>
  TALLYWALK_INLINE void record_start(const B&, u64) {}
  template <class B>
  TALLYWALK_INLINE void record_event(const B&, const float*) {}
  template <class B>
  TALLYWALK_INLINE void record_state(const B&) {}
};

/// A thread takes the batch's next trajectory whenever it has none. The loop is flat, so that the
/// threads of a warp take their steps together whichever trajectory each is on.
template <class Network>
__device__ __forceinline__ void simulate_reactions(const ReactionLaunch& launch,
                                                   const RoundKeys& keys) {
  using Trajectory = ThreadTrajectory<Network>;
  static_assert(sizeof(Trajectory) <= saved_bytes(Network::factors, Network::variables));
  Trajectory own = {};
  if (const u32 thread = blockIdx.x * blockDim.x + threadIdx.x; thread < launch.resumed) {
    own = static_cast<const Trajectory*>(launch.resumed_from)[thread];
    own.state.live = 1;
  }
  float sums[Network::reactions];
  // A plain network has variables only while it works out its rates.
  double populations[Network::species];
  GpuBackend<Network> backend = {launch, keys};
  ReactionBundle<OneLane, Network::general, GpuBackend<Network>> b = {
      Network::view(),
      launch.plan,
      backend,
      Network::unrolled ? launch.rate_constants : launch.plan.tables.rate_constants,
      own.factors,
      sums,
      own.counts,
      Network::general ? own.variables : populations,
      own.state};
  for (u32 round = launch.rounds; round > 0; --round) {
    if (own.state.live == 0) [[unlikely]] {
      const u32 next = atomicAdd(&launch.progress->claimed, 1U);
      if (next >= launch.count) {
        atomicSub(&launch.progress->claimed, 1U);
        break;
      }
      own.state.number[0] = launch.first + next;
      begin_trajectories(b, 1);
    }
    advance_one_block(b);
  }
  if (own.state.live != 0) {
    check_limits(b, 0);
    const u32 place = atomicAdd(&launch.progress->saves, 1U) - launch.earlier_saves;
    static_cast<Trajectory*>(launch.saved)[place] = own;
  }
  atomicAdd(&launch.progress->events, static_cast<unsigned long long>(backend.events));
  atomicAdd(&launch.progress->finished, backend.finished);
}
