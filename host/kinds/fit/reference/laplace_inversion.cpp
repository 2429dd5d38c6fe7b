// With Q the generator, p_ij(t) is a contour integral of e^z G_ij(z), where G = (z - t Q)^-1. The
// trapezoid rule on a parabola (Weideman and Trefethen 2007) replaces e^x by a rational function
// that is within 1e-14 of it for all x <= 0. Scaling by the square roots of the reversible measure
// pi makes Q symmetric, so the error of p_ij is at most that times sqrt(pi_j / pi_i).
#include "host/kinds/fit/reference/laplace_inversion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <optional>

#include "host/kinds/birth_death/reference/uniformised.hpp"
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
/// The limit on a state's total rate times the time.
constexpr double fastest_rate = 1e18;

/// One complex number for each node.
struct alignas(64) AtNodes {
  std::array<double, nodes> real;
  std::array<double, nodes> imaginary;
};

struct Contour {
  AtNodes z;
  AtNodes weight;
};

/// The real part of the sum over the nodes, with the sizes of all its terms and of the last.
struct NodeSum {
  double value = 0;
  double size = 0;
  double last = 0;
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

HWY_INLINE AtNodes reciprocal(const AtNodes& a) {
  AtNodes result;
  for (std::size_t k = 0; k < nodes; k += lanes) {
    const auto real = hn::Load(tag, &a.real[k]);
    const auto imaginary = hn::Load(tag, &a.imaginary[k]);
    const auto scale = hn::Set(tag, 1) / (real * real + imaginary * imaginary);
    hn::Store(real * scale, tag, &result.real[k]);
    hn::Store(hn::Neg(imaginary) * scale, tag, &result.imaginary[k]);
  }
  return result;
}

/// A continued fraction, run along the states in one direction. With the rates scaled by the time,
/// u_m = z + d_m u_(m-1) / (u_(m-1) + b_(m-1)) runs upwards, and its mirror image downwards.
/// Neither subtracts. The process is killed where it leaves the table.
class Fraction {
 public:
  Fraction(const Contour& contour, const RateTable& rates, int direction, double time)
      : z_(contour.z),
        onwards_(direction > 0 ? rates.birth.data() : rates.death.data()),
        back_(direction > 0 ? rates.death.data() : rates.birth.data()),
        first_(rates.first),
        direction_(direction),
        time_(time),
        place_(direction > 0 ? 0 : rates.size() - 1),
        u_(contour.z) {
    for (double& real : u_.real) {
      real += time * back_[place_];
    }
  }

  const AtNodes& value() const { return u_; }

  /// Goes on to `state`, and gives `passed(m, count, factor)` the product of 1 / (u + onward rate)
  /// over each few states from m on.
  template <class Passed>
  HWY_INLINE void run_to(std::int64_t state, Passed passed) {
    for (std::int64_t left = 0; (left = (state - first_ - place_) * direction_) > 0;) {
      const std::int64_t start = first_ + place_;
      const auto count = static_cast<int>(std::min<std::int64_t>(left, most_steps));
      passed(start, count, take_steps(count));
    }
  }

 private:
  /// So many steps cannot overflow at rates under `fastest_rate`.
  static constexpr int most_steps = 8;

  /// Carries u as a numerator and a denominator, which needs only one division for all the steps.
  HWY_INLINE AtNodes take_steps(int count) {
    AtNodes top = u_;
    AtNodes bottom = {};
    bottom.real.fill(1);
    for (; count > 0; --count) {
      const auto onwards = hn::Set(tag, time_ * onwards_[place_]);
      const auto back = hn::Set(tag, time_ * back_[place_ += direction_]);
      HWY_UNROLL(4)
      for (std::size_t k = 0; k < nodes; k += lanes) {
        const auto top_real = hn::Load(tag, &top.real[k]);
        const auto top_imaginary = hn::Load(tag, &top.imaginary[k]);
        const auto real = hn::MulAdd(onwards, hn::Load(tag, &bottom.real[k]), top_real);
        const auto imaginary =
            hn::MulAdd(onwards, hn::Load(tag, &bottom.imaginary[k]), top_imaginary);
        const auto z_real = hn::Load(tag, &z_.real[k]);
        const auto z_imaginary = hn::Load(tag, &z_.imaginary[k]);
        hn::Store(real, tag, &bottom.real[k]);
        hn::Store(imaginary, tag, &bottom.imaginary[k]);
        hn::Store(hn::NegMulAdd(z_imaginary, imaginary, hn::MulAdd(z_real, real, back * top_real)),
                  tag, &top.real[k]);
        hn::Store(
            hn::MulAdd(z_imaginary, real, hn::MulAdd(z_real, imaginary, back * top_imaginary)), tag,
            &top.imaginary[k]);
      }
    }
    const AtNodes factor = reciprocal(bottom);
    multiply(top, factor, 1, u_);
    return factor;
  }

  const AtNodes& z_;
  const double* onwards_;
  const double* back_;
  std::int64_t first_;
  int direction_;
  double time_;
  std::int64_t place_;
  AtNodes u_;
};

/// Multiplies each transition's term by the transform of its passage, and returns u at its upper
/// end. By reversibility, a fall has the transform of the rise with death rates for birth rates.
std::vector<AtNodes> add_passages(const Contour& contour, const RateTable& rates,
                                  std::span<const Transition> transitions,
                                  std::vector<AtNodes>& terms) {
  const double time = transitions.front().time;
  std::vector<std::pair<std::int64_t, std::size_t>> ends;
  for (std::size_t k = 0; k < transitions.size(); ++k) {
    ends.insert(ends.end(), {{transitions[k].from, k}, {transitions[k].to, k}});
  }
  std::ranges::sort(ends);
  std::vector<AtNodes> at_upper(transitions.size());
  std::vector<std::size_t> open;
  Fraction upwards(contour, rates, 1, time);
  for (const auto& [state, index] : ends) {
    upwards.run_to(state, [&](std::int64_t m, int count, const AtNodes& factor) HWY_ATTR {
      double rise = 1;
      double fall = 1;
      for (int k = 0; k < count; ++k) {
        rise *= time * rates.birth[m + k - rates.first];
        fall *= time * rates.death[m + k + 1 - rates.first];
      }
      for (const std::size_t k : open) {
        multiply(terms[k], factor, transitions[k].to > transitions[k].from ? rise : fall, terms[k]);
      }
    });
    if (std::erase(open, index) == 0) {
      open.push_back(index);
    } else {
      at_upper[index] = upwards.value();
    }
  }
  return at_upper;
}

// With u and v from the two directions, 1 / G_mm = u_m + v_m - z.
std::vector<NodeSum> integrate(const Contour& contour, const RateTable& rates,
                               std::span<const Transition> transitions) {
  std::vector<AtNodes> terms(transitions.size(), contour.weight);
  std::vector<AtNodes> diagonals = add_passages(contour, rates, transitions, terms);
  const auto upper = [&](std::size_t k) {
    return std::max(transitions[k].from, transitions[k].to);
  };
  std::vector<std::size_t> order(transitions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), upper);
  std::vector<NodeSum> sums(transitions.size());
  Fraction downwards(contour, rates, -1, transitions.front().time);
  for (const std::size_t index : order) {
    downwards.run_to(upper(index), [](std::int64_t, int, const AtNodes&) {});
    AtNodes& diagonal = diagonals[index];
    for (std::size_t k = 0; k < nodes; ++k) {
      diagonal.real[k] += downwards.value().real[k] - contour.z.real[k];
      diagonal.imaginary[k] += downwards.value().imaginary[k] - contour.z.imaginary[k];
    }
    AtNodes& term = terms[index];
    multiply(term, reciprocal(diagonal), 1, term);
    NodeSum& sum = sums[index];
    for (std::size_t k = 0; k < nodes; ++k) {
      sum.value += term.real[k];
      sum.last = std::abs(term.real[k]) + std::abs(term.imaginary[k]);
      sum.size += sum.last;
    }
  }
  return sums;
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

void set_node(Contour& contour, std::size_t k, std::complex<double> z,
              std::complex<double> weight) {
  contour.z.real[k] = z.real();
  contour.z.imaginary[k] = z.imag();
  contour.weight.real[k] = weight.real();
  contour.weight.imaginary[k] = weight.imag();
}

Contour parabola() {
  using namespace std::complex_literals;
  constexpr double count = 2 * nodes;
  Contour contour;
  for (std::size_t k = 0; k < nodes; ++k) {
    const double theta = (static_cast<double>(k) + 0.5) * std::numbers::pi / nodes;
    const std::complex z = count * (0.1309 - 0.1194 * theta * theta + 0.25i * theta);
    const std::complex weight = std::exp(z) * (0.5 + 4i * 0.1194 * theta);
    set_node(contour, k, z, weight);
  }
  return contour;
}

/// The trapezoid rule on the line Re z = `line_abscissa` adds to p(t) the values p(t + k T), for T
/// `line_period` times t, with the weights e^(-k `line_abscissa` `line_period`).
constexpr double line_abscissa = 22;
constexpr double line_period = 1.5;

/// Returns the nodes of that rule from the one with the index `first` on.
Contour line_segment(std::size_t first) {
  Contour contour;
  for (std::size_t k = 0; k < nodes; ++k) {
    const double index = static_cast<double>(first + k) + 0.5;
    const std::complex z(line_abscissa, 2 * std::numbers::pi / line_period * index);
    set_node(contour, k, z, 2 / line_period * std::exp(z));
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

/// Returns pi_to / pi_from, or 0 if the transition cannot happen in both directions. If only its
/// last step has no way back, the error is that of a divided difference, and scales with that
/// step's rate.
double measure_ratio(const RateTable& rates, const Transition& transition) {
  const bool rises = transition.to > transition.from;
  ExtendedDouble forth = 1;
  ExtendedDouble back = 1;
  for (std::int64_t m = transition.from; m != transition.to; m += rises ? 1 : -1) {
    const std::int64_t next = m + (rises ? 1 : -1);
    const double rate = rises ? rates.at(m).birth : rates.at(m).death;
    const double reverse = rises ? rates.at(next).death : rates.at(next).birth;
    const bool ends_one_way = next == transition.to && reverse == 0;
    forth = forth * (ends_one_way ? std::pow(4 * rate * transition.time, 2) : rate);
    back = back * (ends_one_way ? 1 : reverse);
  }
  return forth.is_zero() || back.is_zero() ? 0 : static_cast<double>(forth / back);
}

/// Returns the rates from `low` to `high` with the margins that `window_end` asks for, or nothing
/// if those reach a state whose rates are not valid, or are too fast.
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
      RateTable table = rates.slice(*first, *last);
      return clock_rate(table) * time < fastest_rate ? std::optional(std::move(table))
                                                     : std::nullopt;
    }
  }
}

}  // namespace
}  // namespace laplace

std::vector<BoundedProbability> invert_laplace(RateCache& rates,
                                               std::span<const Transition> transitions,
                                               Budget& budget) {
  using namespace laplace;
  static const Contour contour = parabola();
  std::int64_t low = max_population;
  std::int64_t high = 0;
  for (const Transition& transition : transitions) {
    low = std::min({low, transition.from, transition.to});
    high = std::max({high, transition.from, transition.to});
    budget.spend(30 * static_cast<double>(std::abs(transition.to - transition.from)));
  }
  std::vector<BoundedProbability> found(transitions.size());
  const auto table = window(rates, low, high, transitions.front().time, budget);
  if (!table) {
    return found;
  }
  const std::vector<NodeSum> p = HWY_DYNAMIC_DISPATCH(integrate)(contour, *table, transitions);
  for (std::size_t k = 0; k < p.size(); ++k) {
    const double ratio = measure_ratio(*table, transitions[k]);
    const double error = symmetric_error * std::sqrt(ratio) + 2 * allowed_leak;
    if (ratio > 0 && error < 1 && std::abs(p[k].value) < 2) {
      found[k] = {std::clamp(p[k].value, 0.0, 1.0), error};
    }
  }
  return found;
}

BoundedProbability invert_on_line(RateCache& rates, const Transition& transition, Budget& budget) {
  using namespace laplace;
  const auto [low, high] = std::minmax(transition.from, transition.to);
  const auto table = window(rates, low, high, transition.time, budget);
  const auto distance = static_cast<double>(high - low);
  const double aliasing = 1.1 * std::exp(-line_abscissa * line_period) + 2 * allowed_leak;
  NodeSum total;
  for (std::size_t first = 0; table && static_cast<double>(first) < 100 + 2 * std::sqrt(distance);
       first += nodes) {
    budget.spend(inversion_cost_per_state / 4 * static_cast<double>(table->size()));
    const NodeSum part =
        HWY_DYNAMIC_DISPATCH(integrate)(line_segment(first), *table, std::span(&transition, 1))[0];
    total = {total.value + part.value, total.size + part.size, part.last};
    // The sizes of the terms fall monotonically, and once they halve within a segment, the rest add
    // up to less than a few segments of the last one.
    const double truncation = 4 * nodes * part.last;
    const double rounding = 1e-15 * total.size * std::sqrt(distance + 100);
    if (truncation < std::max(rounding, 1e-10 * total.value) &&
        2 * nodes * part.last <= part.size) {
      return {std::clamp(total.value, 0.0, 1.0), std::min(aliasing + truncation + rounding, 1.0)};
    }
  }
  return {};
}

}  // namespace tallywalk
#endif
