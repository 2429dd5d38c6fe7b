// The random numbers of real-valued chains. Each is a function of the chain's number and of its own
// place in the run, so a run can be cut into segments anywhere.

/// Variate i of a purpose comes from word i % 4 of block i / 4.
template <class L>
TALLYWALK_INLINE void variates_of(const Block<L>& block, Purpose purpose, On<L, float>* four) {
  if (purpose == Purpose::acceptance) {
    TALLYWALK_UNROLL
    for (int k = 0; k < 4; ++k) {
      four[k] = quick_exponential(block.word[k]);
    }
    return;
  }
  TALLYWALK_UNROLL
  for (int k = 0; k < 4; k += 2) {
    const auto pair = quick_normal_pair(block.word[k], block.word[k + 1]);
    four[k] = pair.first;
    four[k + 1] = pair.second;
  }
}

template <class L>
TALLYWALK_INLINE Stream<L> stream_at(StreamKey key, u32 first_chain, Purpose purpose, u64 block) {
  const u32 high = first_block_high(purpose) | static_cast<u32>(block >> 32);
  return {{{static_cast<u32>(block), high, L::iota() + first_chain, 0U}}, key};
}

/// Yields standard exponentials for `Purpose::acceptance`, and standard normals for any other.
template <class L>
class Variates {
 public:
  TALLYWALK_INLINE Variates(StreamKey key, u32 first_chain, u32 /*chains*/, Purpose purpose,
                            u64 first, u64 /*count*/)
      : stream_(stream_at<L>(key, first_chain, purpose, first / 4)), purpose_(purpose) {
    for (u64 skipped = 0; skipped < first % 4; ++skipped) {
      next();
    }
  }

  TALLYWALK_INLINE On<L, float> next() {
    if (taken_++ % 4 == 0) {
      variates_of(stream_.next(), purpose_, held_);
    }
    // The values form a queue, which needs no index, so that a GPU keeps them in registers.
    const On<L, float> first = held_[0];
    held_[0] = held_[1];
    held_[1] = held_[2];
    held_[2] = held_[3];
    return first;
  }

  /// Tells the compiler that the next variate is the first of its block.
  TALLYWALK_INLINE void assume_new_block() { taken_ = 0; }

 private:
  Stream<L> stream_;
  Purpose purpose_;
  u32 taken_ = 0;
  On<L, float> held_[4] = {};
};

/// The values of a distribution's parameters. Those that it does not have are ignored.
template <class Real>
struct ParameterValues {
  Real a;
  Real b;
  Real c;
};

/// All the random numbers that the chains from column `lane` on use during a segment.
template <class Workspace>
struct Noise {
  using L = typename Workspace::Lanes;
  using Real = On<L, double>;

  /// Every step must read exactly this many normals, and run this many statements.
  TALLYWALK_INLINE Noise(const Segment& segment, u32 lane, int normals_a_step,
                         int statements_a_step)
      : key(segment.key),
        first_chain(segment.first_chain + lane),
        statement(segment.first_step * statements_a_step),
        normals(key, first_chain, segment.chains - lane, Purpose::steps,
                segment.first_step * normals_a_step, u64{segment.steps} * normals_a_step),
        exponentials(key, first_chain, segment.chains - lane, Purpose::acceptance,
                     segment.first_step, segment.steps) {}

  /// This holds before any step whose number is a multiple of 4.
  TALLYWALK_INLINE void assume_new_blocks() {
    normals.assume_new_block();
    exponentials.assume_new_block();
  }

  /// Each statement owns 256 blocks, far more than its rejections ever read.
  TALLYWALK_INLINE Stream<L> next_statement() {
    return stream_at<L>(key, first_chain, Purpose::statements, statement++ << 8);
  }

  TALLYWALK_INLINE Real draw(Statement line, const ParameterValues<Real>& given) {
    if (!line.takes_normal()) {
      Stream<L> stream = next_statement();
      return draw_from(line.family, stream, given.a, given.b, given.c);
    }
    ++statement;
    const Real z = convert<double>(normals.next());
    return line.family == Family::normal ? normal_at(z, given.a, given.b)
                                         : lognormal_at(z, given.a, given.b);
  }

  StreamKey key;
  u32 first_chain;
  u64 statement;
  typename Workspace::Source normals;
  typename Workspace::Source exponentials;
};
