// Where a CPU holds the vectors and the random numbers of real-valued chains.

/// Yields the values of `Variates`, but makes them ahead on wide lanes. For few chains, those lanes
/// cover several blocks of each.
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
  /// The place of a chain's next variate in the buffer, and the number that it has there.
  u32 next_;
  u32 held_ = 0;
  /// Padding lanes read on past the end.
  alignas(64) float values_[4][room + NarrowLanes::count];
};

/// Hands out vectors from the launcher's scratch space, so that a large model needs no large stack.
template <class L>
struct ScratchWorkspace {
  using Lanes = L;
  using Source = BufferedVariates<L>;
  static constexpr bool draws_ahead = false;

  template <class T>
  struct Vector {
    explicit Vector(ScratchWorkspace& workspace)
        : values(reinterpret_cast<On<L, T>*>(workspace.unused)) {
      workspace.unused += workspace.variables * L::count;
    }
    TALLYWALK_INLINE On<L, T>& operator[](int k) const { return values[k]; }
    TALLYWALK_INLINE On<L, T>* data() const { return values; }

    On<L, T>* values;
  };

  TALLYWALK_INLINE int size() const { return variables; }

  int variables;
  double* unused;
};

/// Holds a few variables in place, so that the loops over them unroll.
template <class L, int Variables>
struct FixedWorkspace {
  using Lanes = L;
  using Source = BufferedVariates<L>;
  static constexpr bool draws_ahead = false;
  template <class T>
  using Vector = FixedVector<On<L, T>, Variables>;

  static TALLYWALK_INLINE constexpr int size() { return Variables; }
};
