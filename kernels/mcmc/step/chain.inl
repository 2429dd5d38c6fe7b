// The state of real-valued chains, and the loop that takes them through a segment.
//
// A workspace says how a back end holds chains. It has `Lanes`; `Source`, a class like `Variates`;
// size(), the number of variables; `Vector<T>`, which is made from the workspace and holds one
// value on lanes for each variable; and `draws_ahead`, which `StepNormals` reads.
//
// A move is made from (segment, lane, workspace, model), and has
//   void resume(chain)        reads what it keeps between segments
//   bool step(chain, number)  returns false on a fault
//   void suspend()            writes what it keeps between segments

/// The `Vector` of a workspace whose size is known when it is compiled.
template <class Value, int Size>
struct FixedVector {
  template <class Workspace>
  TALLYWALK_INLINE explicit FixedVector(const Workspace& /*workspace*/) {}
  TALLYWALK_INLINE Value& operator[](int k) { return values[k]; }
  TALLYWALK_INLINE const Value& operator[](int k) const { return values[k]; }
  TALLYWALK_INLINE Value* data() { return values; }
  TALLYWALK_INLINE const Value* data() const { return values; }

  Value values[Size];
};

/// Puts the chain in column `lane` at its start. Its rows must hold zeros.
TALLYWALK_FUNCTION void start_chain(const Segment& segment, u32 lane) {
  const int size = segment.variables;
  const u32 number = segment.first_chain + lane;
  const double* start = segment.starts + number % chain_groups * (size + 1);
  Variates<OneLane> normals(segment.key, number, 1, Purpose::start, 0, size);
  for (int k = 0; k <= size; ++k) {
    segment.state_row(k)[lane] = segment.scatters && k < size ? normals.next().value : start[k];
  }
  // The rows hold standard normals, and are replaced from the last to the first.
  for (int k = size - 1; segment.scatters && k >= 0; --k) {
    Lane<float> mixed = static_cast<float>(segment.state_row(k)[lane]);
    if (segment.step.factor != nullptr) {
      const float* row = segment.step.factor + k * (k + 1) / 2;
      mixed = mixed * row[k];
      for (int j = 0; j < k; ++j) {
        mixed = fma(static_cast<float>(segment.state_row(j)[lane]), row[j], mixed);
      }
    }
    store(fma(convert<double>(mixed), segment.step.scale[k], start[k]),
          segment.state_row(k) + lane);
  }
}

/// Maps a position onto the bounds in `transform`, or only copies it if that is null.
template <class Workspace, class Real>
TALLYWALK_INLINE void constrain_point(const Workspace& workspace, const double* transform,
                                      const Real* position, Real* x) {
  TALLYWALK_UNROLL_VARIABLES
  for (int k = 0; k < workspace.size(); ++k) {
    x[k] = transform == nullptr ? position[k]
                                : constrain(position[k], transform[2 * k], transform[2 * k + 1]);
  }
}

/// The standard normals of one step, one for each variable.
template <class Workspace>
class StepNormals {
 public:
  using Float = On<typename Workspace::Lanes, float>;

  TALLYWALK_INLINE explicit StepNormals(Workspace& workspace) : drawn_(workspace) {}

  TALLYWALK_INLINE void begin_step(Noise<Workspace>& noise) {
    if constexpr (Workspace::draws_ahead) {
      TALLYWALK_NO_UNROLL
      for (int k = 0; k < Workspace::size(); ++k) {
        drawn_[k] = noise.normals.next();
      }
    }
  }

  /// The variables must be asked for in order.
  TALLYWALK_INLINE Float next(int k, Noise<Workspace>& noise) const {
    if constexpr (Workspace::draws_ahead) {
      return drawn_[k];
    } else {
      return noise.normals.next();
    }
  }

 private:
  typename Workspace::template Vector<float> drawn_;
};

/// The state that every move has, for the chains from column `lane` on.
template <class Workspace>
struct Chain {
  using L = typename Workspace::Lanes;
  using Real = On<L, double>;
  using Mask = MaskOn<L, double>;

  TALLYWALK_INLINE Chain(const Segment& segment, u32 lane, Workspace& space)
      : workspace(space),
        live(mask_for<double>(L::iota() < segment.chains - lane)),
        position(space) {
    const StateRows rows{size()};
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0; k < size(); ++k) {
      position[k] = L::load(segment.state_row(k) + lane);
    }
    log_density = L::load(segment.state_row(rows.log_density()) + lane);
    accepted = segment.first_step == segment.warmup
                   ? Real(0.0)
                   : L::load(segment.state_row(rows.accepted()) + lane);
    fault = L::load(segment.state_row(rows.fault()) + lane);
  }

  TALLYWALK_INLINE int size() const { return workspace.size(); }

  TALLYWALK_INLINE void suspend(const Segment& segment, u32 lane) const {
    const StateRows rows{size()};
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0; k < size(); ++k) {
      store(position[k], segment.state_row(k) + lane);
    }
    store(log_density, segment.state_row(rows.log_density()) + lane);
    store(accepted, segment.state_row(rows.accepted()) + lane);
    store(fault, segment.state_row(rows.fault()) + lane);
  }

  TALLYWALK_INLINE void move(const Mask& movers, const Real* to) {
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0; k < size(); ++k) {
      position[k] = select(movers, to[k], position[k]);
    }
  }

  TALLYWALK_INLINE void accept(const Mask& accepts, const Real* to, const Real& new_log_density) {
    log_density = select(accepts, new_log_density, log_density);
    accepted = select(accepts, accepted + 1.0, accepted);
    move(accepts, to);
  }

  TALLYWALK_INLINE void stop(const Mask& faulty, Fault kind, int update = 0) {
    fault = select(faulty, Real(static_cast<int>(kind) + update), fault);
  }

  Workspace workspace;
  /// The other lanes are padding, and cannot fault.
  Mask live;
  Real log_density;
  Real accepted;
  /// A `Fault`. The position of a chain that has one is the point where it arose.
  Real fault;
  typename Workspace::template Vector<double> position;
};

/// Takes the segment's steps, and calls `record(chain, counted_step)` after each that is counted.
/// Returns false on a fault.
template <class Workspace, class Move, class Recorder>
TALLYWALK_INLINE bool run_steps(const Segment& segment, Chain<Workspace>& chain, Move& move,
                                Recorder& record) {
  bool healthy = !any(chain.fault > 0.0);
  move.resume(chain);
  const bool is_counted = segment.is_counted();
  for (u32 t = 0; t < segment.steps && healthy; ++t) {
    healthy = move.step(chain, segment.first_step + t);
    if (is_counted) {
      record(chain, segment.first_counted() + t);
    }
  }
  return healthy;
}
