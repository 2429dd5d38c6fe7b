#include "host/kinds/fit/reference/prediction.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "host/kinds/birth_death/reference/finite_state_projection.hpp"
#include "host/kinds/birth_death/reference/linear_law.hpp"
#include "host/kinds/fit/reference/varying_rates.hpp"

namespace tallywalk {
namespace {

/// The costs of a draw and of one operation of the forward equation, in those of a likelihood.
constexpr double draw_cost = 3000;
constexpr double projection_cost = 10;

/// Returns the moments of a law, and one draw from each of so many slices of equal mass.
Prediction summary_of(const Pieces& law, std::size_t draws, RandomStream& stream) {
  BirthDeathExact moments;
  append_moments(moments, law);
  Prediction found{moments.mean[0], moments.variance[0], moments.extinct[0]};
  const double offset = stream.uniform();
  double below = 0;
  for (const Piece& piece : law) {
    for (std::int64_t n = piece.first; n <= piece.last(); ++n) {
      below += piece.p[n - piece.first] * static_cast<double>(draws);
      while (found.draws.size() < draws &&
             static_cast<double>(found.draws.size()) + offset < below) {
        found.draws.push_back(static_cast<double>(n));
      }
    }
  }
  found.draws.resize(draws, static_cast<double>(law.back().last()));
  return found;
}

/// Each founder's family survives by itself, and what those families and the immigrants add is a
/// negative binomial, which is drawn as a Poisson with a gamma mean.
double draw_linear(const LinearRates& rates, double time, double founders, RandomStream& stream) {
  const double growth = rates.lambda - rates.mu;
  const double period = growth == 0 ? time : std::expm1(growth * time) / growth;
  const double odds = rates.lambda * period;
  const double survival =
      std::isinf(odds) ? growth / rates.lambda : std::exp(growth * time) / (1 + odds);
  const double families = stream.draw(Distribution::binomial, {founders, std::min(survival, 1.0)});
  double mean = rates.a * period;
  if (const double shape = families + rates.a / rates.lambda; odds > 0 && std::isfinite(shape)) {
    mean = shape > 0 ? odds * stream.draw(Distribution::gamma, {shape, 1}) : 0;
  }
  return families + (mean < 1e15 ? stream.draw(Distribution::poisson, {mean}) : mean);
}

/// The mean and the variance are linear in the number of founders.
Prediction predict_linear(const LinearRates& rates, double time, const Piece& law,
                          const Prediction& start, RandomStream& stream) {
  const LinearLaw closed(rates, time);
  const Cumulants moments = closed.cumulants({start.mean});
  const double spread =
      start.variance > 0 ? start.variance * std::exp(2 * (rates.lambda - rates.mu) * time) : 0;
  Prediction found{moments.mean, moments.variance + spread};
  for (std::int64_t n = law.first; n <= law.last(); ++n) {
    found.extinct += law.p[n - law.first] * closed.extinct({static_cast<double>(n)});
  }
  for (const double founders : start.draws) {
    found.draws.push_back(draw_linear(rates, time, founders, stream));
  }
  return found;
}

}  // namespace

std::vector<Prediction> predict(const Process& process, const Piece& law, double start,
                                std::span<const double> times, std::size_t draws,
                                RandomStream& stream, Budget& budget) {
  const Prediction now = summary_of({law}, draws, stream);
  std::vector<Prediction> found;
  for (const double time : times) {
    const std::size_t variates = draws + law.p.size() / 8 + 1;
    budget.spend(draw_cost * static_cast<double>(variates));
    const auto rates = time > start ? equivalent_linear_rates(process, start, time - start, budget)
                                    : LinearRates{};
    if (!rates) {
      break;
    }
    found.push_back(predict_linear(*rates, time - start, law, now, stream));
  }
  if (found.size() == times.size()) {
    return found;
  }
  const Process shifted = process.starting_at(start);
  const double allowed = budget.left() / projection_cost;
  Budget part(allowed, RunError("the law of the population would cost too much"));
  FiniteStateProjection projection(shifted, law, times.back() - start, part);
  for (const double time : times.subspan(found.size())) {
    std::vector<Piece> parts;
    projection.law_at(time - start, parts);
    found.push_back(summary_of(joined(std::move(parts)), draws, stream));
  }
  budget.spend(std::floor(projection_cost * (allowed - part.left())));
  return found;
}

void append_prediction(Population& population, double time, Prediction prediction) {
  population.times.push_back(time);
  population.mean.push_back(prediction.mean);
  population.variance.push_back(prediction.variance);
  population.extinct.push_back(prediction.extinct);
  std::vector<double>& draws = prediction.draws;
  std::ranges::replace_if(
      draws, [](double x) { return std::isnan(x); }, std::numeric_limits<double>::infinity());
  std::ranges::sort(draws);
  for (std::size_t level = 0; level < quantile_levels.size(); ++level) {
    const double rank = quantile_levels[level] * static_cast<double>(draws.size());
    population.quantiles[level].push_back(draws[static_cast<std::size_t>(rank)]);
  }
}

void append_exact_law(Population& population, double time, const Piece& law) {
  BirthDeathExact exact;
  static_cast<Population&>(exact) = std::move(population);
  exact.times.push_back(time);
  append_moments(exact, {law});
  append_law(exact, {law});
  population = std::move(static_cast<Population&>(exact));
}

}  // namespace tallywalk
