#include "host/kinds/birth_death/reference/pieces.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

namespace tallywalk {
namespace {

/// Calls `visit(state, p)` in increasing order.
template <class Visit>
void for_each_state(const Pieces& pieces, Visit visit) {
  for (const Piece& piece : pieces) {
    for (std::int64_t k = 0; k < std::ssize(piece.p); ++k) {
      visit(piece.first + k, piece.p[k]);
    }
  }
}

/// Returns how many of the first entries hold at most `allowance`, leaving one. Adds them to
/// `dropped`.
template <class Iterator>
std::ptrdiff_t negligible_run(const Iterator& begin, const Iterator& end, double allowance,
                              double& dropped) {
  double mass = 0;
  auto entry = begin;
  for (; entry + 1 != end && mass + std::abs(*entry) <= allowance; ++entry) {
    mass += std::abs(*entry);
  }
  dropped += mass;
  return entry - begin;
}

}  // namespace

double Piece::mass() const {
  return std::reduce(p.begin(), p.end());
}

void Piece::scale(double factor) {
  for (double& value : p) {
    value *= factor;
  }
}

double Piece::trim(double allowance) {
  double dropped = 0;
  p.resize(p.size() - negligible_run(p.rbegin(), p.rend(), allowance, dropped));
  const std::ptrdiff_t skipped = negligible_run(p.begin(), p.end(), allowance, dropped);
  p.erase(p.begin(), p.begin() + skipped);
  first += skipped;
  return dropped;
}

Pieces joined(std::vector<Piece> parts, std::int64_t gap) {
  std::ranges::stable_sort(parts, {}, &Piece::first);
  Pieces pieces;
  for (Piece& part : parts) {
    if (pieces.empty() || part.first - pieces.back().last() - 1 > gap) {
      pieces.push_back(std::move(part));
      continue;
    }
    Piece& piece = pieces.back();
    piece.p.resize(std::max(piece.last(), part.last()) - piece.first + 1);
    const auto place = piece.p.begin() + (part.first - piece.first);
    std::transform(part.p.begin(), part.p.end(), place, place, std::plus());
  }
  return pieces;
}

double mass_at(const Pieces& pieces, std::int64_t state) {
  const auto piece = std::ranges::lower_bound(pieces, state, {}, &Piece::last);
  return piece != pieces.end() && piece->first <= state ? piece->p[state - piece->first] : 0;
}

Law binned(const Pieces& pieces, std::size_t entries) {
  const std::int64_t low = pieces.front().first;
  const std::int64_t high = pieces.back().last();
  const std::int64_t width = law_width(low, high, entries);
  Law law{low / width * width, width, std::vector<double>(high / width - low / width + 1)};
  const int shift = std::countr_zero(static_cast<std::uint64_t>(width));
  for_each_state(
      pieces, [&](std::int64_t state, double p) { law.values[(state - law.first) >> shift] += p; });
  return law;
}

void append_law(BirthDeathExact& exact, const Pieces& pieces) {
  // A level that the law meets exactly, as 1/2 often is, must not be missed by rounding.
  constexpr double tie = 1e-11;
  std::size_t level = 0;
  double below = 0;
  for_each_state(pieces, [&](std::int64_t state, double p) {
    below += p;
    while (level < quantile_levels.size() && below >= quantile_levels[level] - tie) {
      exact.quantiles[level++].push_back(static_cast<double>(state));
    }
  });
  for (; level < quantile_levels.size(); ++level) {
    exact.quantiles[level].push_back(std::numeric_limits<double>::quiet_NaN());
  }
  const std::size_t entries = max_law_entries(exact.times.size());
  exact.distribution.push_back(pieces.empty() ? Law{} : binned(pieces, entries));
}

void append_moments(BirthDeathExact& exact, const Pieces& pieces) {
  // The moments are measured from the lowest state, so that a narrow law far from 0 keeps its
  // digits.
  const std::int64_t low = pieces.front().first;
  double total = 0;
  double offset = 0;
  for_each_state(pieces, [&](std::int64_t state, double p) {
    total += p;
    offset += p * static_cast<double>(state - low);
  });
  offset /= total;
  double second = 0;
  double fourth = 0;
  for_each_state(pieces, [&](std::int64_t state, double p) {
    const double deviation = static_cast<double>(state - low) - offset;
    const double square = deviation * deviation;
    second += p * square;
    fourth += p * square * square;
  });
  exact.mean.push_back(static_cast<double>(low) + offset);
  exact.variance.push_back(second / total);
  exact.extinct.push_back(std::min(1.0, mass_at(pieces, 0)));
  exact.envelope.push_back(
      {static_cast<double>(low), static_cast<double>(pieces.back().last()), fourth / total});
}

}  // namespace tallywalk
