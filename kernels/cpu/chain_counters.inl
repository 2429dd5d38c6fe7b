// Counts what a batch of finite chains did, from the list of their states.

/// The lanes of the widest batch.
using ChainRow = CpuLanes<4>;
using RowWords = On<ChainRow, u32>;

/// A histogram of states. The state after the last stands for lanes that hold nothing.
class StateCounter {
 public:
  explicit StateCounter(u32 states)
      : states_(states), copy_bits_(states <= 2048 ? 2 : 0), counts_((states + 1) << copy_bits_) {}

  /// Neighbouring lanes count in different copies, so that they do not wait for each other.
  TALLYWALK_INLINE RowWords keys(const RowWords& states, const MaskOn<ChainRow, u32>& held) const {
    const RowWords keys = select(held, states, states_);
    return is_small() ? keys : keys << copy_bits_ | (ChainRow::iota() & ((1U << copy_bits_) - 1));
  }

  /// `size` is a multiple of the lanes in a row. Overwrites the keys.
  void add(u32* keys, int size) {
    if (is_small()) {
      add_by_comparing(keys, size);
      return;
    }
    u64* const counts = counts_.data();
    for (int k = 0; k < size; k += ChainRow::count) {
      TALLYWALK_UNROLL
      for (int lane = 0; lane < ChainRow::count; ++lane) {
        ++counts[keys[k + lane]];
      }
    }
  }

  std::vector<u64> take() {
    std::vector<u64> totals(states_);
    for (u32 k = 0; k < states_ << copy_bits_; ++k) {
      totals[k >> copy_bits_] += std::exchange(counts_[k], 0);
    }
    return totals;
  }

 private:
  bool is_small() const { return ChainRow::count > 1 && states_ <= 40; }

  /// As bytes, a whole row is compared with a state at once.
  void add_by_comparing(u32* keys, int size) {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::ScalableTag<i32> words;
    const hn::ScalableTag<std::uint8_t> row;
    const hn::Rebind<std::uint8_t, decltype(words)> narrow;
    auto* const bytes = reinterpret_cast<std::uint8_t*>(keys);
    for (int k = 0; k < size; k += hn::Lanes(words)) {
      hn::StoreU(hn::DemoteTo(narrow, hn::LoadU(words, reinterpret_cast<i32*>(keys) + k)), narrow,
                 bytes + k);
    }
    for (u32 state = 0; state < states_; ++state) {
      const auto wanted = hn::Set(row, state);
      u64 found = 0;
      for (int k = 0; k < size; k += hn::Lanes(row)) {
        found += hn::CountTrue(row, hn::LoadU(row, bytes + k) == wanted);
      }
      counts_[state << copy_bits_] += found;
    }
  }

  u32 states_;
  int copy_bits_;
  std::vector<u64> counts_;
};
