#include "host/kinds/birth_death/reference/closed_form.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/kinds/birth_death/model/process.hpp"
#include "host/kinds/birth_death/reference/linear_law.hpp"
#include "host/kinds/birth_death/reference/start.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// The most states that one time's law may span, and the most that all times' laws may.
constexpr double max_closed_form_states = 1 << 23;
constexpr double max_states_in_all = 1 << 28;
/// The limit on the number of starting states times the number of observations.
constexpr double max_terms = 2e7;
/// The mass that is dropped from each end of a law.
constexpr double dropped_mass = 1e-14;

/// Appends the moments of a mixture, which come from the cumulants of its terms.
void append_mixed_moments(const LinearLaw& law, const std::vector<StartTerm>& terms,
                          BirthDeathExact& exact) {
  double mean = 0;
  double extinct = 0;
  for (const auto& [founders, weight] : terms) {
    mean += weight * law.cumulants(founders).mean;
    extinct += weight * law.extinct(founders);
  }
  double variance = 0;
  double fourth = 0;
  for (const auto& [founders, weight] : terms) {
    const Cumulants own = law.cumulants(founders);
    const double d = own.mean - mean;
    variance += weight * (own.variance + d * d);
    fourth += weight * (own.fourth + 3 * own.variance * own.variance +
                        d * (4 * own.third + d * (6 * own.variance + d * d)));
  }
  exact.mean.push_back(mean);
  exact.variance.push_back(std::isinf(mean) ? mean : variance);
  exact.extinct.push_back(std::min(extinct, 1.0));
  exact.envelope.push_back({std::numeric_limits<double>::infinity(), 0, fourth});
}

/// Returns the law, or nothing if it is too wide. Widens `envelope` to hold it, and spends from
/// `budget`.
Pieces mixed_law(const LinearLaw& law, const std::vector<StartTerm>& terms, Envelope& envelope,
                 double& budget) {
  std::vector<Envelope> ranges;
  double states = 0;
  for (const StartTerm& term : terms) {
    const Envelope& range = ranges.emplace_back(law.range(term.founders));
    envelope.low = std::min(envelope.low, range.low);
    envelope.high = std::max(envelope.high, range.high);
    states += range.high - range.low + 1;
  }
  if (!(states <= std::min(max_closed_form_states, budget)) || envelope.high > max_population) {
    return {};
  }
  budget -= states;
  std::vector<Piece> parts;
  for (std::size_t k = 0; k < terms.size(); ++k) {
    Piece& part = parts.emplace_back(law.law(terms[k].founders, ranges[k]));
    part.trim(dropped_mass);
    part.scale(terms[k].weight);
  }
  return joined(std::move(parts));
}

/// Returns a bound on the law's error. Rounding tilts the ratio of neighbouring probabilities by a
/// few units in the last place, which moves as much mass for every state in a standard deviation. A
/// range spans 19 of those or more.
double law_error(const Pieces& pieces) {
  std::size_t widest = 0;
  for (const Piece& piece : pieces) {
    widest = std::max(widest, piece.p.size());
  }
  return 10 * dropped_mass +
         0.5 * std::numeric_limits<double>::epsilon() * static_cast<double>(widest);
}

}  // namespace

void solve_closed_form(const LinearRates& rates, const Start& start, BirthDeathExact& exact) {
  exact.method = "closed-form";
  const std::vector<StartTerm> terms = start_terms(start);
  if (static_cast<double>(terms.size() * exact.times.size()) > max_terms) {
    throw RunError(fmt::format("the exact reference for {} starting states at {} times would cost "
                               "too much: their product may be {:g} at most",
                               terms.size(), exact.times.size(), max_terms),
                   "times", "observe less often");
  }
  double budget = max_states_in_all;
  std::vector<double> out_of_reach;
  for (const double time : exact.times) {
    const LinearLaw law(rates, time);
    append_mixed_moments(law, terms, exact);
    const Pieces pieces = mixed_law(law, terms, exact.envelope.back(), budget);
    append_law(exact, pieces);
    exact.error_bound = std::max(exact.error_bound, law_error(pieces));
    if (pieces.empty()) {
      out_of_reach.push_back(time);
    }
  }
  if (!out_of_reach.empty()) {
    exact.notes.push_back(fmt::format(
        "The exact law spans too many states to compute at {} of the times, from t = {}. There the "
        "verdict uses the moments: the mean, the variance and the share at 0.",
        out_of_reach.size(), out_of_reach.front()));
  }
}

}  // namespace tallywalk
