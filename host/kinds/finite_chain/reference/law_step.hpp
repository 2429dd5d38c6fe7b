// Takes a law one step on, p to pP, without forming P where that is large.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "host/kinds/finite_chain/reference/transitions.hpp"

namespace tallywalk {

/// A `WindowedLaw` holds weights by state, which are 0 outside the states from `begin` up to `end`.
struct WindowedLaw {
  explicit WindowedLaw(std::vector<double> weights) : p(std::move(weights)), end(p.size()) {
    trim(0);
  }

  /// Narrows the window past the weights up to `negligible`, and sets those to 0.
  void trim(double negligible) {
    for (; begin < end && p[begin] <= negligible; ++begin) {
      p[begin] = 0;
    }
    for (; begin < end && p[end - 1] <= negligible; --end) {
      p[end - 1] = 0;
    }
  }
  auto states() const { return std::views::iota(begin, end); }

  std::vector<double> p;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

class LawStep {
 public:
  virtual ~LawStep() = default;
  /// Overwrites `to`, and returns the work in rough nanoseconds. Throws a `RunError` if the rows
  /// that it needs would take too much memory.
  virtual double advance(const WindowedLaw& from, WindowedLaw& to) = 0;
};

std::unique_ptr<LawStep> make_law_step(const Transitions& chain);

/// Returns `weights` times P, or nothing if the rows needed would take too much memory.
std::vector<double> step_once(const Transitions& chain, std::span<const double> weights);

}  // namespace tallywalk
