#include "host/kinds/birth_death/io.hpp"
#include "host/kinds/birth_death/output/laws.hpp"

namespace tallywalk {

/// The figures of the population are those of the last time.
void add_figures(PointSummary& summary, const BirthDeathResult& result) {
  constexpr double absent = Figure::absent;
  const auto add = [&](const char* name, std::vector<double> Population::* list, double error) {
    const auto at_end = [&](const Population& population) {
      return Figure::last(population.*list);
    };
    summary.figures.push_back(
        {name, Figure::of(result.empirical, at_end), error, Figure::of(result.exact, at_end)});
  };
  add("mean", &Population::mean, Figure::of(result.empirical, [](const auto& sample) {
        return Figure::last(sample.mean_se);
      }));
  add("variance", &Population::variance, absent);
  add("extinct", &Population::extinct, absent);
  const auto passage = result.exact ? result.exact->first_passage : std::nullopt;
  if (passage || (result.empirical && !result.empirical->ends.empty())) {
    const auto arrived = [](const BirthDeathSample& sample) {
      double share = 0;
      for (const Arrivals& end : sample.ends) {
        share += Figure::last(end.cdf);
      }
      return share;
    };
    summary.figures.insert(
        summary.figures.end(),
        {{"arrived", Figure::of(result.empirical, arrived), absent,
          Figure::of(passage, [](const auto& exact) { return Figure::last(exact.cdf); })},
         {"passage_probability", absent, absent,
          Figure::of(passage, [](const auto& exact) { return exact.probability; })},
         {"passage_mean", absent, absent,
          Figure::of(passage, [](const auto& exact) { return exact.mean; })}});
  }
  if (result.exact) {
    summary.figures.insert(
        summary.figures.end(),
        {{"stationary_mean", absent, absent, mean_of(result.exact->stationary)},
         {"quasi_stationary_mean", absent, absent, mean_of(result.exact->quasi_stationary)}});
    for (int k = 0; const TransitionProbability& transition : result.exact->transitions) {
      summary.figures.push_back(
          {"transition_" + std::to_string(k++), absent, absent, transition.p});
    }
  }
}

}  // namespace tallywalk
