#include "host/kinds/birth_death/reference/forward.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/kinds/birth_death/reference/finite_state_projection.hpp"
#include "host/kinds/birth_death/reference/start.hpp"

namespace tallywalk {
namespace {

/// Starting states further apart than this get windows of their own.
constexpr std::int64_t widest_gap = 1024;
/// A window of this many states stays in the second-level cache.
constexpr std::int64_t cached_window = 4096;
/// The mass that is dropped from the ends of each piece of a law.
constexpr double dropped_tail = 1e-14;

/// Drops the tails that are smaller than the error, and returns their mass.
double trim(Pieces& pieces) {
  const double allowance = dropped_tail / static_cast<double>(pieces.size());
  double mass = 0;
  for (Piece& piece : pieces) {
    mass += piece.trim(allowance);
  }
  const auto erased = std::erase_if(
      pieces, [&](const Piece& piece) { return piece.p.size() == 1 && piece.p[0] <= allowance; });
  return mass + allowance * static_cast<double>(erased);
}

/// Groups the pieces of the start into windows that are solved apart. Near pieces share a window,
/// until it is wider than the cache and than the law's spread by `horizon`. Each window then takes
/// the steps that its own rates need, and little of the work is done twice.
std::vector<Piece> start_windows(const Process& process, Pieces pieces, double horizon) {
  const auto spread = [&](std::int64_t state) {
    const Rates rates = process.rates(state, horizon / 2);
    return std::sqrt((rates.birth + rates.death) * horizon);
  };
  std::vector<Piece> windows;
  for (auto first = pieces.begin(); first != pieces.end();) {
    const auto belongs = [&](const Piece& before, const Piece& piece) {
      const std::int64_t width = piece.first - first->first;
      return piece.first - before.last() - 1 <= widest_gap &&
             (width < cached_window || static_cast<double>(width) < 64 * spread(piece.first));
    };
    const auto last = std::adjacent_find(first, pieces.end(), std::not_fn(belongs));
    const auto end = last == pieces.end() ? last : last + 1;
    windows.push_back(joined({first, end}, widest_gap).front());
    first = end;
  }
  return windows;
}

}  // namespace

Budget forward_budget() {
  constexpr double operations = 1e10;
  return {
      operations,
      RunError(fmt::format("the forward equation would take more than {:g} operations", operations),
               "times", "end sooner, observe less often, or study a smaller population")};
}

void solve_forward(const Process& process, const Start& start, BirthDeathExact& exact) {
  exact.method = "forward-equation";
  if (exact.times.empty()) {
    return;
  }
  Budget budget = forward_budget();
  std::vector<FiniteStateProjection> projections;
  for (Piece& window : start_windows(process, start_pieces(start), exact.times.back())) {
    projections.push_back(
        projections.empty()
            ? FiniteStateProjection(process, std::move(window), exact.times.back(), budget)
            : FiniteStateProjection(projections.front(), std::move(window)));
  }
  for (const double time : exact.times) {
    std::vector<Piece> parts;
    double error = 0;
    for (FiniteStateProjection& projection : projections) {
      error += projection.law_at(time, parts);
    }
    for (const Piece& part : parts) {
      budget.spend(20 * static_cast<double>(part.p.size()));
    }
    Pieces pieces = joined(std::move(parts));
    append_moments(exact, pieces);
    if (exact.first_passage) {
      for (PassageEnd& end : exact.first_passage->ends) {
        end.cdf.push_back(std::min(1.0, mass_at(pieces, end.state)));
      }
    }
    exact.error_bound = std::max(exact.error_bound, error + trim(pieces) + dropped_tail);
    append_law(exact, pieces);
  }
}

}  // namespace tallywalk
