// Laws state by state, as the references compute them, and what a result keeps of them.
#pragma once

#include <cstdint>
#include <vector>

#include "tallywalk/birth_death.hpp"

namespace tallywalk {

/// The probabilities of consecutive states.
struct Piece {
  std::int64_t first = 0;
  std::vector<double> p = {};

  std::int64_t last() const { return first + std::ssize(p) - 1; }
  double mass() const;
  void scale(double factor);
  /// Drops states from each end while they hold at most `allowance`, and returns the mass dropped.
  /// One state is always kept.
  double trim(double allowance);
};

/// Pieces in increasing order that do not overlap.
using Pieces = std::vector<Piece>;

/// Returns the sum of any `parts`. Parts that are at most `gap` states apart become one.
Pieces joined(std::vector<Piece> parts, std::int64_t gap = 0);

/// Returns the probability of one state.
double mass_at(const Pieces& pieces, std::int64_t state);

/// Returns the law in the narrowest bins that need at most `entries` entries.
Law binned(const Pieces& pieces, std::size_t entries);

/// Appends the law and its quantiles to `exact`, whose times are set. Empty `pieces` mean that the
/// law was too wide to compute.
void append_law(BirthDeathExact& exact, const Pieces& pieces);

/// Appends the moments, the envelope and the share at 0.
void append_moments(BirthDeathExact& exact, const Pieces& pieces);

}  // namespace tallywalk
