// Counts the states of a batch of finite chains.

/// A row is the lanes of the widest batch.
using ChainRow = CpuLanes<4>;
using RowWords = On<ChainRow, u32>;

/// A `StateCounter` is a histogram of states. The state after the last stands for lanes that hold
/// nothing.
class StateCounter {
 public:
  /// A counter that `is_busy` takes more memory to count faster.
  explicit StateCounter(u32 states, bool is_busy = true)
      : states_(states),
        copies_(is_busy && states <= 2048 ? 4 : 1),
        counts_((states + 1) * copies_) {}

  /// Counts states one by one. Neighbouring lanes count in different copies, so that they do not
  /// wait for each other.
  struct Copies {
    u64* counts[4];

    /// Asks for counts that are not in a near cache, a step before they are added to.
    template <int Size>
    TALLYWALK_INLINE void prefetch(const u32* states) const {
      HWY_UNROLL(64)
      for (int lane = 0; lane < Size; ++lane) {
        __builtin_prefetch(counts[0] + states[lane], 1);
      }
    }

    template <int Size>
    TALLYWALK_INLINE void add(const u32* states) const {
      HWY_UNROLL(64)
      for (int lane = 0; lane < Size; ++lane) {
        ++counts[lane % 4][states[lane]];
      }
    }
  };

  bool counts_one_by_one() const { return ChainRow::count == 1 || states_ > 32; }

  Copies copies() {
    const u32 apart = copies_ > 1 ? states_ + 1 : 0;
    return {{&counts_[0], &counts_[apart], &counts_[2 * apart], &counts_[3 * apart]}};
  }

  /// `size` is a multiple of the lanes in a row.
  void add(const u32* states, int size) {
    if (!counts_one_by_one()) {
      add_by_comparing(states, size);
      return;
    }
    const Copies all = copies();
    for (int k = 0; k < size; k += ChainRow::count) {
      all.add<ChainRow::count>(states + k);
    }
  }

  std::vector<u64> take() {
    std::vector<u64> totals(states_);
    for (u32 copy = 0; copy < copies_; ++copy) {
      for (u32 state = 0; state < states_; ++state) {
        totals[state] += std::exchange(counts_[copy * (states_ + 1) + state], 0);
      }
    }
    return totals;
  }

 private:
  /// As bytes, a whole row is compared with a state at once. Four states share each pass.
  void add_by_comparing(const u32* states, int size) {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::ScalableTag<i32> words;
    const hn::ScalableTag<std::uint8_t> row;
    const hn::Rebind<std::uint8_t, decltype(words)> narrow;
    HWY_ALIGN std::uint8_t bytes[most_visits];
    for (int k = 0; k < size; k += hn::Lanes(words)) {
      const auto wide = hn::LoadU(words, reinterpret_cast<const i32*>(states) + k);
      hn::Store(hn::DemoteTo(narrow, wide), narrow, bytes + k);
    }
    for (u32 first = 0; first < states_; first += 4) {
      u64 found[4] = {};
      for (int k = 0; k < size; k += hn::Lanes(row)) {
        TALLYWALK_UNROLL
        for (u32 state = 0; state < 4; ++state) {
          found[state] +=
              hn::CountTrue(row, hn::Load(row, bytes + k) == hn::Set(row, first + state));
        }
      }
      for (u32 state = first; state < std::min(first + 4, states_); ++state) {
        counts_[state] += found[state - first];
      }
    }
  }

  u32 states_;
  u32 copies_;
  std::vector<u64> counts_;
};
