// Separates the library's floating-point environment from its caller's.
#pragma once

#include <cfenv>
#include <cstdint>

namespace tallywalk {

/// While it lives, its thread has IEEE 754's default environment: no traps, rounding to nearest,
/// and no flushing of subnormal numbers. It then restores the modes and flags that it found.
///
/// The steps divide by zero on purpose, and their counts depend on every rounding. So each public
/// function that computes begins with one of these, and so does each worker thread.
class FloatingPointScope {
 public:
  FloatingPointScope() { set_default_modes(saved_); }

  /// Instead installs the environment that the thread's outermost scope found. A new thread
  /// inherits its creator's environment, and OpenMP reuses its threads for the caller's own loops.
  struct AsCaller {};
  explicit FloatingPointScope(AsCaller /*tag*/) { set(*outermost()); }

  FloatingPointScope(const FloatingPointScope&) = delete;
  FloatingPointScope& operator=(const FloatingPointScope&) = delete;
  ~FloatingPointScope() {
    set(saved_);
    if (is_outermost_) {
      outermost() = nullptr;
    }
  }

  /// Whether this thread is inside a scope.
  static bool is_active() { return outermost() != nullptr; }

  /// Keeps the compiler from moving inlined arithmetic that uses or yields `value` past this point.
  template <class T>
  static void fence(T& value) {
    __asm__ volatile("" : "+m"(value) : : "memory");
  }

 private:
#if defined(__x86_64__)
  // <cfenv> saves and loads the whole x87 state, which costs several times the step of one cell.
  struct Environment {
    std::uint32_t sse;
    std::uint16_t x87_modes;
    std::uint16_t x87_status;
  };

  static Environment get() {
    Environment now{};
    __asm__ volatile("stmxcsr %0; fnstcw %1; fnstsw %2"
                     : "=m"(now.sse), "=m"(now.x87_modes), "=m"(now.x87_status)
                     :
                     : "memory");
    return now;
  }

  static void change(const Environment& from, const Environment& to) {
    constexpr std::uint16_t x87_flags = 0xFF;
    if (from.sse != to.sse) {
      __asm__ volatile("ldmxcsr %0" : : "m"(to.sse) : "memory");
    }
    if (((from.x87_status ^ to.x87_status) & x87_flags) != 0) {
      std::uint16_t state[14] = {};
      __asm__ volatile("fnstenv %0" : "=m"(state));
      state[0] = to.x87_modes;
      state[2] = static_cast<std::uint16_t>((state[2] & ~x87_flags) | (to.x87_status & x87_flags));
      __asm__ volatile("fldenv %0" : : "m"(state) : "memory");
    } else if (from.x87_modes != to.x87_modes) {
      __asm__ volatile("fldcw %0" : : "m"(to.x87_modes) : "memory");
    }
  }

  static void set(const Environment& wanted) { change(get(), wanted); }

  /// The flags stay, so that a caller with the default modes pays for no change.
  static void set_default_modes(const Environment& now) {
    constexpr std::uint32_t sse_flags = 0x3F;
    constexpr std::uint32_t sse_default = 0x1F80;
    constexpr std::uint16_t x87_default = 0x37F;
    change(now, {(now.sse & sse_flags) | sse_default, x87_default, now.x87_status});
  }
#else
  using Environment = std::fenv_t;

  static Environment get() {
    Environment now{};
    std::fegetenv(&now);
    return now;
  }
  static void set(const Environment& wanted) { std::fesetenv(&wanted); }
  static void set_default_modes(const Environment& /*now*/) { std::fesetenv(FE_DFL_ENV); }
#endif

  static const Environment*& outermost() {
    thread_local const Environment* found = nullptr;
    return found;
  }

  bool register_if_outermost() const {
    const bool is_first = outermost() == nullptr;
    if (is_first) {
      outermost() = &saved_;
    }
    return is_first;
  }

  Environment saved_ = get();
  bool is_outermost_ = register_if_outermost();
};

}  // namespace tallywalk
