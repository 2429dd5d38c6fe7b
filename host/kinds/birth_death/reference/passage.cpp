#include "host/kinds/birth_death/reference/passage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "host/kinds/birth_death/reference/start.hpp"
#include "host/kinds/birth_death/reference/transitions.hpp"

namespace tallywalk {
namespace {

constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

/// The passage from a state to its neighbour on one side.
struct Crossing {
  ExtendedDouble success = 0;
  ExtendedDouble failure = 1;
  /// The mean time of the passage, given that it succeeds.
  ExtendedDouble time = 0;

  /// Returns the crossing out of a state, from the crossing that leads into this state. A step away
  /// is an excursion, which comes back or is lost, so nothing is subtracted.
  Crossing next(double towards, double away) const {
    if (towards == 0) {
      return {};
    }
    const ExtendedDouble lost = away * failure;
    const ExtendedDouble leaving = towards + lost;
    return {towards / leaving, lost / leaving, (1 + away * success * time) / leaving};
  }
};

/// Carries the start through the table in one direction, from the `crossing` that leads into it.
/// The mass that starts in a closed class is counted on the way down.
void sweep(const RateTable& rates, const Pieces& start, bool down, Crossing crossing,
           std::vector<ClosedClass>& classes) {
  ExtendedDouble chance = 0;
  ExtendedDouble time = 0;
  for (std::int64_t k = 0; k < rates.size(); ++k) {
    const std::int64_t state = down ? rates.last() - k : rates.first + k;
    const auto closed = std::ranges::lower_bound(classes, state, {}, &ClosedClass::high);
    const bool trapped = closed != classes.end() && closed->low <= state;
    chance = chance + (down || !trapped ? mass_at(start, state) : 0);
    if (trapped) {
      closed->chance = closed->chance + chance;
      closed->time = closed->time + time;
      crossing = {};
    } else {
      const auto [birth, death] = rates.at(state);
      crossing = down ? crossing.next(death, birth) : crossing.next(birth, death);
    }
    time = (time + chance * crossing.time) * crossing.success;
    chance = chance * crossing.success;
  }
}

/// Returns the mean time to extinction where deaths are at least as fast as births. A family is
/// alive with a chance u that falls as u' = -u (death - birth + birth u), so this integrates the
/// chance that any is alive over u. In log(u/(1 - u)), the trapezoid rule is exact to rounding.
double mean_extinction_time(double birth, double death, Founders founders) {
  if (birth == death || founders.count == 0) {
    return founders.count == 0 ? 0 : std::numeric_limits<double>::infinity();
  }
  constexpr double spacing = 0.25;
  constexpr double depth = 40;
  const double lowest = std::log((death - birth) / death / (1 + founders.count)) - depth;
  double sum = 0;
  for (int k = 0; depth - k * spacing > lowest; ++k) {
    const double odds = std::exp(depth - k * spacing);
    const double u = odds / (1 + odds);
    const double alive = -std::expm1(-founders.count * (founders.poisson ? u : std::log1p(odds)));
    sum += alive / (1 + odds) / (death - birth + birth * u);
  }
  return spacing * sum;
}

/// Returns the chance and the time of a linear process's extinction. Each family dies out with
/// chance min(1, mu/lambda). Given that, its larger rate is that of death.
ClosedClass linear_extinction(const LinearRates& rates, const Start& start) {
  const auto [birth, death] = std::minmax(rates.lambda, rates.mu);
  const double escape = (death - rates.mu) / death;
  const double log_each = escape < 0.5 ? std::log1p(-escape) : std::log(rates.mu / death);
  ClosedClass zero;
  for (auto [founders, weight] : start_terms(start)) {
    const ExtendedDouble chance =
        weight * ExtendedDouble::exp(founders.count * (founders.poisson ? -escape : log_each));
    founders.count *= founders.poisson ? rates.mu / death : 1;
    zero.chance = zero.chance + chance;
    zero.time = zero.time + chance * mean_extinction_time(birth, death, founders);
  }
  return zero;
}

void record(PassageTime& passage, ExtendedDouble chance, ExtendedDouble time) {
  passage.probability = std::min(1.0, static_cast<double>(chance));
  passage.mean = chance.is_zero() ? undefined : static_cast<double>(time / chance);
  passage.log_mean = chance.is_zero() ? undefined : log(time / chance);
}

}  // namespace

void find_arrivals(const ReachableSet& reach, const Pieces& start,
                   std::vector<ClosedClass>& classes) {
  const Crossing from_above{1 - reach.escape, reach.escape, reach.return_time};
  sweep(reach.rates, start, true, from_above, classes);
  sweep(reach.rates, start, false, {}, classes);
}

void add_first_passage(const Process& process, const Start& start, BirthDeathExact& exact) {
  FirstPassage& passage = *exact.first_passage;
  passage.cdf.resize(exact.times.size());
  std::vector<ClosedClass> classes;
  for (PassageEnd& end : passage.ends) {
    std::ranges::transform(passage.cdf, end.cdf, passage.cdf.begin(),
                           [](double a, double b) { return std::min(a + b, 1.0); });
    classes.push_back({end.state, end.state});
    end.probability = end.mean = end.log_mean = undefined;
  }
  if (const auto linear = closed_form_rates(process); linear && linear->mu > 0) {
    classes.front() = linear_extinction(*linear, start);
  } else {
    const Pieces pieces = start_pieces(start);
    const ReachableSet reach = find_reachable_set(process, pieces);
    if (!reach.obstacle.empty()) {
      passage.probability = passage.mean = passage.log_mean = undefined;
      exact.notes.push_back(fmt::format(
          "The chance of ever stopping and its mean time are not computed: {}.", reach.obstacle));
      return;
    }
    find_arrivals(reach, pieces, classes);
  }
  ClosedClass either;
  for (std::size_t k = 0; k < classes.size(); ++k) {
    record(passage.ends[k], classes[k].chance, classes[k].time);
    either.chance = either.chance + classes[k].chance;
    either.time = either.time + classes[k].time;
  }
  record(passage, either.chance, either.time);
}

}  // namespace tallywalk
