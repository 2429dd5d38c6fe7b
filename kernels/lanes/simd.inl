// The operations of one_lane.hpp, which documents them, on bundles of Highway vectors. Each runs
// over all the vectors of a bundle before the next begins, which hides its latency.

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
inline constexpr int per_vector = static_cast<int>(hn::MaxLanes(Tag<T>()));

template <int Count>
struct SimdLanes;

// Returns a `Type` whose k-th vector is `expression`.
#define TALLYWALK_BY_VECTOR(Type, expression) \
  Type result;                                \
  TALLYWALK_UNROLL                            \
  for (int k = 0; k < Type::vectors; ++k) {   \
    result.part[k] = (expression);            \
  }                                           \
  return result
#define TALLYWALK_FRIEND friend HWY_ATTR TALLYWALK_INLINE

/// The mask of `Count` lanes that are as wide as the unsigned type `Bits`.
template <class Bits, int Count>
struct BundleMask {
  using Self = BundleMask;
  static constexpr int vectors = Count / per_vector<Bits>;
  hn::Mask<Tag<Bits>> part[vectors];

  // clang-format off
  TALLYWALK_FRIEND Self operator&(const Self& a, const Self& b) { TALLYWALK_BY_VECTOR(Self, hn::And(a.part[k], b.part[k])); }
  TALLYWALK_FRIEND Self operator|(const Self& a, const Self& b) { TALLYWALK_BY_VECTOR(Self, hn::Or(a.part[k], b.part[k])); }
  TALLYWALK_FRIEND Self operator!(const Self& a) { TALLYWALK_BY_VECTOR(Self, hn::Not(a.part[k])); }
  // clang-format on
};

template <class T, int Count>
struct Bundle {
  using Self = Bundle;
  using Lanes = SimdLanes<Count>;
  using Mask = BundleMask<hwy::MakeUnsigned<T>, Count>;
  static constexpr int vectors = Count / per_vector<T>;
  static constexpr Tag<T> tag{};
  static constexpr Tag<hwy::MakeUnsigned<T>> bits{};
  hn::Vec<Tag<T>> part[vectors];

  Bundle() = default;
  TALLYWALK_INLINE Bundle(T scalar) {
    TALLYWALK_UNROLL
    for (auto& vector : part) {
      vector = hn::Set(tag, scalar);
    }
  }

  // clang-format off
  TALLYWALK_FRIEND Self operator+(const Self& a, const Self& b) { TALLYWALK_BY_VECTOR(Self, a.part[k] + b.part[k]); }
  TALLYWALK_FRIEND Self operator-(const Self& a, const Self& b) { TALLYWALK_BY_VECTOR(Self, a.part[k] - b.part[k]); }
  TALLYWALK_FRIEND Self operator*(const Self& a, const Self& b) { TALLYWALK_BY_VECTOR(Self, a.part[k] * b.part[k]); }
  TALLYWALK_FRIEND Self operator/(const Self& a, const Self& b) { TALLYWALK_BY_VECTOR(Self, a.part[k] / b.part[k]); }
  TALLYWALK_FRIEND Self operator&(const Self& a, const Self& b) { TALLYWALK_BY_VECTOR(Self, a.part[k] & b.part[k]); }
  TALLYWALK_FRIEND Self operator|(const Self& a, const Self& b) { TALLYWALK_BY_VECTOR(Self, a.part[k] | b.part[k]); }
  TALLYWALK_FRIEND Self operator^(const Self& a, const Self& b) { TALLYWALK_BY_VECTOR(Self, a.part[k] ^ b.part[k]); }
  TALLYWALK_FRIEND Self operator<<(const Self& a, int by) { TALLYWALK_BY_VECTOR(Self, hn::ShiftLeftSame(a.part[k], by)); }
  TALLYWALK_FRIEND Self operator>>(const Self& a, int by) { TALLYWALK_BY_VECTOR(Self, hn::ShiftRightSame(a.part[k], by)); }
  TALLYWALK_FRIEND Mask operator<(const Self& a, const Self& b) { TALLYWALK_BY_VECTOR(Mask, hn::RebindMask(bits, a.part[k] < b.part[k])); }
  TALLYWALK_FRIEND Mask operator==(const Self& a, const Self& b) { TALLYWALK_BY_VECTOR(Mask, hn::RebindMask(bits, a.part[k] == b.part[k])); }
  TALLYWALK_FRIEND Mask operator>(const Self& a, const Self& b) { return b < a; }
  TALLYWALK_FRIEND Mask operator>=(const Self& a, const Self& b) { return b <= a; }
  TALLYWALK_FRIEND Self select(const Mask& mask, const Self& yes, const Self& no) { TALLYWALK_BY_VECTOR(Self, hn::IfThenElse(hn::RebindMask(tag, mask.part[k]), yes.part[k], no.part[k])); }
  TALLYWALK_FRIEND Self fma(const Self& a, const Self& b, const Self& c) { TALLYWALK_BY_VECTOR(Self, hn::MulAdd(a.part[k], b.part[k], c.part[k])); }
  TALLYWALK_FRIEND Self sqrt(const Self& a) { TALLYWALK_BY_VECTOR(Self, hn::Sqrt(a.part[k])); }
  TALLYWALK_FRIEND Self floor(const Self& a) { TALLYWALK_BY_VECTOR(Self, hn::Floor(a.part[k])); }
  TALLYWALK_FRIEND Self abs(const Self& a) { TALLYWALK_BY_VECTOR(Self, hn::Abs(a.part[k])); }
  // clang-format on

  TALLYWALK_FRIEND Self operator-(const Self& a) {
    if constexpr (is_real<T>) {
      TALLYWALK_BY_VECTOR(Self, hn::Neg(a.part[k]));
    } else {
      return Self(0) - a;
    }
  }

  TALLYWALK_FRIEND Mask operator<=(const Self& a, const Self& b) {
    if constexpr (is_real<T>) {
      TALLYWALK_BY_VECTOR(Mask, hn::RebindMask(bits, a.part[k] <= b.part[k]));
    } else {
      return !(b < a);
    }
  }
};

/// `Count` is a multiple of the 32-bit lanes in a vector, and at most 64.
template <int Count>
struct SimdLanes {
  static constexpr int count = Count;
  template <class T>
  using Of = Bundle<T, Count>;
  template <class T>
  using Mask = BundleMask<hwy::MakeUnsigned<T>, Count>;

  template <class T>
  static TALLYWALK_INLINE Of<T> load(const T* from) {
    TALLYWALK_BY_VECTOR(Of<T>, hn::LoadU(Tag<T>(), from + k * per_vector<T>));
  }
  static TALLYWALK_INLINE Of<u32> iota() {
    TALLYWALK_BY_VECTOR(Of<u32>, hn::Iota(Tag<u32>(), k * per_vector<u32>));
  }
};

template <class T, int Count>
TALLYWALK_INLINE void store(const Bundle<T, Count>& lanes, T* to) {
  TALLYWALK_UNROLL
  for (int k = 0; k < lanes.vectors; ++k) {
    hn::StoreU(lanes.part[k], Tag<T>(), to + k * per_vector<T>);
  }
}

#if HWY_TARGET == HWY_AVX2
/// For each mask of eight words, the places of those that it picks, four bits each.
inline constexpr struct PickedPlaces {
  u32 of[256] = {};

  constexpr PickedPlaces() {
    for (u32 mask = 1; mask < 256; ++mask) {
      of[mask] = of[mask & (mask - 1)] << 4 | __builtin_ctz(mask);
    }
  }
} picked_places;
#endif

/// Under g++, Highway 1.0.3's Compress copies a table of up to 1 KiB to the stack at every call.
template <class T>
TALLYWALK_INLINE hn::Vec<Tag<T>> compress_vector(hn::Vec<Tag<T>> vector, hn::Mask<Tag<T>> mask) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  using Bits = hn::Vec<Tag<hwy::MakeUnsigned<T>>>;
  const auto raw = hn::BitCast(Tag<u32>(), vector).raw;
  return hn::BitCast(Tag<T>(), Bits{sizeof(T) == 8 ? _mm512_maskz_compress_epi64(mask.raw, raw)
                                                   : _mm512_maskz_compress_epi32(mask.raw, raw)});
#elif HWY_TARGET == HWY_AVX2
  const Tag<u32> tag;
  const int picked =
      _mm256_movemask_ps(hn::BitCast(Tag<float>(), hn::VecFromMask(Tag<T>(), mask)).raw);
  const auto places = hn::Set(tag, picked_places.of[picked]) >> hn::ShiftLeft<2>(hn::Iota(tag, 0));
  return hn::BitCast(Tag<T>(), hn::Vec<Tag<u32>>{_mm256_permutevar8x32_epi32(
                                   hn::BitCast(tag, vector).raw, places.raw)});
#else
  return hn::Compress(vector, mask);
#endif
}

template <class T, int Count>
TALLYWALK_INLINE int compress_store(const Bundle<T, Count>& lanes,
                                    const typename Bundle<T, Count>::Mask& mask, T* to) {
  int stored = 0;
  TALLYWALK_UNROLL
  for (int k = 0; k < lanes.vectors; ++k) {
    // Compressing straight to memory is microcoded on Zen 4.
    const auto picked = hn::RebindMask(Tag<T>(), mask.part[k]);
    hn::StoreU(compress_vector<T>(lanes.part[k], picked), Tag<T>(), to + stored);
    stored += static_cast<int>(hn::CountTrue(Tag<T>(), picked));
  }
  return stored;
}

template <class To, class From, int Count>
TALLYWALK_INLINE Bundle<To, Count> bit_cast(const Bundle<From, Count>& from) {
  static_assert(sizeof(To) == sizeof(From));
  using Result = Bundle<To, Count>;
  TALLYWALK_BY_VECTOR(Result, hn::BitCast(Tag<To>(), from.part[k]));
}

/// Widths change between float and double, i32 and double, i32 and i64, and u32 and u64.
template <class To, class From, int Count>
TALLYWALK_INLINE Bundle<To, Count> convert(const Bundle<From, Count>& from) {
  using Result = Bundle<To, Count>;
  if constexpr (sizeof(To) > sizeof(From)) {
    const hn::Half<Tag<From>> half;
    TALLYWALK_BY_VECTOR(
        Result, hn::PromoteTo(Tag<To>(), k % 2 == 0 ? hn::LowerHalf(half, from.part[k / 2])
                                                    : hn::UpperHalf(half, from.part[k / 2])));
  } else if constexpr (sizeof(To) < sizeof(From) && is_real<From>) {
    const hn::Half<Tag<To>> half;
    TALLYWALK_BY_VECTOR(Result, hn::Combine(Tag<To>(), hn::DemoteTo(half, from.part[2 * k + 1]),
                                            hn::DemoteTo(half, from.part[2 * k])));
  } else if constexpr (sizeof(To) < sizeof(From)) {
    TALLYWALK_BY_VECTOR(Result,
                        hn::ConcatEven(Tag<To>(), hn::BitCast(Tag<To>(), from.part[2 * k + 1]),
                                       hn::BitCast(Tag<To>(), from.part[2 * k])));
  } else if constexpr (is_real<To> != is_real<From>) {
    TALLYWALK_BY_VECTOR(Result, hn::ConvertTo(Tag<To>(), from.part[k]));
  } else {
    return bit_cast<To>(from);
  }
}

template <class T, int Count>
TALLYWALK_INLINE Bundle<T, Count> gather(const T* table, const Bundle<i32, Count>& index) {
  using Result = Bundle<T, Count>;
  const auto wide = convert<hwy::MakeSigned<T>>(index);
  TALLYWALK_BY_VECTOR(Result, hn::GatherIndex(Tag<T>(), table, wide.part[k]));
}

/// One 64-bit load a lane costs half as much as two 32-bit ones.
template <int Count>
TALLYWALK_INLINE void gather_pair(const FloatPair* table, const Bundle<i32, Count>& index,
                                  Bundle<float, Count>& first, Bundle<float, Count>& second) {
  const auto pairs = gather(reinterpret_cast<const u64*>(table), index);
  const Tag<float> tag;
  TALLYWALK_UNROLL
  for (int k = 0; k < first.vectors; ++k) {
    const auto low = hn::BitCast(tag, pairs.part[2 * k]);
    const auto high = hn::BitCast(tag, pairs.part[2 * k + 1]);
    first.part[k] = hn::ConcatEven(tag, high, low);
    second.part[k] = hn::ConcatOdd(tag, high, low);
  }
}

template <class T, int Count>
TALLYWALK_INLINE Bundle<T, Count> look_up(const T* table, int size,
                                          const Bundle<i32, Count>& index) {
  static_assert(sizeof(T) == 4 && per_vector<T> <= short_table);
  if (size > per_vector<T>) {
    return gather(table, index);
  }
  using Result = Bundle<T, Count>;
  const auto entries = hn::LoadU(Tag<T>(), table);
  TALLYWALK_BY_VECTOR(Result,
                      hn::TableLookupLanes(entries, hn::IndicesFromVec(Tag<T>(), index.part[k])));
}

template <class T, int Count>
TALLYWALK_INLINE Bundle<T, Count> look_up_padded(const T* table, int size,
                                                 const Bundle<i32, Count>& index) {
  constexpr int each = per_vector<T>;
  if (size > 8 * each) {
    return gather(table, index);
  }
  const auto within = index & (each - 1);
  auto found = look_up(table, each, within);
  for (int first = each; first < size; first += each) {
    found = select(index < first, found, look_up(table + first, each, within));
  }
  return found;
}

template <class T, int Count>
TALLYWALK_INLINE Bundle<T, Count> lesser(const Bundle<T, Count>& a, const Bundle<T, Count>& b) {
  using Result = Bundle<T, Count>;
  TALLYWALK_BY_VECTOR(Result, hn::Min(a.part[k], b.part[k]));
}

template <class Bits>
TALLYWALK_INLINE u32 vector_bits(hn::Mask<Tag<Bits>> mask) {
  u64 bits = 0;
  hn::StoreMaskBits(Tag<Bits>(), mask, reinterpret_cast<unsigned char*>(&bits));
  return static_cast<u32>(bits);
}

template <class Bits, int Count>
TALLYWALK_INLINE u64 bits_of(const BundleMask<Bits, Count>& mask) {
  u64 bits = 0;
  TALLYWALK_UNROLL
  for (int k = 0; k < mask.vectors; ++k) {
    bits |= u64{vector_bits<Bits>(mask.part[k])} << (k * per_vector<Bits>);
  }
  return bits;
}

template <class Bits, int Count>
TALLYWALK_INLINE bool any(const BundleMask<Bits, Count>& mask) {
  auto either = mask.part[0];
  TALLYWALK_UNROLL
  for (int k = 1; k < mask.vectors; ++k) {
    either = hn::Or(either, mask.part[k]);
  }
  return !hn::AllFalse(Tag<Bits>(), either);
}

template <class Bits, int Count>
TALLYWALK_INLINE int count(const BundleMask<Bits, Count>& mask) {
  int total = 0;
  TALLYWALK_UNROLL
  for (const auto& vector : mask.part) {
    total += static_cast<int>(hn::CountTrue(Tag<Bits>(), vector));
  }
  return total;
}

/// `rank` within one vector. Highway 1.0.3 has no Expand.
TALLYWALK_INLINE hn::Vec<Tag<u32>> vector_rank(hn::Mask<Tag<u32>> mask) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return {_mm512_maskz_expand_epi32(mask.raw, hn::Iota(Tag<u32>(), 0).raw)};
#else
  const Tag<u32> tag;
  const auto lanes_before = (hn::Set(tag, 1) << hn::Iota(tag, 0)) - hn::Set(tag, 1);
  return hn::PopulationCount(lanes_before & hn::Set(tag, vector_bits<u32>(mask)));
#endif
}

template <int Count>
TALLYWALK_INLINE Bundle<u32, Count> rank(const BundleMask<u32, Count>& mask) {
  Bundle<u32, Count> result;
  u32 before = 0;
  TALLYWALK_UNROLL
  for (int k = 0; k < mask.vectors; ++k) {
    result.part[k] = vector_rank(mask.part[k]) + hn::Set(Tag<u32>(), before);
    before += static_cast<u32>(hn::CountTrue(Tag<u32>(), mask.part[k]));
  }
  return result;
}

template <class T, class Bits, int Count>
TALLYWALK_INLINE typename Bundle<T, Count>::Mask mask_for(const BundleMask<Bits, Count>& mask) {
  if constexpr (sizeof(T) == sizeof(Bits)) {
    return mask;
  } else {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    using Result = typename Bundle<T, Count>::Mask;
    using Part = hn::Mask<Tag<hwy::MakeUnsigned<T>>>;
    if constexpr (sizeof(T) == 8) {
      TALLYWALK_BY_VECTOR(
          Result,
          Part{static_cast<__mmask8>(k % 2 == 0 ? mask.part[k / 2].raw
                                                : _kshiftri_mask16(mask.part[k / 2].raw, 8))});
    } else {
      TALLYWALK_BY_VECTOR(Result,
                          Part{_mm512_kunpackb(mask.part[2 * k + 1].raw, mask.part[2 * k].raw)});
    }
#else
    using Ones = Bundle<Bits, Count>;
    return convert<hwy::MakeUnsigned<T>>(select(mask, Ones(1), Ones(0))) == 1;
#endif
  }
}

template <class T, int Count>
TALLYWALK_INLINE T sum_of(const Bundle<T, Count>& lanes) {
  auto total = lanes.part[0];
  TALLYWALK_UNROLL
  for (int k = 1; k < lanes.vectors; ++k) {
    total = total + lanes.part[k];
  }
  return hn::GetLane(hn::SumOfLanes(Tag<T>(), total));
}

/// The even lanes of a vector stay where they are, and its odd lanes go to a second vector.
template <int Count>
TALLYWALK_INLINE Bundle<u64, Count> spread(const Bundle<u32, Count>& words) {
  using Result = Bundle<u64, Count>;
  const Tag<u64> tag;
  TALLYWALK_BY_VECTOR(Result, k % 2 == 0 ? hn::BitCast(tag, words.part[k / 2])
                                         : hn::ShiftRight<32>(hn::BitCast(tag, words.part[k / 2])));
}

template <int Count>
TALLYWALK_INLINE Bundle<u32, Count> unspread(const Bundle<u64, Count>& words) {
  using Result = Bundle<u32, Count>;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  TALLYWALK_BY_VECTOR(
      Result, hn::Vec<Tag<u32>>{_mm512_mask_shuffle_epi32(
                  words.part[2 * k].raw, 0xAAAA, words.part[2 * k + 1].raw, _MM_PERM_CDAB)});
#else
  const Tag<u32> tag;
  TALLYWALK_BY_VECTOR(Result, hn::OddEven(hn::Shuffle2301(hn::BitCast(tag, words.part[2 * k + 1])),
                                          hn::BitCast(tag, words.part[2 * k])));
#endif
}

template <int Count>
TALLYWALK_INLINE Bundle<u64, Count> multiply_spread(const Bundle<u64, Count>& words, u32 factor) {
  using Result = Bundle<u64, Count>;
  const Tag<u32> tag;
  TALLYWALK_BY_VECTOR(Result, hn::MulEven(hn::BitCast(tag, words.part[k]), hn::Set(tag, factor)));
}

#undef TALLYWALK_FRIEND
#undef TALLYWALK_BY_VECTOR
