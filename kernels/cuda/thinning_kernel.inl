// The thinning kernel, which NVRTC compiles around a study's rates.

/// Reports a trouble, unless another thread has.
__device__ inline void report_trouble(ThinningReport& report, Trouble trouble,
                                      const ThinnedWalkers<OneLane>& walker) {
  if (atomicCAS(reinterpret_cast<u32*>(&report.trouble), 0U, static_cast<u32>(trouble)) == 0) {
    report.state = walker.state.value;
    report.time = walker.time.value;
  }
}

/// Each thread strides over the batch. The loop is flat, so that the threads of a warp draw
/// candidates together whichever trajectory each is on.
template <class Rates>
__device__ void thin_trajectories(const ThinningLaunch& launch, Rates rates) {
  const ThinningPlan& plan = launch.plan;
  ThinnedWalkers<OneLane> walker = {};
  u32 round = 0;
  u32 rounds_left = launch.rounds;
  u32 events = 0;
  bool loaded = false;
  for (u32 k = blockIdx.x * blockDim.x + threadIdx.x; k < launch.count;) {
    if (!loaded) {
      const RestingWalker rest = launch.walkers[k];
      walker = {launch.states[k], rest.time, launch.first_number + k, rest.events, rest.piece};
      round = launch.opening ? 0 : rest.round;
      if (launch.opening) {
        open_interval<OneLane>(plan, walker);
      }
      events -= walker.events.value;
      loaded = true;
    }
    Trouble trouble = trouble_of(plan, walker, round);
    const bool going = walker.time.value < plan.until;
    if (trouble == Trouble::none && going && rounds_left > 0) {
      --rounds_left;
      if (thin_one_round(plan, walker, round++, rates)) {
        continue;
      }
      trouble = Trouble::invalid_rate;
    }
    if (trouble != Trouble::none) {
      report_trouble(*launch.report, trouble, walker);
    } else if (going) {
      atomicOr(&launch.report->unfinished, 1U);
    }
    events += walker.events.value;
    launch.states[k] = walker.state.value;
    launch.walkers[k] = {walker.time.value, round, walker.events.value, walker.piece.value};
    k += gridDim.x * blockDim.x;
    loaded = false;
  }
  atomicAdd(reinterpret_cast<unsigned long long*>(&launch.report->events),
            static_cast<unsigned long long>(events));
}
