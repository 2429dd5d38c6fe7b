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

/// The values of `Variates`, made ahead on wide lanes. For few chains those cover several blocks.
template <class L>
class BufferedVariates {
 public:
  BufferedVariates(StreamKey key, u32 first_chain, u32 chains, Purpose purpose, u64 first,
                   u64 count)
      : key_(key),
        first_chain_(first_chain),
        purpose_(purpose),
        width_(std::bit_ceil(std::min<u32>(chains, L::count))),
        next_block_(first / 4),
        end_block_((first + count + 3) / 4),
        next_(first % 4) {}

  TALLYWALK_INLINE On<L, float> next() {
    if (next_ >= held_) {
      refill();
    }
    const u32 index = next_++;
    return L::load(&values_[index % 4][index / 4 * width_]);
  }

 private:
  static constexpr u32 room = 8 * WideLanes::count;

  /// Words and variates are made in separate passes, since each wants all the registers.
  TALLYWALK_RARE void refill() {
    // The lanes share the high word of their blocks.
    const u64 last = std::min({end_block_, next_block_ + room / width_, (next_block_ | ~0U) + 1});
    const auto blocks = static_cast<u32>(last - next_block_);
    const u32 size = (blocks * width_ + WideLanes::count - 1) / WideLanes::count * WideLanes::count;
    alignas(64) u32 words[4][room];
    draw_words(words, size);
    for (u32 lane = 0; lane < size; lane += WideLanes::count) {
      const Block<WideLanes> block = {
          {WideLanes::load(words[0] + lane), WideLanes::load(words[1] + lane),
           WideLanes::load(words[2] + lane), WideLanes::load(words[3] + lane)}};
      On<WideLanes, float> four[4];
      variates_of(block, purpose_, four);
      TALLYWALK_UNROLL
      for (int k = 0; k < 4; ++k) {
        store(four[k], values_[k] + lane);
      }
    }
    for (auto& row : values_) {
      store(On<NarrowLanes, float>(0), row + size);
    }
    next_ -= held_;
    held_ = 4 * blocks;
    next_block_ = last;
  }

  TALLYWALK_INLINE void draw_words(u32 (&words)[4][room], u32 size) const {
    // Two vectors of words at a time fit the registers.
    using Part = CpuLanes<2>;
    const Block<Part> first = stream_at<Part>(key_, 0, purpose_, next_block_).counter;
    const int width_bits = std::countr_zero(width_);
    for (u32 lane = 0; lane < size; lane += Part::count) {
      const On<Part, u32> lanes = Part::iota() + lane;
      Block<Part> counter = first;
      counter.word[0] = counter.word[0] + (lanes >> width_bits);
      counter.word[2] = (lanes & (width_ - 1)) + first_chain_;
      const Block<Part> block = philox(counter, key_);
      TALLYWALK_UNROLL
      for (int k = 0; k < 4; ++k) {
        store(block.word[k], words[k] + lane);
      }
    }
  }

  StreamKey key_;
  u32 first_chain_;
  Purpose purpose_;
  u32 width_;
  u64 next_block_;
  u64 end_block_;
  /// The next of a chain's variates in the buffer, and their number.
  u32 next_;
  u32 held_ = 0;
  /// Padding lanes read on past the end.
  alignas(64) float values_[4][room + NarrowLanes::count];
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
