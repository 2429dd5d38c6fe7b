// Integer types and function qualifiers for code that NVRTC compiles without any standard header.
#pragma once

#if defined(__CUDACC__)
#define TALLYWALK_INLINE __host__ __device__ __forceinline__
#else
#define TALLYWALK_INLINE inline __attribute__((always_inline))
#endif

// For a long function, which the compiler may inline or not, and for one that is seldom called.
#if defined(__CUDACC__)
#define TALLYWALK_FUNCTION __host__ __device__ inline
#define TALLYWALK_RARE __host__ __device__ inline __attribute__((noinline))
#else
#define TALLYWALK_FUNCTION inline
#define TALLYWALK_RARE inline __attribute__((noinline))
#endif

// Unrolls the next loop, so that its lanes stay in registers.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define TALLYWALK_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define TALLYWALK_UNROLL
#else
#define TALLYWALK_UNROLL _Pragma("GCC unroll 16")
#endif

namespace tallywalk::kernels {

// The same types as std::int32_t and its kin on 64-bit Linux.
using i32 = int;
using u32 = unsigned;
using i64 = long;
using u64 = unsigned long;
static_assert(sizeof(i32) == 4 && sizeof(i64) == 8);

template <class A, class B>
inline constexpr bool is_same = false;
template <class A>
inline constexpr bool is_same<A, A> = true;

template <class T>
inline constexpr bool is_real = is_same<T, float> || is_same<T, double>;

/// Values of type T on the lanes L, and the mask that comparing them gives.
template <class L, class T>
using On = typename L::template Of<T>;
template <class L, class T>
using MaskOn = typename L::template Mask<T>;

/// Doubles on some lanes.
template <class V>
concept DoubleLanes = is_same<V, On<typename V::Lanes, double>>;

/// Two floats that are looked up together.
struct alignas(8) FloatPair {
  float first;
  float second;
};

}  // namespace tallywalk::kernels
