// A random walk for a few chains on a cheap density, by prefetching (Brockwell 2006).
//
// One such step spends most of its time waiting for the results of its own operations. So the
// density is computed in one pass at all seven points that the next three steps could propose, and
// those steps only choose among them. The draws are exactly those of `MetropolisMove`.

inline constexpr int most_prefetched_variables = 4;

inline bool suits_prefetching(const SamplerPlan& plan, const Segment& segment) {
  constexpr double most_cost = 64;
  return segment.chains <= HalfLanes::count && segment.variables <= most_prefetched_variables &&
         plan.density.cost() <= most_cost && plan.density.program.sums.empty() &&
         plan.report.results.empty();
}

template <int Variables>
class PrefetchingWalk {
 public:
  using L = HalfLanes;
  using Workspace = FixedWorkspace<L, Variables>;
  static constexpr int depth = 3;

  /// The segment must have `depth` more steps than are taken.
  PrefetchingWalk(const Segment& segment, const PlannedModel<L>& model)
      : segment_(segment),
        model_(model),
        proposal_(segment, noise_space_, model),
        noise_(segment, 0, Variables, 0) {}

  /// Returns false, and leaves the chain in no useful state, if a step may have met a fault.
  template <class Recorder>
  TALLYWALK_INLINE bool run(Chain<Workspace>& chain, u32 steps, Recorder& record) {
    const bool is_counted = segment_.is_counted();
    const u64 first_counted = segment_.first_counted();
    Mask undefined = chain.fault > 0.0;
    for (u32 first = 0; first < steps; first += depth) {
      evaluate_tree(chain);
      Mask accepts[depth] = {};
      TALLYWALK_UNROLL
      for (int level = 0; level < depth; ++level) {
        if (first + level < steps) {
          accepts[level] = decide(chain, level, proposed_density(level, accepts), undefined);
          if (is_counted) {
            record(chain, first_counted + first + level);
          }
        }
      }
    }
    return segment_.rejects_undefined || !any(undefined & chain.live);
  }

 private:
  using NoiseSpace = FixedWorkspace<NarrowLanes, Variables>;
  using Real = On<L, double>;
  using Mask = MaskOn<L, double>;
  static constexpr int nodes = 1 << depth;
  static_assert(nodes * L::count <= block_points);

  struct KeepLengths {
    double (*lengths)[NarrowLanes::count];

    TALLYWALK_INLINE void operator()(int k, const On<NarrowLanes, double>& length) const {
      store(length, lengths[k]);
    }
  };

  /// Node n of the tree is the position plus the steps whose bits are set in n.
  TALLYWALK_INLINE void evaluate_tree(const Chain<Workspace>& chain) {
    for (int level = 0; level < depth; ++level) {
      proposal_.draw(noise_, KeepLengths{lengths_[level]});
      store(convert<double>(-noise_.exponentials.next()), least_gains_[level]);
    }
    for (int k = 0; k < chain.size(); ++k) {
      Real points[nodes] = {chain.position[k]};
      TALLYWALK_UNROLL
      for (int node = 0; node < nodes; ++node) {
        if (const int level = std::bit_width<u32>(node) - 1; node > 0) {
          points[node] = moved(points[node - (1 << level)], level, k);
        }
        store(points[node], tree_[k] + node * L::count);
      }
    }
    const Program& density = model_.plan.density.program;
    model_.interpreter.run(density, tree_[0], block_points, nodes * L::count);
    const double* found = model_.interpreter.values(density.results[0]);
    TALLYWALK_UNROLL
    for (int node = 1; node < nodes; ++node) {
      densities_[node] = L::load(found + node * L::count);
    }
  }

  TALLYWALK_INLINE Real moved(const Real& from, int level, int k) const {
    return fma(L::load(lengths_[level][k]), segment_.step.scale[k], from);
  }

  /// Returns the log density at the node that the earlier levels' choices lead to.
  TALLYWALK_INLINE Real proposed_density(int level, const Mask* accepts) const {
    const Real* at = densities_;
    if (level < 2) {
      return level == 0 ? at[1] : select(accepts[0], at[3], at[2]);
    }
    return select(accepts[1], select(accepts[0], at[7], at[6]), select(accepts[0], at[5], at[4]));
  }

  TALLYWALK_INLINE Mask decide(Chain<Workspace>& chain, int level, const Real& log_density,
                               Mask& undefined) {
    Real candidate[Variables];
    Real gain = log_density - chain.log_density;
    for (int k = 0; k < chain.size(); ++k) {
      candidate[k] = moved(chain.position[k], level, k);
      if (segment_.bounds != nullptr) {
        gain = select(is_outside(candidate[k], segment_.bounds, k), -infinity<Real>(), gain);
      }
    }
    const Mask is_defined = gain < infinity<Real>();
    undefined = undefined | !is_defined;
    const Mask accepts = is_defined & (gain >= L::load(least_gains_[level]));
    chain.accept(accepts, candidate, log_density);
    return accepts;
  }

  const Segment segment_;
  const PlannedModel<L>& model_;
  NoiseSpace noise_space_;
  NormalProposal<NoiseSpace> proposal_;
  Noise<NoiseSpace> noise_;
  alignas(64) double tree_[Variables][block_points];
  alignas(64) double lengths_[depth][Variables][NarrowLanes::count];
  alignas(64) double least_gains_[depth][NarrowLanes::count];
  Real densities_[nodes];
};
