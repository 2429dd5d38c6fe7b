// With Q the generator, p_ij(t) is a contour integral of e^z G_ij(z), where G = (z - t Q)^-1. The
// trapezoid rule on a parabola (Weideman and Trefethen 2007) replaces e^x by a rational function
// that is within 1e-14 of it for all x <= 0. Scaling by the square roots of the reversible measure
// pi makes Q symmetric, so the error of p_ij is at most that times sqrt(pi_j / pi_i).
#include "host/kinds/fit/reference/laplace_inversion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <memory>
#include <numbers>
#include <optional>

#include "host/numerics/extended_double.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/kinds/fit/reference/laplace_inversion.cpp"
#include <hwy/foreach_target.h>
// This header must come after foreach_target.h.
#include <hwy/highway.h>

#ifndef TALLYWALK_LAPLACE_CONTOUR
#define TALLYWALK_LAPLACE_CONTOUR
namespace tallywalk::laplace {

/// The number of nodes on the upper half of the contour. The others are their conjugates.
constexpr std::size_t nodes = 16;

/// One complex number for each node.
struct alignas(64) AtNodes {
  std::array<double, nodes> real;
  std::array<double, nodes> imaginary;
};

struct Contour {
  AtNodes z;
  AtNodes weight;
};

}  // namespace tallywalk::laplace
#endif

HWY_BEFORE_NAMESPACE();
namespace tallywalk::laplace::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<double, 8> tag;
constexpr std::size_t lanes = hn::MaxLanes(tag);

/// Sets `result` to factor * a * b.
HWY_INLINE void multiply(const AtNodes& a, const AtNodes& b, double factor, AtNodes& result) {
  for (std::size_t k = 0; k < nodes; k += lanes) {
    const auto a_real = hn::Load(tag, &a.real[k]);
    const auto a_imaginary = hn::Load(tag, &a.imaginary[k]);
    const auto b_real = hn::Load(tag, &b.real[k]) * hn::Set(tag, factor);
    const auto b_imaginary = hn::Load(tag, &b.imaginary[k]) * hn::Set(tag, factor);
    hn::Store(a_real * b_real - a_imaginary * b_imaginary, tag, &result.real[k]);
    hn::Store(a_real * b_imaginary + a_imaginary * b_real, tag, &result.imaginary[k]);
  }
}

/// Returns 1 / (a + shift).
HWY_INLINE AtNodes reciprocal(const AtNodes& a, double shift) {
  AtNodes result;
  for (std::size_t k = 0; k < nodes; k += lanes) {
    const auto real = hn::Load(tag, &a.real[k]) + hn::Set(tag, shift);
    const auto imaginary = hn::Load(tag, &a.imaginary[k]);
    const auto scale = hn::Set(tag, 1) / (real * real + imaginary * imaginary);
    hn::Store(real * scale, tag, &result.real[k]);
    hn::Store(hn::Neg(imaginary) * scale, tag, &result.imaginary[k]);
  }
  return result;
}

HWY_INLINE void add(const AtNodes& a, const AtNodes& b, AtNodes& result) {
  for (std::size_t k = 0; k < nodes; k += lanes) {
    hn::Store(hn::Load(tag, &a.real[k]) + hn::Load(tag, &b.real[k]), tag, &result.real[k]);
    hn::Store(hn::Load(tag, &a.imaginary[k]) + hn::Load(tag, &b.imaginary[k]), tag,
              &result.imaginary[k]);
  }
}

/// What the two continued fractions leave at a state m.
struct Fractions {
  /// The reciprocal of G_mm.
  AtNodes diagonal;
  /// The transform of the passage time from m to m + 1, divided by the birth rate.
  AtNodes passage;
};

// With the rates scaled by the time, u_m = z + d_m u_(m-1) / (u_(m-1) + b_(m-1)) runs upwards and
// its mirror image v_m downwards. Neither subtracts, and 1 / G_mm = u_m + v_m - z. The process is
// killed where it leaves the table.
std::vector<double> integrate(const Contour& contour, const RateTable& rates, std::int64_t low,
                              std::int64_t high, std::span<const Transition> transitions) {
  const double time = transitions.front().time;
  const auto kept = std::make_unique_for_overwrite<Fractions[]>(high - low + 1);
  const AtNodes one = [] {
    AtNodes value{};
    value.real.fill(1);
    return value;
  }();
  AtNodes u;
  multiply(one, one, time * rates.death.front(), u);
  for (std::int64_t m = rates.first; m <= high; ++m) {
    add(u, contour.z, u);
    const AtNodes passage = reciprocal(u, time * rates.at(m).birth);
    if (m >= low) {
      kept[m - low] = {u, passage};
    }
    multiply(u, passage, m < high ? time * rates.at(m + 1).death : 0, u);
  }
  AtNodes v;
  multiply(one, one, time * rates.birth.back(), v);
  for (std::int64_t m = rates.last(); m >= low; --m) {
    if (m <= high) {
      add(kept[m - low].diagonal, v, kept[m - low].diagonal);
    }
    add(v, contour.z, v);
    multiply(v, reciprocal(v, time * rates.at(m).death), m > low ? time * rates.at(m - 1).birth : 0,
             v);
  }
  std::vector<double> p;
  p.reserve(transitions.size());
  for (const Transition& transition : transitions) {
    const auto [lower, upper] = std::minmax(transition.from, transition.to);
    AtNodes term;
    multiply(contour.weight, reciprocal(kept[upper - low].diagonal, 0), 1, term);
    // By reversibility, a fall has the transform of the rise with death rates for birth rates.
    for (std::int64_t m = lower; m < upper; ++m) {
      const double rate = transition.to == upper ? rates.at(m).birth : rates.at(m + 1).death;
      multiply(term, kept[m - low].passage, time * rate, term);
    }
    double sum = 0;
    for (const double part : term.real) {
      sum += part;
    }
    p.push_back(sum);
  }
  return p;
}

}  // namespace tallywalk::laplace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tallywalk {
namespace laplace {
namespace {

HWY_EXPORT(integrate);

/// This bounds the error of the rule and of rounding, in the symmetric scaling.
constexpr double symmetric_error = 1e-13;
/// Paths that leave the window and come back may have this much probability on each side.
constexpr double allowed_leak = 1e-15;

Contour make_contour() {
  using namespace std::complex_literals;
  constexpr double count = 2 * nodes;
  Contour contour;
  for (std::size_t k = 0; k < nodes; ++k) {
    const double theta = (static_cast<double>(k) + 0.5) * std::numbers::pi / nodes;
    const std::complex z = count * (0.1309 - 0.1194 * theta * theta + 0.25i * theta);
    const std::complex weight = std::exp(z) * (0.5 + 4i * 0.1194 * theta);
    contour.z.real[k] = z.real();
    contour.z.imaginary[k] = z.imag();
    contour.weight.real[k] = weight.real();
    contour.weight.imaginary[k] = weight.imag();
  }
  return contour;
}

/// Returns the outermost state that the window needs, going from `start` in `direction`, or nothing
/// if the table ends before it. A round trip from `start` to the state e within the time has a
/// chance of at most e^(z t) F^2 (pi_start / pi_e) (1 + rate / z) for any z > 0, where F is the
/// transform of the passage time to e when `start` reflects.
std::optional<std::int64_t> window_end(const RateTable& rates, std::int64_t start, int direction,
                                       double time) {
  constexpr double exponent = 10;
  const double z = exponent / time;
  const std::vector<double>& outwards = direction > 0 ? rates.birth : rates.death;
  const std::vector<double>& inwards = direction > 0 ? rates.death : rates.birth;
  std::int64_t k = start - rates.first;
  double bound = std::exp(exponent) * (1 + (outwards[k] + inwards[k]) / z);
  for (double u = z; outwards[k] > 0; k += direction) {
    if (k + direction < 0 || k + direction >= rates.size()) {
      return std::nullopt;
    }
    const double passage = 1 / (u + outwards[k]);
    const double back = inwards[k + direction] * passage;
    bound *= outwards[k] * passage * back;
    if (bound < allowed_leak) {
      break;
    }
    u = z + back * u;
  }
  return rates.first + k;
}

/// Returns pi_to / pi_from, or 0 if the transition cannot happen in both directions.
double measure_ratio(const RateTable& rates, const Transition& transition) {
  ExtendedDouble up = 1;
  ExtendedDouble down = 1;
  const auto [lower, upper] = std::minmax(transition.from, transition.to);
  for (std::int64_t m = lower; m < upper; ++m) {
    up = up * rates.at(m).birth;
    down = down * rates.at(m + 1).death;
  }
  if (up.is_zero() || down.is_zero()) {
    return 0;
  }
  return static_cast<double>(transition.to == upper ? up / down : down / up);
}

/// Returns the rates from `low` to `high` with the margins that `window_end` asks for, or nothing
/// if those reach a state whose rates are not valid.
std::optional<RateTable> window(RateCache& cache, std::int64_t low, std::int64_t high, double time,
                                Budget& budget) {
  for (auto margin = static_cast<std::int64_t>(32 + 16 * std::sqrt(high));; margin *= 2) {
    budget.spend(inversion_cost_per_state * static_cast<double>(high - low + margin));
    const RateTable rates = cache.slice(std::max<std::int64_t>(low - margin, 0), high + margin);
    const auto first = window_end(rates, low, -1, time);
    const auto last = window_end(rates, high, 1, time);
    if (first && last) {
      const auto invalid = std::ranges::lower_bound(rates.invalid, *first - 1);
      if (invalid != rates.invalid.end() && *invalid <= *last + 1) {
        return std::nullopt;
      }
      return rates.slice(*first, *last);
    }
  }
}

}  // namespace
}  // namespace laplace

std::vector<BoundedProbability> invert_laplace(RateCache& rates,
                                               std::span<const Transition> transitions,
                                               Budget& budget) {
  using namespace laplace;
  static const Contour contour = make_contour();
  std::int64_t low = max_population;
  std::int64_t high = 0;
  for (const Transition& transition : transitions) {
    low = std::min({low, transition.from, transition.to});
    high = std::max({high, transition.from, transition.to});
    budget.spend(100 * static_cast<double>(std::abs(transition.to - transition.from)));
  }
  std::vector<BoundedProbability> found(transitions.size());
  const auto table = window(rates, low, high, transitions.front().time, budget);
  if (!table) {
    return found;
  }
  const std::vector<double> p =
      HWY_DYNAMIC_DISPATCH(integrate)(contour, *table, low, high, transitions);
  for (std::size_t k = 0; k < p.size(); ++k) {
    const double ratio = measure_ratio(*table, transitions[k]);
    const double error = symmetric_error * std::sqrt(ratio) + 2 * allowed_leak;
    if (ratio > 0 && error < 1 && std::abs(p[k]) < 2) {
      found[k] = {std::clamp(p[k], 0.0, 1.0), error};
    }
  }
  return found;
}

}  // namespace tallywalk
#endif
