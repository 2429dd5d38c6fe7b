// The Hamiltonian Monte Carlo move. All lanes take the same number of leapfrog steps.
//
// The model has `Real log_density(const Real* point, Mask wanted, Real* gradient)`, and
// `void gradient(const Real* point, Mask wanted, Real* gradient)`, which may be less exact: the
// move is valid for any gradient that is a function of the point.

template <class Workspace, class Model>
class HamiltonianMove {
 public:
  using L = typename Workspace::Lanes;
  using Real = On<L, double>;
  using Mask = MaskOn<L, double>;

  TALLYWALK_INLINE HamiltonianMove(const Segment& segment, u32 lane, Workspace& workspace,
                                   const Model& model)
      : segment_(segment),
        lane_(lane),
        workspace_(workspace),
        model_(model),
        gradient_(workspace),
        candidate_(workspace),
        candidate_gradient_(workspace),
        momentum_(workspace),
        normals_(workspace),
        noise_(segment, lane, workspace.size(), 0) {}

  TALLYWALK_INLINE void resume(Chain<Workspace>& chain) {
    const HamiltonianRows rows{size()};
    step_factor_ = exp(L::load(row(rows.log_step_factor())));
    blocked_ = L::load(row(rows.blocked()));
    divergences_ = segment_.first_step == segment_.warmup
                       ? Real(0.0)
                       : L::load(row(StateRows{size()}.divergences()));
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0; k < size(); ++k) {
      gradient_[k] = L::load(row(rows.gradient(k)));
    }
    if (segment_.first_step == 0) {
      chain.log_density = model_.log_density(chain.position.data(), chain.live, gradient_.data());
    }
  }

  TALLYWALK_INLINE void suspend() const {
    const HamiltonianRows rows{size()};
    store(blocked_, row(rows.blocked()));
    store(divergences_, row(StateRows{size()}.divergences()));
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0; k < size(); ++k) {
      store(gradient_[k], row(rows.gradient(k)));
    }
  }

  /// A proposal whose energy is undefined is rejected, so this never faults.
  TALLYWALK_INLINE bool step(Chain<Workspace>& chain, u64 number) {
    const HamiltonianTuning& tuning = segment_.hamiltonian;
    normals_.begin_step(noise_);
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0; k < size(); ++k) {
      momentum_[k] = convert<double>(normals_.next(k, noise_));
      candidate_[k] = chain.position[k];
    }
    const Real kinetic_before = kinetic_energy();
    const Real log_density =
        integrate(tuning.trajectories[number % tuning.trajectory_count], chain.live);
    const Real kinetic = kinetic_energy();
    const Real rise = log_density - chain.log_density;
    const Real gain = rise - (kinetic - kinetic_before);
    const Mask accepts = is_finite(gain) & ((gain >= -convert<double>(noise_.exponentials.next())) |
                                            (rise > tuning.greedy_rise));
    const Mask is_blocked = (!is_finite(log_density)) & (kinetic < fma(kinetic_before, 4.0, 50.0));
    const Mask diverged = !(is_blocked | (gain > -divergent_energy_error));
    blocked_ = select(is_blocked, blocked_ + 1.0, blocked_);
    divergences_ = select(diverged, divergences_ + 1.0, divergences_);
    chain.accept(accepts, candidate_.data(), log_density);
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0; k < size(); ++k) {
      gradient_[k] = select(accepts, candidate_gradient_[k], gradient_[k]);
    }
    return true;
  }

 private:
  using Vector = typename Workspace::template Vector<double>;

  TALLYWALK_INLINE int size() const { return workspace_.size(); }
  TALLYWALK_INLINE double* row(int number) const { return segment_.state_row(number) + lane_; }

  TALLYWALK_INLINE Real kinetic_energy() const {
    Real total = 0.0;
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0; k < size(); ++k) {
      total = fma(momentum_[k], momentum_[k], total);
    }
    return total * 0.5;
  }

  /// Moves the candidate along the trajectory, and returns its log density at the end.
  TALLYWALK_INLINE Real integrate(Trajectory trajectory, const Mask& live) {
    const Real step_size = step_factor_ * trajectory.step_size;
    Real log_density = 0.0;
    add_product<true>(gradient_, step_size * 0.5, momentum_);
    for (u32 left = trajectory.leapfrog_steps; left > 0; --left) {
      add_product<false>(momentum_, step_size, candidate_);
      if (left > 1) {
        model_.gradient(candidate_.data(), live, candidate_gradient_.data());
      } else {
        log_density = model_.log_density(candidate_.data(), live, candidate_gradient_.data());
      }
      add_product<true>(candidate_gradient_, step_size * (left > 1 ? 1.0 : 0.5), momentum_);
    }
    return log_density;
  }

  /// Adds `weight` times A `from` to `to`, or with `Transposed`, that times A' `from`.
  template <bool Transposed>
  TALLYWALK_INLINE void add_product(const Vector& from, const Real& weight, Vector& to) const {
    const Metric& metric = segment_.hamiltonian.metric;
    if (metric.factor != nullptr) {
      TALLYWALK_UNROLL_VARIABLES
      for (int k = 0; k < size(); ++k) {
        Real total = 0.0;
        for (int j = Transposed ? k : 0; j < (Transposed ? size() : k + 1); ++j) {
          const int place = Transposed ? j * (j + 1) / 2 + k : k * (k + 1) / 2 + j;
          total = fma(from[j], metric.factor[place], total);
        }
        to[k] = fma(total, weight, to[k]);
      }
      return;
    }
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0; k < size(); ++k) {
      to[k] = fma(from[k] * metric.scale[k], weight, to[k]);
    }
    const double* inner = Transposed ? metric.left : metric.right;
    const double* outer = Transposed ? metric.right : metric.left;
    for (int first = 0; first < metric.rank * size(); first += metric_rank_step * size()) {
      add_low_rank(from, inner + first, outer + first, weight, to);
    }
  }

  /// Takes several columns in each pass, so that their sums do not wait for each other.
  TALLYWALK_INLINE void add_low_rank(const Vector& from, const double* inner, const double* outer,
                                     const Real& weight, Vector& to) const {
    Real total[metric_rank_step];
    TALLYWALK_UNROLL
    for (Real& sum : total) {
      sum = 0.0;
    }
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0; k < size(); ++k) {
      TALLYWALK_UNROLL
      for (int column = 0; column < metric_rank_step; ++column) {
        total[column] = fma(from[k], inner[column * size() + k], total[column]);
      }
    }
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0; k < size(); ++k) {
      Real change = 0.0;
      TALLYWALK_UNROLL
      for (int column = 0; column < metric_rank_step; ++column) {
        change = fma(total[column], outer[column * size() + k], change);
      }
      to[k] = fma(change, weight, to[k]);
    }
  }

  const Segment& segment_;
  u32 lane_;
  Workspace workspace_;
  Model model_;
  Real step_factor_;
  Real blocked_;
  Real divergences_;
  Vector gradient_;
  Vector candidate_;
  Vector candidate_gradient_;
  Vector momentum_;
  StepNormals<Workspace> normals_;
  Noise<Workspace> noise_;
};
