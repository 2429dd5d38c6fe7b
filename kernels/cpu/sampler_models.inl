// The models and the source of noise that the steps of real-valued chains use on a CPU.

using WideLanes = CpuLanes<4>;
using NarrowLanes = CpuLanes<1>;
// Eight running sums must fit the registers, of which AVX2 has only 16.
#if HWY_TARGET == HWY_AVX2
using ProductLanes = SimdLanes<per_vector<double>>;
#else
using ProductLanes = NarrowLanes;
#endif
constexpr int capacity = max_variables;

/// The values of `Variates`, always made on wide lanes. For few chains those cover several blocks.
template <class L>
class BufferedVariates {
 public:
  BufferedVariates(StreamKey key, u32 first_chain, u32 chains, Purpose purpose, u64 first)
      : key_(key),
        first_chain_(first_chain),
        purpose_(purpose),
        width_(std::bit_ceil(std::min<u32>(chains, L::count))),
        held_(4 * WideLanes::count / width_),
        next_(first) {
    for (auto& row : values_) {
      std::fill_n(row + WideLanes::count, NarrowLanes::count, 0.0F);
    }
  }

  TALLYWALK_INLINE On<L, float> next() {
    if (next_ >= end_) {
      refill();
    }
    const u64 index = next_++ & (held_ - 1);
    return L::load(&values_[index % 4][index / 4 * width_]);
  }

 private:
  TALLYWALK_RARE void refill() {
    const u64 first = next_ & ~(held_ - 1);
    end_ = first + held_;
    // Two vectors of words at a time fit the registers.
    using Part = CpuLanes<2>;
    for (u32 lane = 0; lane < WideLanes::count; lane += Part::count) {
      Block<Part> counter = stream_at<Part>(key_, 0, purpose_, first / 4).counter;
      const On<Part, u32> lanes = Part::iota() + lane;
      counter.word[0] = counter.word[0] + (lanes >> std::countr_zero(width_));
      counter.word[2] = (lanes & (width_ - 1)) + first_chain_;
      On<Part, float> four[4];
      variates_of(philox(counter, key_), purpose_, four);
      TALLYWALK_UNROLL
      for (int k = 0; k < 4; ++k) {
        store(four[k], values_[k] + lane);
      }
    }
  }

  StreamKey key_;
  u32 first_chain_;
  Purpose purpose_;
  u32 width_;
  u64 held_;
  u64 next_;
  u64 end_ = 0;
  /// Padding lanes read on past the end.
  alignas(64) float values_[4][WideLanes::count + NarrowLanes::count];
};

template <class Real>
const double* as_doubles(const Real* lanes) {
  return reinterpret_cast<const double*>(lanes);
}

/// The plan's model, for the first `chains` lanes.
template <class L, bool OnlyNormal = false>
struct PlannedModel {
  using Real = On<L, double>;
  static constexpr bool only_normal = OnlyNormal;

  const SamplerPlan& plan;
  Interpreter& interpreter;
  int chains;

  TALLYWALK_INLINE Real log_density(const Real* point, const MaskOn<L, double>& wanted) {
    if (plan.density_function) {
      return call_function(point, bits_of(wanted));
    }
    interpreter.run(plan.density, as_doubles(point), L::count, chains);
    return L::load(interpreter.values(plan.density.results[0]));
  }

  int size() const { return static_cast<int>(plan.statements.size()); }
  int normals() const { return plan.statement_normals(); }
  Statement at(int k) const { return plan.statements[k]; }

  TALLYWALK_INLINE void arguments(int k, const Real* point, Real& a, Real& b) {
    const auto& [program, constant] = plan.arguments[k];
    interpreter.run(program, as_doubles(point), L::count, chains);
    a = L::load(interpreter.values(program.results[0]));
    b = constant ? Real(*constant) : L::load(interpreter.values(program.results[1]));
  }

  /// The function sees the wanted lanes alone, side by side, and no point that is undefined.
  TALLYWALK_RARE Real call_function(const Real* point, u64 wanted) const {
    double packed[capacity * L::count];
    int lanes[L::count];
    double values[L::count] = {};
    std::size_t count = 0;
    for (; wanted != 0; wanted &= wanted - 1) {
      lanes[count] = std::countr_zero(wanted);
      bool defined = true;
      for (int k = 0; k < plan.variables; ++k) {
        packed[k * L::count + count] = as_doubles(point + k)[lanes[count]];
        defined &= !std::isnan(packed[k * L::count + count]);
      }
      values[lanes[count]] = NAN;
      count += defined ? 1 : 0;
    }
    double found[L::count] = {};
    if (count > 0) {
      plan.density_function({packed, count, L::count}, {found, count});
    }

    for (std::size_t k = 0; k < count; ++k) {
      values[lanes[k]] = found[k];
    }
    return L::load(values);
  }
};

struct CalledProposal {
  using Real = On<NarrowLanes, double>;
  static constexpr bool is_symmetric = false;

  const SamplerPlan& plan;
  std::size_t chains;
  std::vector<double> standard = std::vector<double>(normals() * NarrowLanes::count);

  int normals() const { return static_cast<int>(plan.proposal_function.normals); }
  static int size() { return 0; }

  template <class Draws>
  Real propose(const Real* from, Real* to, Draws& noise) {
    for (int k = 0; k < normals(); ++k) {
      store(convert<double>(noise.normals.next()), &standard[k * NarrowLanes::count]);
    }
    std::copy_n(from, plan.variables, to);
    double log_ratio[NarrowLanes::count] = {};
    plan.proposal_function.propose({as_doubles(from), chains, NarrowLanes::count},
                                   {standard.data(), chains, NarrowLanes::count},
                                   {reinterpret_cast<double*>(to), chains, NarrowLanes::count},
                                   {log_ratio, chains});
    return NarrowLanes::load(log_ratio);
  }
};
