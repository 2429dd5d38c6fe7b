// The models that the moves of real-valued chains use on a CPU: programs, and the caller's
// functions.

template <class Real>
const double* as_doubles(const Real* lanes) {
  return reinterpret_cast<const double*>(lanes);
}

/// The wanted lanes of a point, side by side, as a caller's function sees them. Points with a
/// coordinate that is NaN are left out, and their results are NaN.
template <class L>
class PackedPoints {
 public:
  using Real = On<L, double>;

  PackedPoints(const Real* point, int variables, u64 wanted) : values_(variables * L::count) {
    for (; wanted != 0; wanted &= wanted - 1) {
      const int lane = std::countr_zero(wanted);
      bool defined = true;
      for (int k = 0; k < variables; ++k) {
        values_[k * L::count + count_] = as_doubles(point + k)[lane];
        defined &= !std::isnan(values_[k * L::count + count_]);
      }
      lanes_[count_] = lane;
      count_ += defined ? 1 : 0;
    }
  }

  Points points() const { return {values_.data(), count_, L::count}; }

  /// Puts one result for each packed point back on its lane.
  Real unpack(const double* results) const {
    double values[L::count];
    std::ranges::fill(values, NAN);
    for (std::size_t k = 0; k < count_; ++k) {
      values[lanes_[k]] = results[k];
    }
    return L::load(values);
  }

 private:
  std::vector<double> values_;
  int lanes_[L::count] = {};
  std::size_t count_ = 0;
};

/// The plan's model, for the first `chains` lanes.
template <class L, bool OnlyNormal = false>
struct PlannedModel {
  using Real = On<L, double>;
  using Mask = MaskOn<L, double>;
  static constexpr bool only_normal = OnlyNormal;

  const SamplerPlan& plan;
  Interpreter& interpreter;
  int chains;
  /// Null unless the move has statements.
  const StatementList* list;

  TALLYWALK_INLINE void run(const Program& program, const Real* point) const {
    interpreter.run(program, as_doubles(point), L::count, chains);
  }
  TALLYWALK_INLINE Real result(const Program& program, std::size_t k) const {
    return L::load(interpreter.values(program.results[k]));
  }

  TALLYWALK_INLINE Real log_density(const Real* point, const Mask& wanted) const {
    if (plan.density.function) {
      return call_density(point, bits_of(wanted));
    }
    run(plan.density.program, point);
    return result(plan.density.program, 0);
  }

  TALLYWALK_INLINE Real log_density(const Real* point, const Mask& wanted, Real* partials) const {
    return differentiate(hamiltonian().value_and_gradient, point, bits_of(wanted), partials);
  }
  TALLYWALK_INLINE void gradient(const Real* point, const Mask& wanted, Real* partials) const {
    differentiate(hamiltonian().gradient, point, bits_of(wanted), partials);
  }

  int statements() const { return static_cast<int>(list->lines.size()); }
  int normals() const { return list->normals(); }
  Statement statement(int k) const { return list->lines[k].statement; }

  TALLYWALK_INLINE ParameterValues<Real> arguments(int k, const Real* point) const {
    const StatementList::Line& line = list->lines[k];
    const Program& program = line.arguments;
    run(program, point);
    return {result(program, 0), line.constant ? Real(*line.constant) : result(program, 1),
            !OnlyNormal && program.results.size() > 2 ? result(program, 2) : Real(0.0)};
  }

  TALLYWALK_INLINE Real conditional(int k, const Real* point) const {
    run(list->lines[k].conditional, point);
    return result(list->lines[k].conditional, 0);
  }

  const HamiltonianPlan& hamiltonian() const { return *std::get_if<HamiltonianPlan>(&plan.move); }

  TALLYWALK_INLINE Real differentiate(const Program& program, const Real* point, u64 wanted,
                                      Real* partials) const {
    if (hamiltonian().function) {
      return call_gradient(point, wanted, partials);
    }
    run(program, point);
    for (int k = 0, size = plan.variables; k < size; ++k) {
      partials[k] = result(program, k + 1);
    }
    return result(program, 0);
  }

  TALLYWALK_RARE Real call_density(const Real* point, u64 wanted) const {
    const PackedPoints<L> packed(point, plan.variables, wanted);
    double values[L::count] = {};
    if (const Points points = packed.points(); points.count > 0) {
      plan.density.function(points, {values, points.count});
    }
    return packed.unpack(values);
  }

  TALLYWALK_RARE Real call_gradient(const Real* point, u64 wanted, Real* partials) const {
    const PackedPoints<L> packed(point, plan.variables, wanted);
    double values[L::count] = {};
    std::vector<double> found(plan.variables * L::count);
    if (const Points points = packed.points(); points.count > 0) {
      hamiltonian().function(points, {values, points.count},
                             {found.data(), points.count, L::count});
    }
    for (int k = 0; k < plan.variables; ++k) {
      partials[k] = packed.unpack(&found[k * L::count]);
    }
    return packed.unpack(values);
  }
};

/// A proposal that the caller wrote as a function.
class CalledProposal {
 public:
  using L = NarrowLanes;
  using Real = On<L, double>;
  static constexpr bool is_symmetric = false;

  CalledProposal(const Segment& /*segment*/, ScratchWorkspace<L>& /*workspace*/,
                 const PlannedModel<L>& model)
      : function_(std::get<ProposalFunction>(model.plan.move)),
        variables_(model.plan.variables),
        chains_(model.chains),
        standard_(function_.normals * L::count) {}

  int normals() const { return static_cast<int>(function_.normals); }
  static int statements() { return 0; }

  Real propose(const Real* from, Real* to, Noise<ScratchWorkspace<L>>& noise) {
    for (int k = 0; k < normals(); ++k) {
      store(convert<double>(noise.normals.next()), &standard_[k * L::count]);
    }
    std::copy_n(from, variables_, to);
    double log_ratio[L::count] = {};
    function_.propose({as_doubles(from), chains_, L::count}, {standard_.data(), chains_, L::count},
                      {reinterpret_cast<double*>(to), chains_, L::count}, {log_ratio, chains_});
    return L::load(log_ratio);
  }

 private:
  const ProposalFunction& function_;
  int variables_;
  std::size_t chains_;
  std::vector<double> standard_;
};
