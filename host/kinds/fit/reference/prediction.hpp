// The law of a population at later times, for fixed values of the unknowns.
#pragma once

#include <span>
#include <vector>

#include "host/kinds/birth_death/model/process.hpp"
#include "host/kinds/birth_death/reference/pieces.hpp"
#include "host/kinds/fit/model/random_stream.hpp"
#include "host/numerics/budget.hpp"

namespace tallywalk {

/// The exact moments of a law, and some draws from it.
struct Prediction {
  double mean = 0;
  double variance = 0;
  double extinct = 0;
  std::vector<double> draws = {};
};

/// Returns the predictions for increasing `times`, of a population with this `law` at `start`.
/// Throws a `RunError` past the budget, and an `InputError` at rates that are not valid.
std::vector<Prediction> predict(const Process& process, const Piece& law, double start,
                                std::span<const double> times, std::size_t draws,
                                RandomStream& stream, Budget& budget);

/// Appends a time to `population`, with the prediction's moments and the quantiles of its draws.
void append_prediction(Population& population, double time, Prediction prediction);

/// Appends a time to `population`, with the moments and the quantiles of an exact law.
void append_exact_law(Population& population, double time, const Piece& law);

}  // namespace tallywalk
