// The Metropolis-Hastings move, with a normal step or with a proposal written as statements.
//
// The model has `Real log_density(const Real* point, Mask wanted)`. A proposal is made from
// (segment, workspace, model). It has `is_symmetric`; normals() and statements(), which count what
// one move uses; and `Real propose(const Real* from, Real* to, noise)`, which returns
// log q(from | to) - log q(to | from).

template <class Workspace>
class NormalProposal {
 public:
  using L = typename Workspace::Lanes;
  using Real = On<L, double>;
  static constexpr bool is_symmetric = true;

  template <class Model>
  TALLYWALK_INLINE NormalProposal(const Segment& segment, Workspace& workspace,
                                  const Model& /*model*/)
      : step_(segment.step), workspace_(workspace), normals_(workspace), z_(workspace) {}

  TALLYWALK_INLINE int normals() const { return workspace_.size(); }
  static TALLYWALK_INLINE int statements() { return 0; }

  TALLYWALK_INLINE Real propose(const Real* from, Real* to, Noise<Workspace>& noise) {
    draw(noise, AddStep{step_.scale, from, to});
    return 0.0;
  }

  /// Calls `use(k, length)` with the step of each variable, in units of its scale. The step is
  /// rounded to float32, which leaves it exactly symmetric.
  template <class Use>
  TALLYWALK_INLINE void draw(Noise<Workspace>& noise, Use use) {
    const float* row = step_.factor;
    normals_.begin_step(noise);
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0; k < workspace_.size(); ++k) {
      On<L, float> mixed = normals_.next(k, noise);
      if (row != nullptr) {
        z_[k] = mixed;
        mixed = mixed * row[k];
        for (int j = 0; j < k; ++j) {
          mixed = fma(z_[j], row[j], mixed);
        }
        row += k + 1;
      }
      use(k, convert<double>(mixed));
    }
  }

 private:
  struct AddStep {
    const double* scale;
    const Real* from;
    Real* to;

    TALLYWALK_INLINE void operator()(int k, const Real& length) const {
      to[k] = fma(length, scale[k], from[k]);
    }
  };

  NormalStep step_;
  Workspace workspace_;
  StepNormals<Workspace> normals_;
  typename Workspace::template Vector<float> z_;
};

/// Draws every variable given the current point. The ratio is NaN for invalid parameters. The model
/// has statements, as gibbs.inl describes them.
template <class Workspace, class Model>
class StatedProposal {
 public:
  using Real = On<typename Workspace::Lanes, double>;
  static constexpr bool is_symmetric = false;

  TALLYWALK_INLINE StatedProposal(const Segment& /*segment*/, Workspace& /*workspace*/,
                                  const Model& model)
      : model_(model) {}

  TALLYWALK_INLINE int normals() const { return model_.normals(); }
  TALLYWALK_INLINE int statements() const { return model_.statements(); }

  TALLYWALK_INLINE Real propose(const Real* from, Real* to, Noise<Workspace>& noise) {
    Real log_ratio = 0.0;
    for (int pass = 0; pass < 2; ++pass) {
      const bool backwards = pass == 1;
      for (int k = 0; k < statements(); ++k) {
        const Statement line = model_.statement(k);
        const ParameterValues<Real> given = model_.arguments(k, backwards ? to : from);
        if (!backwards) {
          to[line.variable] = noise.draw(line, given);
        }
        const Real log_q = log_density_of(line.family, (backwards ? from : to)[line.variable],
                                          given.a, given.b, given.c);
        log_ratio = backwards ? log_ratio + log_q : log_ratio - log_q;
      }
    }
    return log_ratio;
  }

 private:
  Model model_;
};

/// Whether x lies outside the bounds of variable k. A NaN does not, so that it comes to light as a
/// fault.
template <class Real>
TALLYWALK_INLINE MaskOf<Real> is_outside(const Real& x, const double* bounds, int k) {
  return (x < bounds[2 * k]) | (x > bounds[2 * k + 1]);
}

template <class Workspace, class Model, class Proposal>
class MetropolisMove {
 public:
  using L = typename Workspace::Lanes;
  using Real = On<L, double>;
  using Mask = MaskOn<L, double>;

  TALLYWALK_INLINE MetropolisMove(const Segment& segment, u32 lane, Workspace& workspace,
                                  const Model& model)
      : bounds_(segment.bounds),
        rejects_undefined_(segment.rejects_undefined),
        model_(model),
        proposal_(segment, workspace, model),
        candidate_(workspace),
        noise_(segment, lane, proposal_.normals(), proposal_.statements()) {}

  TALLYWALK_INLINE void resume(Chain<Workspace>& /*chain*/) {}
  TALLYWALK_INLINE void suspend() const {}
  TALLYWALK_INLINE Noise<Workspace>& noise() { return noise_; }

  /// Accepts with chance min(1, p(to) q(from | to) / (p(from) q(to | from))).
  TALLYWALK_INLINE bool step(Chain<Workspace>& chain, u64 /*number*/) {
    const Real log_ratio = proposal_.propose(chain.position.data(), candidate_.data(), noise_);
    const On<L, float> least_gain = -noise_.exponentials.next();
    const Mask inside = within_bounds(chain);
    const Real log_density = model_.log_density(candidate_.data(), inside);
    Real gain = log_density - chain.log_density;
    if constexpr (!Proposal::is_symmetric) {
      gain = gain + log_ratio;
    }
    if (bounds_ != nullptr) {
      gain = select(inside, gain, -infinity<Real>());
    }
    if (__builtin_expect(count(gain < infinity<Real>()) < L::count, 0)) {
      const Mask undefined = !(gain < infinity<Real>());
      if (!rejects_undefined_ && stop_at_faults(chain, undefined & chain.live, log_density)) {
        return false;
      }
      gain = select(undefined, -infinity<Real>(), gain);
    }
    chain.accept(gain >= convert<double>(least_gain), candidate_.data(), log_density);
    return true;
  }

 private:
  TALLYWALK_INLINE Mask within_bounds(const Chain<Workspace>& chain) const {
    Mask inside = chain.live;
    if (bounds_ != nullptr) {
      TALLYWALK_UNROLL_VARIABLES
      for (int k = 0; k < chain.size(); ++k) {
        inside = inside & !is_outside(candidate_[k], bounds_, k);
      }
    }
    return inside;
  }

  /// Marks the faults among the proposals whose gain is NaN or infinite, and returns whether there
  /// are any. A Hastings ratio of NaN is no fault where the density is 0.
  TALLYWALK_INLINE bool stop_at_faults(Chain<Workspace>& chain, const Mask& undefined,
                                       const Real& log_density) {
    Mask drawn = undefined;
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0; k < chain.size(); ++k) {
      drawn = drawn & !is_nan(candidate_[k]);
    }
    const Mask has_mass = !(log_density == -infinity<Real>());
    chain.stop(undefined & (has_mass | !drawn), Fault::proposal);
    chain.stop(drawn & !(log_density < infinity<Real>()), Fault::density);
    const Mask stopped = chain.fault > 0.0;
    chain.move(drawn & stopped, candidate_.data());
    return any(stopped);
  }

  const double* bounds_;
  bool rejects_undefined_;
  Model model_;
  Proposal proposal_;
  typename Workspace::template Vector<double> candidate_;
  Noise<Workspace> noise_;
};
