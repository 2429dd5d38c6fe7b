// The Metropolis-Hastings step and the Gibbs sweep. Their models are template arguments:
//   a density has     Real log_density(const Real* point, Mask wanted)
//   statements have   int size(), int normals(), Statement at(int), only_normal, and
//                     void arguments(int, const Real* point, Real& a, Real& b)
//   a proposal has    Real propose(const Real* from, Real* to, noise), which returns
//                     log q(from | to) - log q(to | from); is_symmetric; and normals() and size(),
//                     the normals and statements that a move uses.

template <class L, int Capacity>
struct Chain {
  using Real = On<L, double>;

  int variables;
  /// The other lanes are padding, and cannot fault.
  MaskOn<L, double> live;
  Real log_density;
  Real accepted;
  /// A `Fault`. The position of a chain that has one is the point where it arose.
  Real fault;
  Real position[Capacity];

  /// A GPU's kernel is compiled for its own number of variables. Loops to a constant unroll, which
  /// keeps the chain in registers.
  TALLYWALK_INLINE int size() const {
#if defined(__CUDA_ARCH__)
    return Capacity;
#else
    return variables;
#endif
  }

  TALLYWALK_INLINE void move(const MaskOn<L, double>& movers, const Real* to) {
    for (int k = 0; k < size(); ++k) {
      position[k] = select(movers, to[k], position[k]);
    }
  }

  TALLYWALK_INLINE void stop(const MaskOn<L, double>& faulty, Fault kind, int update = 0) {
    fault = select(faulty, Real(static_cast<int>(kind) + update), fault);
  }
};

template <class L, int Capacity>
struct NormalProposal {
  using Real = On<L, double>;
  static constexpr bool is_symmetric = true;

  NormalStep step;
  int variables;
  double stretch = 1;

  TALLYWALK_INLINE int normals() const { return variables; }
  static TALLYWALK_INLINE int size() { return 0; }

  /// The step is rounded to float32, which leaves it exactly symmetric.
  template <class Source>
  TALLYWALK_INLINE void add_step(const Real* from, Real* to, Source& standard) const {
    On<L, float> z[Capacity];
    const float* row = step.factor;
    for (int k = 0; k < variables; ++k) {
      On<L, float> mixed = standard.next();
      if (row != nullptr) {
        z[k] = mixed;
        mixed = mixed * row[k];
        for (int j = 0; j < k; ++j) {
          mixed = fma(z[j], row[j], mixed);
        }
        row += k + 1;
      }
      to[k] = fma(convert<double>(mixed), step.scale[k] * stretch, from[k]);
    }
  }

  template <class Draws>
  TALLYWALK_INLINE Real propose(const Real* from, Real* to, Draws& noise) const {
    add_step(from, to, noise.normals);
    return 0.0;
  }
};

/// Draws every variable given the current point. The ratio is NaN for invalid parameters.
template <class L, class Statements>
struct StatedProposal {
  using Real = On<L, double>;
  static constexpr bool is_symmetric = false;

  Statements statements;

  TALLYWALK_INLINE int normals() const { return statements.normals(); }
  TALLYWALK_INLINE int size() const { return statements.size(); }

  template <class Draws>
  TALLYWALK_INLINE Real propose(const Real* from, Real* to, Draws& noise) {
    Real log_ratio = 0.0;
    for (int pass = 0; pass < 2; ++pass) {
      const bool backwards = pass == 1;
      for (int k = 0; k < size(); ++k) {
        const Statement line = statements.at(k);
        Real a;
        Real b;
        statements.arguments(k, backwards ? to : from, a, b);
        if (!backwards) {
          to[line.variable] = noise.draw(line, a, b);
        }
        const Real log_q =
            log_density_of(line.family, (backwards ? from : to)[line.variable], a, b);
        log_ratio = backwards ? log_ratio + log_q : log_ratio - log_q;
      }
    }
    return log_ratio;
  }
};

/// A NaN counts as inside, so that it comes to light as a fault.
template <class Real>
TALLYWALK_INLINE MaskOf<Real> within(const double* bounds, int variables, const Real* point,
                                     MaskOf<Real> inside) {
  for (int k = 0; bounds != nullptr && k < variables; ++k) {
    inside = inside & !((point[k] < bounds[2 * k]) | (point[k] > bounds[2 * k + 1]));
  }
  return inside;
}

/// Marks the faults among the `odd` moves, whose gain is NaN or infinite, and returns whether there
/// are any. A ratio of NaN is no fault where the density is 0.
template <class L, int Capacity, class Real>
TALLYWALK_INLINE bool stop_at_faults(Chain<L, Capacity>& chain, const MaskOf<Real>& odd,
                                     const Real* candidate, const Real& log_density) {
  auto drawn = odd;
  for (int k = 0; k < chain.size(); ++k) {
    drawn = drawn & !is_nan(candidate[k]);
  }
  const auto has_mass = !(log_density == -infinity<Real>());
  chain.stop(odd & (has_mass | !drawn), Fault::proposal);
  chain.stop(drawn & !(log_density < infinity<Real>()), Fault::density);
  const auto stopped = chain.fault > 0.0;
  chain.move(drawn & stopped, candidate);
  return any(stopped);
}

/// Accepts with chance min(1, p(to) q(from | to) / (p(from) q(to | from))). Returns false on a
/// fault. Padding lanes move as they please.
template <class L, int Capacity, class Density, class Proposal, class Draws>
TALLYWALK_INLINE bool metropolis_step(Chain<L, Capacity>& chain, Density& density,
                                      Proposal& proposal, const double* bounds, bool forgives,
                                      Draws& noise) {
  using Real = On<L, double>;
  Real candidate[Capacity];
  const Real log_ratio = proposal.propose(chain.position, candidate, noise);
  const On<L, float> least_gain = -noise.exponentials.next();
  const auto inside = within(bounds, chain.size(), candidate, chain.live);
  const Real log_density = density.log_density(candidate, inside);
  Real gain = log_density - chain.log_density;
  if constexpr (!Proposal::is_symmetric) {
    gain = gain + log_ratio;
  }
  if (bounds != nullptr) {
    gain = select(inside, gain, -infinity<Real>());
  }
  if (__builtin_expect(count(gain < infinity<Real>()) < L::count, 0)) {
    const auto odd = !(gain < infinity<Real>());
    if (!forgives && stop_at_faults(chain, odd & chain.live, candidate, log_density)) {
      return false;
    }
    gain = select(odd, -infinity<Real>(), gain);
  }
  const auto accepts = gain >= convert<double>(least_gain);
  chain.log_density = select(accepts, log_density, chain.log_density);
  chain.accepted = select(accepts, chain.accepted + 1.0, chain.accepted);
  chain.move(accepts, candidate);
  return true;
}

/// Runs the updates in order, each given the newest values. Returns false if a draw is not finite.
/// Statements that are `only_normal` spare the code for the other families.
template <class L, int Capacity, class Statements, class Draws>
TALLYWALK_INLINE bool gibbs_sweep(Chain<L, Capacity>& chain, Statements& updates, Draws& noise) {
  using Real = On<L, double>;
#if defined(__CUDA_ARCH__)
#pragma unroll 8
#endif
  for (int k = 0, size = updates.size(); k < size; ++k) {
    const Statement line = updates.at(k);
    Real a;
    Real b;
    Real value;
    // A draw is sound where 0 times it is at most this.
    Real margin = 0.0;
    if constexpr (Statements::only_normal) {
      const On<L, float> z = noise.normals.next();
      updates.arguments(k, chain.position, a, b);
      value = fma(b, convert<double>(z), a);
      margin = b;
    } else {
      updates.arguments(k, chain.position, a, b);
      value = noise.draw(line, a, b);
    }
    if (__builtin_expect(count(value * 0.0 <= margin) < L::count, 0)) {
      chain.stop(chain.live & !(value * 0.0 <= margin), Fault::first_update, k);
      if (any(chain.fault > 0.0)) {
        return false;
      }
    }
    chain.position[line.variable] = value;
  }
  return true;
}
