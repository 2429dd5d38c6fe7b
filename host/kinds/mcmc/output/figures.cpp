#include "host/kinds/mcmc/io.hpp"

namespace tallywalk {

void add_figures(PointSummary& summary, const SamplerResult& result) {
  constexpr double absent = Figure::absent;
  const auto& sample = result.empirical;
  for (std::size_t k = 0; k < result.variables.size(); ++k) {
    const auto mean = [&](const JointMoments& moments) { return Figure::at(moments.mean, k); };
    const auto variance = [&](const auto& moments) {
      return k < moments.mean.size() ? sd_of(moments, k) * sd_of(moments, k) : absent;
    };
    const double error = sample ? Figure::at(sample->mean_se, k) : absent;
    const std::string& name = result.variables[k];
    summary.figures.insert(
        summary.figures.end(),
        {{"mean_" + name, Figure::of(sample, mean), error, Figure::of(result.exact, mean)},
         {"variance_" + name, Figure::of(sample, variance), absent,
          Figure::of(result.exact, variance)}});
  }
  if (sample) {
    summary.figures.push_back({"acceptance_rate", sample->acceptance_rate});
    summary.convergence = sample->convergence.status;
    summary.is_unreliable = result.is_unreliable;
  }
}

}  // namespace tallywalk
