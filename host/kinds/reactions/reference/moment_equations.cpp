#include "host/kinds/reactions/reference/moment_equations.hpp"

#include <algorithm>
#include <cmath>

#include "host/kinds/reactions/model/timeline.hpp"
#include "host/numerics/dense_matrix.hpp"

namespace tallywalk {

MomentEquations::MomentEquations(std::vector<AffineReaction> reactions, std::size_t species)
    : reactions_(std::move(reactions)),
      species_(species),
      cost_(6.0 * static_cast<double>(species * species)) {
  for (const AffineReaction& reaction : reactions_) {
    const std::size_t jumps = reaction.mean_jump.size();
    const std::size_t slopes = reaction.slopes.size();
    cost_ += static_cast<double>(20 + 4 * jumps * jumps + jumps * slopes * (species + 20) +
                                 (reaction.smooth_rate != nullptr ? 400 * (slopes + 1) : 0));
  }
}

/// Higher derivatives obey the same equations without the intercepts, if the rates are constant.
void MomentEquations::derivative(const Moments& moments, bool with_intercepts,
                                 Moments& slope) const {
  slope.assign(moments.size(), 0);
  const auto at = [&](std::size_t row, std::size_t column) {
    return (row + 1) * species_ + column;
  };
  for (const AffineReaction& reaction : reactions_) {
    for (const auto& [row, jump] : reaction.mean_jump) {
      for (const auto& [column, factor] : reaction.slopes) {
        add_multiple(&slope[at(row, 0)], &moments[at(column, 0)], jump * factor, species_);
      }
    }
  }
  for (std::size_t row = 0; row < species_; ++row) {
    for (std::size_t column = 0; column <= row; ++column) {
      slope[at(row, column)] = slope[at(column, row)] += slope[at(row, column)];
    }
  }
  for (const AffineReaction& reaction : reactions_) {
    double rate = with_intercepts ? reaction.intercept : 0;
    for (const auto& [species, factor] : reaction.slopes) {
      rate += factor * moments[species];
    }
    for (const auto& [row, jump] : reaction.mean_jump) {
      slope[row] += rate * jump;
      for (const auto& [column, other] : reaction.mean_jump) {
        slope[at(row, column)] += rate * jump * other;
      }
    }
    for (const auto& [species, variance] : reaction.jump_variance) {
      slope[at(species, species)] += rate * variance;
    }
  }
}

/// In a step, |A| times its length is at most 1, so 24 terms leave under 2^25/25! of the solution.
double MomentEquations::sum_taylor_series(Moments& moments, double duration, Budget& budget) const {
  constexpr int terms = 24;
  std::vector<double> column_sums(species_);
  for (const AffineReaction& reaction : reactions_) {
    for (const auto& [row, jump] : reaction.mean_jump) {
      for (const auto& [column, factor] : reaction.slopes) {
        column_sums[column] += std::abs(jump * factor);
      }
    }
  }
  const double steps = std::max(1.0, std::ceil(std::ranges::max(column_sums) * duration));
  budget.require(steps * terms * cost_);
  Moments term;
  Moments slope;
  for (std::int64_t step = 0; step < static_cast<std::int64_t>(steps); ++step) {
    budget.spend(terms * cost_);
    term = moments;
    for (int order = 1; order <= terms; ++order) {
      derivative(term, order == 1, slope);
      const double factor = duration / steps / order;
      for (std::size_t k = 0; k < term.size(); ++k) {
        term[k] = std::abs(slope[k] * factor) < 1e-280 ? 0 : slope[k] * factor;
        moments[k] += term[k];
      }
    }
  }
  return 1e-14 * steps;
}

void MomentEquations::set_time(double time) {
  // A large population keeps the digits of a slope that is small beside the intercept.
  constexpr double probe = 0x1p60;
  std::vector<double> slots(species_ + 1);
  slots.back() = time;
  for (AffineReaction& reaction : reactions_) {
    if (reaction.smooth_rate == nullptr) {
      continue;
    }
    reaction.intercept = (*reaction.smooth_rate)(slots);
    bool valid = reaction.needs_reactant ? reaction.intercept == 0 : reaction.intercept >= 0;
    for (auto& [species, factor] : reaction.slopes) {
      slots[species] = probe;
      factor = ((*reaction.smooth_rate)(slots)-reaction.intercept) / probe;
      slots[species] = 0;
      valid &= factor >= 0;
    }
    if (!valid) {
      throw RunError("a rate that changes with time does not stay affine and positive",
                     "reactions");
    }
  }
}

/// The classical method of order four. A rate may jump at `to`, so it is read just before that.
MomentEquations::Moments MomentEquations::runge_kutta_step(const Moments& moments, double from,
                                                           double to) {
  const double length = to - from;
  Moments result = moments;
  Moments slope(moments.size());
  for (const auto& [part, weight] : {std::pair{0.0, 1}, {0.5, 2}, {0.5, 2}, {1.0, 1}}) {
    Moments point = moments;
    add_multiple(point.data(), slope.data(), part * length, point.size());
    set_time(std::max(from, std::min(from + part * length, just_before(to))));
    derivative(point, true, slope);
    add_multiple(result.data(), slope.data(), weight * length / 6, result.size());
  }
  return result;
}

/// Compares each step with two of half its length, and keeps the extrapolation of the two results.
double MomentEquations::integrate(Moments& moments, double from, double to, Budget& budget) {
  constexpr double tolerance = 1e-10;
  double total_error = 0;
  for (double length = (to - from) / 2; from < to;) {
    budget.spend(12 * (cost_ + 200));
    const double end = std::min(to, std::max(from + length, std::nextafter(from, to)));
    const double middle = from + (end - from) / 2;
    const Moments coarse = runge_kutta_step(moments, from, end);
    Moments fine = runge_kutta_step(runge_kutta_step(moments, from, middle), middle, end);
    double error = 0;
    for (std::size_t k = 0; k < fine.size(); ++k) {
      const double correction = (fine[k] - coarse[k]) / 15;
      error = std::max(error, std::abs(correction) / (1 + std::abs(fine[k])));
      fine[k] += correction;
    }
    length = (end - from) * std::clamp(0.9 * std::pow(tolerance / error, 0.2), 0.2, 4.0);
    if (error <= tolerance) {
      moments = std::move(fine);
      from = end;
      total_error += error + 1e-15;
    }
  }
  return total_error;
}

double MomentEquations::advance(Moments& moments, double from, double to, Budget& budget) {
  const bool is_smooth = std::ranges::any_of(
      reactions_, [](const AffineReaction& reaction) { return reaction.smooth_rate != nullptr; });
  return is_smooth ? integrate(moments, from, to, budget)
                   : sum_taylor_series(moments, to - from, budget);
}

}  // namespace tallywalk
