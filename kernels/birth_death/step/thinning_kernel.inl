// The thinning kernel's step, which NVRTC compiles around a study's rates.

inline constexpr u32 thinning_near_cells = 6 * 1024;

/// The arguments of the thinning kernel.
struct ThinningLaunch {
  TrajectoryLaunch work;
  ThinningPlan plan;
  RoundKeys keys;
};

template <class Rates>
struct ThinningStep {
  using Trajectory = ThinnedTrajectories<OneLane>;
  using State = i64;

  const ThinningLaunch& launch;
  Rates rates;

  __device__ Trajectory begin(u32 number) const {
    return begin_thinned<OneLane>(launch.plan, number);
  }
  __device__ bool needs_host(const Trajectory& trajectory) const {
    return any(one_lane::needs_host<OneLane>(launch.plan, trajectory));
  }
  __device__ bool is_finished(const Trajectory& trajectory) const {
    return trajectory.observation.value == launch.plan.observations.count;
  }
  template <class Count>
  __device__ __forceinline__ void run_round(Trajectory& trajectory, Count count) const {
    thin_one_round(launch.plan, launch.keys, trajectory, rates,
                   [&](i32 row, double state) { count(row, static_cast<i64>(state)); });
  }
};

/// This is the body of the thinning kernel. `rates` is as for `thin_one_round`.
template <class Rates>
__device__ __forceinline__ void thin_trajectories(const ThinningLaunch& launch, Rates rates) {
  __shared__ u32 near_counts[thinning_near_cells];
  run_trajectories(launch.work, ThinningStep<Rates>{launch, rates}, blockIdx.x, near_counts);
}
