// The Gibbs move: one sweep of updates, each given the newest values.
//
// A model with statements has
//   int statements(), int normals()  count the lines, and those that take a normal
//   Statement statement(int k)
//   ParameterValues<Real> arguments(int k, const Real* point)
//   Real conditional(int k, const Real* point)  the log density of a line that is no draw
//   bool only_normal                            spares the code for every other kind of line

/// The inverse of `constrain`.
template <DoubleLanes V>
TALLYWALK_FUNCTION V unconstrain(const V& x, double low, double high) {
  if (finite_bounds(low, high) == 0) {
    return x;
  }
  if (finite_bounds(low, high) == 1) {
    return log(low >= -largest_double ? x - low : V(high) - x);
  }
  return log(x - low) - log(V(high) - x);
}

template <class Workspace, class Model>
class GibbsMove {
 public:
  using L = typename Workspace::Lanes;
  using Real = On<L, double>;
  using Mask = MaskOn<L, double>;

  TALLYWALK_INLINE GibbsMove(const Segment& segment, u32 lane, Workspace& /*workspace*/,
                             const Model& model)
      : segment_(segment),
        lane_(lane),
        model_(model),
        noise_(segment, lane, model.normals(), model.statements()) {}

  TALLYWALK_INLINE void resume(Chain<Workspace>& /*chain*/) {}
  TALLYWALK_INLINE void suspend() const {}
  TALLYWALK_INLINE Noise<Workspace>& noise() { return noise_; }

  /// A value that is not finite is a fault.
  TALLYWALK_INLINE bool step(Chain<Workspace>& chain, u64 /*number*/) {
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0, size = model_.statements(); k < size; ++k) {
      const Statement line = model_.statement(k);
      Real value;
      // A value is sound where 0 times it is at most this.
      Real margin = 0.0;
      if constexpr (Model::only_normal) {
        const On<L, float> z = noise_.normals.next();
        const ParameterValues<Real> given = model_.arguments(k, chain.position.data());
        value = fma(given.b, convert<double>(z), given.a);
        margin = given.b;
      } else if (line.kind == UpdateKind::draw) {
        value = noise_.draw(line, model_.arguments(k, chain.position.data()));
      } else {
        value = line.kind == UpdateKind::discrete ? draw_discrete(chain, k, line.variable)
                                                  : take_metropolis_step(chain, k, line.variable);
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

 private:
  /// Picks the whole number whose log weight plus a Gumbel variate is largest. The result is NaN if
  /// a weight is undefined, and the variable then holds the number at which it was.
  TALLYWALK_INLINE Real draw_discrete(Chain<Workspace>& chain, int k, int variable) {
    const ParameterValues<Real> ends = model_.arguments(k, chain.position.data());
    Stream<L> stream = noise_.next_statement();
    Real candidate = -floor(-ends.a);
    Mask active = chain.live & (candidate <= ends.b) & (ends.b - candidate < max_discrete_values) &
                  (abs(candidate) < 0x1p52);
    Real best = -infinity<Real>();
    Real choice = not_a_number<Real>();
    while (any(active)) {
      chain.position[variable] = select(active, candidate, chain.position[variable]);
      const Real log_weight = model_.conditional(k, chain.position.data());
      // The last word of the counter, which no chain's number reaches, counts the candidates.
      stream.counter.word[3] = stream.counter.word[3] + 1U;
      const Block<L> block = philox(stream.counter, stream.key);
      const Real key =
          log_weight - log_of_normal(-log_of_normal(uniform_from(block.word[0], block.word[1])));
      const Mask is_undefined = active & !(log_weight < infinity<Real>());
      const Mask is_best = active & (key > best);
      best = select(is_best, key, best);
      choice = select(is_undefined, not_a_number<Real>(), select(is_best, candidate, choice));
      candidate = candidate + 1.0;
      active = active & !is_undefined & (candidate <= ends.b);
    }
    return choice;
  }

  /// Takes a normal step of random length in the unconstrained coordinate. The result is NaN if the
  /// density is undefined at the proposal, which the variable then holds.
  TALLYWALK_INLINE Real take_metropolis_step(Chain<Workspace>& chain, int k, int variable) {
    const double low = segment_.transform[2 * variable];
    const double high = segment_.transform[2 * variable + 1];
    const Block<L> block = noise_.next_statement().next();
    const On<L, float> length = convert<float>(block.word[2]) * 0x1p-31F;
    const Real z = convert<double>(quick_normal_pair(block.word[0], block.word[1]).first * length);
    const Real old_value = chain.position[variable];
    const Real from = unconstrain(old_value, low, high);
    const Real to = fma(z, segment_.update_scales[k], from);
    const Real new_value = constrain(to, low, high);
    const Mask inside = (new_value > low) & (new_value < high);
    const Real before =
        model_.conditional(k, chain.position.data()) + log_jacobian(from, low, high);
    chain.position[variable] = select(inside, new_value, old_value);
    const Real after = model_.conditional(k, chain.position.data()) + log_jacobian(to, low, high);
    const Mask is_undefined = inside & !(after < infinity<Real>());
    const Mask accepts = inside & !is_undefined &
                         (after - before >= -convert<double>(quick_exponential(block.word[3])));
    const Real value = select(accepts, new_value, old_value);
    if (!segment_.rejects_undefined) {
      return select(is_undefined, not_a_number<Real>(), value);
    }
    // Only the pilot rejects undefined points, and it tunes each update by its acceptance.
    double* accepted = segment_.state_row(StateRows{chain.size()}.size() + k) + lane_;
    store(L::load(accepted) + select(accepts, Real(1.0), Real(0.0)), accepted);
    return value;
  }

  const Segment& segment_;
  u32 lane_;
  Model model_;
  Noise<Workspace> noise_;
};
