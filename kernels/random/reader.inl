// Reads each lane's stream in order.

/// Each lane keeps its own position, so that what it reads never depends on its neighbours.
template <class L>
struct Stream {
  /// The block's number, then the trajectory's or chain's, each with its low word first.
  Block<L> counter;
  StreamKey key;

  /// Lane k reads the stream numbered `first + k`, from the first block of `purpose`.
  static TALLYWALK_INLINE Stream open(StreamKey key, u64 first, Purpose purpose) {
    using Words = On<L, u32>;
    const u32 first_low = static_cast<u32>(first);
    const Words low = L::iota() + first_low;
    const Words carry = select(low < first_low, Words(1U), Words(0U));
    return {{{0U, first_block_high(purpose), low, carry + static_cast<u32>(first >> 32)}}, key};
  }

  /// Every lane takes a block.
  TALLYWALK_INLINE Block<L> next() {
    const Block<L> block = philox(counter, key);
    counter.word[0] = counter.word[0] + 1U;
    counter.word[1] = select(counter.word[0] == 0U, counter.word[1] + 1U, counter.word[1]);
    return block;
  }

  /// Only the `takers` move on. The others see the block that they will take next.
  TALLYWALK_FUNCTION Block<L> next(const MaskOn<L, double>& takers) {
    const Block<L> before = counter;
    const Block<L> block = next();
    const auto moved = mask_for<u32>(takers);
    counter.word[0] = select(moved, counter.word[0], before.word[0]);
    counter.word[1] = select(moved, counter.word[1], before.word[1]);
    return block;
  }
};

/// The stream for draws of type V.
template <class V>
using StreamOf = Stream<typename V::Lanes>;
