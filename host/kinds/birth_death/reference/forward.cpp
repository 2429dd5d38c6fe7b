#include "host/kinds/birth_death/reference/forward.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/kinds/birth_death/reference/finite_state_projection.hpp"
#include "host/kinds/birth_death/reference/start.hpp"

namespace tallywalk {
namespace {

/// Starting states further apart than this get windows of their own.
constexpr std::int64_t widest_gap = 1024;
/// The mass dropped_tail from the ends of each piece of a law.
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
  for (Piece& piece : joined(start_pieces(start), widest_gap)) {
    projections.emplace_back(process, std::move(piece), exact.times.back(), budget);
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
