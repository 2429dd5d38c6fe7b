#include "host/kinds/figures.hpp"

namespace tallywalk {
namespace {

constexpr double absent = Figure::absent;

double at(const std::vector<double>& values, std::size_t k) {
  return k < values.size() ? values[k] : absent;
}

double last(const std::vector<double>& values) {
  return at(values, values.size() - 1);
}

/// `read(*source)`, if there is a source.
template <class Source, class Read>
double of(const std::optional<Source>& source, Read read) {
  return source ? static_cast<double>(read(*source)) : absent;
}

void fill(PointSummary& summary, const BirthDeathResult& result) {
  const auto add = [&](const char* name, std::vector<double> Population::* list, double error) {
    const auto at_end = [&](const Population& population) { return last(population.*list); };
    summary.figures.push_back(
        {name, of(result.empirical, at_end), error, of(result.exact, at_end)});
  };
  add("mean", &Population::mean,
      of(result.empirical, [](const auto& sample) { return last(sample.mean_se); }));
  add("variance", &Population::variance, absent);
  add("extinct", &Population::extinct, absent);
  const auto passage = result.exact ? result.exact->first_passage : std::nullopt;
  if (passage || (result.empirical && !result.empirical->ends.empty())) {
    const auto arrived = [](const BirthDeathSample& sample) {
      double share = 0;
      for (const Arrivals& end : sample.ends) {
        share += last(end.cdf);
      }
      return share;
    };
    summary.figures.insert(summary.figures.end(),
                           {{"arrived", of(result.empirical, arrived), absent,
                             of(passage, [](const auto& exact) { return last(exact.cdf); })},
                            {"passage_probability", absent, absent,
                             of(passage, [](const auto& exact) { return exact.probability; })},
                            {"passage_mean", absent, absent,
                             of(passage, [](const auto& exact) { return exact.mean; })}});
  }
  if (result.exact) {
    for (int k = 0; const TransitionProbability& transition : result.exact->transitions) {
      summary.figures.push_back(
          {"transition_" + std::to_string(k++), absent, absent, transition.p});
    }
  }
}

void fill(PointSummary& summary, const FiniteChainResult& result) {
  constexpr std::size_t most_states = 16;
  const auto& sample = result.empirical;
  const FiniteChainExact& exact = result.exact;
  const auto sampled = [&](std::optional<double> FiniteChainSample::* field) {
    return of(sample, [&](const auto& found) { return (found.*field).value_or(absent); });
  };
  std::vector<Figure>& figures = summary.figures;
  if (result.states.numeric()) {
    figures.push_back({"mean", sampled(&FiniteChainSample::mean),
                       sampled(&FiniteChainSample::mean_se), exact.mean.value_or(absent)});
  }
  for (std::size_t k = 0; k < result.states.size() && result.states.size() <= most_states; ++k) {
    const auto share = [&](const FiniteChainSample& found) {
      return static_cast<double>(found.counts[k]) / static_cast<double>(found.chains) /
             static_cast<double>(found.steps);
    };
    figures.push_back({"share_" + result.states.label(k), of(sample, share), absent,
                       at(sample ? exact.occupancy : exact.limit, k)});
  }
  figures.insert(
      figures.end(),
      {{"acceptance_rate", sampled(&FiniteChainSample::acceptance_rate), absent,
        exact.acceptance_rate.value_or(absent)},
       {"spectral_gap", absent, absent, exact.spectral_gap.value_or(absent)},
       {"mixing_time", absent, absent, of(exact.mixing_time, std::identity())},
       {"autocorrelation_time", absent, absent, exact.autocorrelation_time.value_or(absent)}});
  if (result.convergence) {
    summary.convergence = result.convergence->status;
  }
}

void fill(PointSummary& summary, const SamplerResult& result) {
  const auto& sample = result.empirical;
  for (std::size_t k = 0; k < result.variables.size(); ++k) {
    const auto mean = [&](const JointMoments& moments) { return at(moments.mean, k); };
    const auto variance = [&](const JointMoments& moments) {
      return k < moments.covariance.size() ? moments.covariance[k][k] : absent;
    };
    const double error = sample ? at(sample->mean_se, k) : absent;
    const std::string& name = result.variables[k];
    summary.figures.insert(
        summary.figures.end(),
        {{"mean_" + name, of(sample, mean), error, of(result.exact, mean)},
         {"variance_" + name, of(sample, variance), absent, of(result.exact, variance)}});
  }
  if (sample) {
    summary.figures.push_back({"acceptance_rate", sample->acceptance_rate});
    summary.convergence = sample->convergence.status;
  }
}

void fill(PointSummary& summary, const FitResult& result) {
  fill(summary, static_cast<const SamplerResult&>(result));
  const MaximumLikelihood& peak = result.maximum_likelihood;
  for (std::size_t k = 0; k < result.variables.size(); ++k) {
    summary.figures.push_back(
        {"estimate_" + result.variables[k], absent, absent, peak.estimate[k]});
  }
  summary.figures.push_back({"log_likelihood", absent, absent, peak.log_likelihood});
}

}  // namespace

PointSummary point_summary(const Result& result) {
  PointSummary summary{.verdict = outcome(result).verdict};
  std::visit([&](const auto& kind) { fill(summary, kind); }, result);
  return summary;
}

}  // namespace tallywalk
