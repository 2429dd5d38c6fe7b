// The thinning kernel, which NVRTC compiles around a study's rates.

/// Reports an error, unless another thread already has.
__device__ inline void report_error_code(ThinningReport& report, ErrorCode error_code,
                                         const ThinnedTrajectories<OneLane>& trajectory) {
  if (atomicCAS(reinterpret_cast<u32*>(&report.error_code), 0U, static_cast<u32>(error_code)) ==
      0) {
    report.state = trajectory.state.value;
    report.time = trajectory.time.value;
  }
}

/// Each thread strides over the batch. The loop is flat, so that the threads of a warp draw
/// candidates together whichever trajectory each is on.
template <class Rates>
__device__ void thin_trajectories(const ThinningLaunch& launch, Rates rates) {
  const ThinningPlan& plan = launch.plan;
  ThinnedTrajectories<OneLane> trajectory = {};
  u32 round = 0;
  u32 rounds_left = launch.rounds;
  u32 events = 0;
  bool loaded = false;
  for (u32 k = blockIdx.x * blockDim.x + threadIdx.x; k < launch.count;) {
    if (!loaded) {
      const SuspendedTrajectory rest = launch.trajectories[k];
      trajectory = {launch.states[k], rest.time, launch.first_number + k, rest.events, rest.piece};
      round = launch.opening ? 0 : rest.round;
      if (launch.opening) {
        open_interval<OneLane>(plan, trajectory);
      }
      events -= trajectory.events.value;
      loaded = true;
    }
    ErrorCode error_code = error_code_of(plan, trajectory, round);
    const bool going = trajectory.time.value < plan.until;
    if (error_code == ErrorCode::none && going && rounds_left > 0) {
      --rounds_left;
      if (thin_one_round(plan, trajectory, round++, rates)) {
        continue;
      }
      error_code = ErrorCode::invalid_rate;
    }
    if (error_code != ErrorCode::none) {
      report_error_code(*launch.report, error_code, trajectory);
    } else if (going) {
      atomicOr(&launch.report->unfinished, 1U);
    }
    events += trajectory.events.value;
    launch.states[k] = trajectory.state.value;
    launch.trajectories[k] = {trajectory.time.value, round, trajectory.events.value,
                              trajectory.piece.value};
    k += gridDim.x * blockDim.x;
    loaded = false;
  }
  atomicAdd(reinterpret_cast<unsigned long long*>(&launch.report->events),
            static_cast<unsigned long long>(events));
}
