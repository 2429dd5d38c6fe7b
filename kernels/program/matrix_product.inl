// The register-blocked matrix product behind a regression's dot product and its transpose.

/// c[i][lane] = the sum over j < depth of a(i, j) b[j][lane], added in the order of j. The values
/// of `a` are broadcast, and the rows of `c` are `block_step` apart.
template <class T>
struct MatrixProduct {
  const T* a;
  std::size_t a_per_i;
  std::size_t a_per_j;
  const T* b;
  std::size_t b_per_j;
  int depth;

  /// Computes `count` rows of `lanes` lanes. If `Adds`, the sums go on from what `c` holds.
  template <bool Adds, class Out>
  TALLYWALK_INLINE void into(Out* c, int count, int lanes) const {
    // The running sums of a block must fit the registers, of which AVX2 has only 16.
    constexpr int block = HWY_TARGET == HWY_AVX2 && sizeof(T) == 8 ? 4 : 8;
    for (int lane = 0; lane < lanes; lane += L::count) {
      int i = 0;
      for (; i + block <= count; i += block) {
        compute_block<block, Adds>(c, i, lane);
      }
      for (; i + 2 <= count; i += 2) {
        compute_block<2, Adds>(c, i, lane);
      }
      if (i < count) {
        compute_block<1, Adds>(c, i, lane);
      }
    }
  }

  template <int Count, bool Adds, class Out>
  TALLYWALK_INLINE void compute_block(Out* c, int first, int lane) const {
    On<L, T> sums[Count];
    c += first * block_step + lane;
    TALLYWALK_UNROLL
    for (int i = 0; i < Count; ++i) {
      if constexpr (Adds) {
        sums[i] = L::load(c + i * block_step);
      } else {
        sums[i] = T{0};
      }
    }
    const T* scalars = a + first * a_per_i;
    const T* vectors = b + lane;
    for (int j = 0; j < depth; ++j, scalars += a_per_j, vectors += b_per_j) {
      const On<L, T> vector = L::load(vectors);
      TALLYWALK_UNROLL
      for (int i = 0; i < Count; ++i) {
        sums[i] = fma(On<L, T>(scalars[i * a_per_i]), vector, sums[i]);
      }
    }
    TALLYWALK_UNROLL
    for (int i = 0; i < Count; ++i) {
      store(convert<Out>(sums[i]), c + i * block_step);
    }
  }
};
