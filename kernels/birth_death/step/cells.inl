// The event step for cells that each have rates of their own. `formulas(n)` gives them in double.
// The unit of time is the time step, and a trajectory's state is its distance from `origin`.

template <class L>
struct CellRates {
  On<L, double> birth;
  On<L, double> death;
};

template <class L>
struct CellTrajectories {
  Trajectories<L> trajectories;
  On<L, double> origin;
  /// The lanes that ended in a state whose rates are not valid.
  MaskOn<L, i32> invalid;
};

/// The length of the whole time step on the event step's clock, which runs in units of ln 2.
inline constexpr float whole_time_step = 1.44269504F;

/// Each time step has its own key, and under it each cell the stream of its number.
TALLYWALK_INLINE StreamKey time_step_key(u64 seed, u64 time_step) {
  return derived_key(seed, Purpose::time_step, time_step);
}

/// Checks the rates of the states that a trajectory reaches. The step also looks at some beyond
/// them.
template <class L, class Formulas>
struct CheckedRates {
  const Formulas& formulas;
  const On<L, double>& origin;
  /// The state that stands for a population of 0.
  On<L, i32> empty;
  double duration;
  const MaskOn<L, i32>& reached;
  MaskOn<L, i32>& invalid;

  TALLYWALK_INLINE void evaluate(const On<L, i32>& state, On<L, float>& birth,
                                 On<L, float>& death) const {
    const CellRates<L> rates = formulas(origin + convert<double>(state));
    birth = convert<float>(rates.birth * duration);
    death = select(state == empty, 0.0F, convert<float>(rates.death * duration));
  }
};

template <class Floats>
TALLYWALK_INLINE auto valid_cell_rates(const Floats& birth, const Floats& death) {
  return (birth >= 0.0F) & (death >= 0.0F) & (birth + death < fastest_cell_rate);
}

/// Nothing can happen in a state that is not valid, so a trajectory that reaches one ends there.
template <class L, class Formulas>
TALLYWALK_INLINE Odds<L> odds_at(const CheckedRates<L, Formulas>& rates, const On<L, i32>& state) {
  On<L, float> birth;
  On<L, float> death;
  rates.evaluate(state, birth, death);
  MaskOn<L, i32> valid = valid_cell_rates(birth, death);
  if (any(rates.reached & !valid)) {
    On<L, float> birth_before;
    On<L, float> death_before;
    rates.evaluate(state - 1, birth_before, death_before);
    const On<L, float> n = convert<float>(rates.origin + convert<double>(state));
    birth = select(is_rounded_root(birth, birth_before, n), 0.0F, birth);
    death = select(is_rounded_root(death, death_before, n), 0.0F, death);
    valid = valid_cell_rates(birth, death);
    rates.invalid = rates.invalid | (rates.reached & !valid);
  }
  // The odds of -0 would be minus infinity.
  return odds_of<L>(select(valid, abs(birth), 0.0F), select(valid, abs(death), 0.0F));
}

template <class L>
struct FollowReached {
  MaskOn<L, i32>& reached;

  TALLYWALK_INLINE void operator()(const MaskOn<L, i32>& kept, const On<L, float>& /*elapsed*/,
                                   const On<L, i32>& /*state*/) const {
    reached = kept;
  }
};

template <class L>
TALLYWALK_INLINE MaskOn<L, i32> is_active(const CellTrajectories<L>& cells) {
  return cells.trajectories.observation == 0;
}

/// Picks the cells that are past `max_events`.
template <class L>
TALLYWALK_INLINE MaskOn<L, i32> exceeds_max_events(const CellClock& clock,
                                                   const CellTrajectories<L>& cells) {
  return is_active(cells) & (cells.trajectories.events > clock.max_events - 1);
}

/// Draws one block of events. `number_high` is the high word of the cells' numbers.
template <class L, class Formulas>
TALLYWALK_INLINE void draw_cell_events(const CellClock& clock, u32 number_high,
                                       const Formulas& formulas, CellTrajectories<L>& cells) {
  EventPlan plan;
  plan.key = clock.key;
  plan.number_high = number_high;
  plan.observations = 1;
  plan.spacing = whole_time_step;
  constexpr double out_of_reach = 0x1p31 - 1;
  const auto empty = convert<i32>(-select(cells.origin < out_of_reach, cells.origin, out_of_reach));
  MaskOn<L, i32> reached = is_active(cells);
  const CheckedRates<L, Formulas> rates = {formulas,       cells.origin, empty,
                                           clock.duration, reached,      cells.invalid};
  draw_block<L>(false, plan, plan.key, rates, cells.trajectories, Ignore{},
                FollowReached<L>{reached});
}

/// The trajectory of one cell through one time step.
class CellTrajectory {
 public:
  TALLYWALK_INLINE CellTrajectory(u64 number, i64 population)
      : cell_{{static_cast<u32>(number), 0U, 0U, 0, 0, whole_time_step, 0.0F},
              static_cast<double>(population),
              {false}},
        number_high_(static_cast<u32>(number >> 32)),
        start_(population) {}

  /// Draws one block of events, and says whether there are more to draw.
  template <class Formulas>
  TALLYWALK_INLINE bool draw_next_block(const CellClock& clock, const Formulas& formulas) {
    if (!valid_start()) {
      return false;
    }
    draw_cell_events<OneLane>(clock, number_high_, formulas, cell_);
    return any(is_active(cell_) & !exceeds_max_events(clock, cell_));
  }

  /// Returns the outcome, once `draw_next_block` has returned false.
  TALLYWALK_INLINE CellStatus status() const {
    return !valid_start()          ? CellStatus::bad_population
           : any(cell_.invalid)    ? CellStatus::bad_rate
           : any(is_active(cell_)) ? CellStatus::too_many_events
                                   : CellStatus::done;
  }
  TALLYWALK_INLINE i64 population() const { return start_ + cell_.trajectories.state.value; }
  TALLYWALK_INLINE u32 events() const { return cell_.trajectories.events.value; }

 private:
  TALLYWALK_INLINE bool valid_start() const { return static_cast<u64>(start_) <= largest_cell; }

  CellTrajectories<OneLane> cell_;
  u32 number_high_;
  i64 start_;
};

#if defined(__CUDACC__)

/// `Function::call(inputs, data, results)` takes n and the parameters, and gives both rates.
template <int Parameters, class Function>
struct PrintedCellFormulas {
  const double* data;
  mutable Lane<double> inputs[1 + Parameters];

  __device__ void load(const CellBatch& batch, u64 cell) {
    TALLYWALK_UNROLL
    for (int k = 0; k != Parameters; ++k) {
      const CellColumn& column = batch.parameters[k];
      inputs[1 + k] = column.values != nullptr ? column.values[cell] : column.value;
    }
  }

  __device__ CellRates<OneLane> operator()(Lane<double> n) const {
    Lane<double> results[2];
    inputs[0] = n;
    Function::call(inputs, data, results);
    return {results[0], results[1]};
  }

  /// Keeps the first fault that any thread meets.
  __device__ void report(const CellLaunch& launch, u64 cell, const CellTrajectory& walk) const {
    CellFault& fault = launch.report->fault;
    if (atomicCAS(reinterpret_cast<u32*>(&fault.status), 0U, static_cast<u32>(walk.status())) ==
        0) {
      fault.cell = launch.batch.first + cell;
      fault.time_step = launch.time_step;
      fault.population = walk.population();
      TALLYWALK_UNROLL
      for (int k = 0; k != Parameters; ++k) {
        fault.parameters[k] = inputs[1 + k].value;
      }
    }
  }
};

/// Advances one thread's cells, which lie a grid apart, and returns their number of events. The
/// loop is flat, so that the threads of a warp draw events together whichever cell each is on.
/// Nothing goes on after a fault, in this launch or an earlier.
template <int Parameters, class Function>
__device__ u64 follow_cells(const CellLaunch& launch) {
  const CellBatch& batch = launch.batch;
  const volatile CellStatus& status = launch.report->fault.status;
  u64 cell = u64{blockIdx.x} * blockDim.x + threadIdx.x;
  u64 events = 0;
  if (cell >= batch.count) {
    return events;
  }
  PrintedCellFormulas<Parameters, Function> formulas = {launch.data};
  formulas.load(batch, cell);
  CellTrajectory walk(batch.first + cell, batch.populations[cell]);
  for (u32 round = 0; round % 1024 != 0 || status == CellStatus::done; ++round) {
    if (walk.draw_next_block(batch.clock, formulas)) {
      continue;
    }
    if (walk.status() != CellStatus::done) {
      formulas.report(launch, cell, walk);
      break;
    }
    batch.populations[cell] = walk.population();
    events += walk.events();
    cell += u64{gridDim.x} * blockDim.x;
    if (cell >= batch.count) {
      break;
    }
    formulas.load(batch, cell);
    walk = CellTrajectory(batch.first + cell, batch.populations[cell]);
  }
  return events;
}

/// This is the body of the cells' kernel, whose blocks must be whole warps.
template <int Parameters, class Function>
__device__ void advance_cells_on_gpu(const CellLaunch& launch) {
  unsigned long long events = follow_cells<Parameters, Function>(launch);
  for (int distance = 16; distance > 0; distance /= 2) {
    events += __shfl_down_sync(~0U, events, distance);
  }
  if (threadIdx.x % 32 == 0) {
    atomicAdd(&launch.report->events, events);
  }
}

#endif
