#include "host/kinds/birth_death/reference/start.hpp"

#include <numeric>

namespace tallywalk {

std::vector<StartTerm> start_terms(const Start& start) {
  if (const auto* state = std::get_if<std::int64_t>(&start)) {
    return {{{static_cast<double>(*state)}}};
  }
  if (const auto* poisson = std::get_if<PoissonStart>(&start)) {
    return {{{poisson->mean, true}}};
  }
  const auto& [states, weights] = std::get<WeightedStart>(start);
  const double total = std::reduce(weights.begin(), weights.end());
  std::vector<StartTerm> terms;
  for (std::size_t k = 0; k < states.size(); ++k) {
    if (weights[k] / total > 0) {
      terms.push_back({{static_cast<double>(states[k])}, weights[k] / total});
    }
  }
  return terms;
}

Pieces start_pieces(const Start& start) {
  const LinearLaw unchanged({}, 0);
  std::vector<Piece> parts;
  for (const auto& [founders, weight] : start_terms(start)) {
    Piece& part = parts.emplace_back(unchanged.law(founders, unchanged.range(founders)));
    part.trim(1e-19);
    part.scale(weight);
  }
  return joined(std::move(parts));
}

}  // namespace tallywalk
