#include "host/io/json.hpp"

#include "host/kinds/mcmc/io.hpp"
#include "tallywalk/study_file.hpp"
#include "version.hpp"

namespace tallywalk {
namespace {

Json moments(const JointMoments& found) {
  Json json;
  json["mean"] = found.mean;
  json["covariance"] = found.covariance.empty() ? Json() : Json(found.covariance);
  json["autocorrelation"] = found.autocorrelation.empty() ? Json() : Json(found.autocorrelation);
  return json;
}

Json empirical(const Posterior& sample) {
  Json json = moments(sample);
  json["sd"] = sample.sd;
  json["mean_se"] = sample.mean_se;
  json["ess"] = sample.ess;
  json["quantiles"] = by_level(sample.quantiles);
  json["acceptance_rate"] = sample.acceptance_rate;
  json["divergences"] = sample.divergences;
  json["leapfrog_steps"] = sample.leapfrog_steps;
  json["warmup"] = sample.warmup;
  json["steps"] = sample.steps;
  if (!sample.proposal_covariance.empty()) {
    json["proposal_covariance"] = sample.proposal_covariance;
  }
  for (const RealHistogram& histogram : sample.histograms) {
    json["histograms"].push_back({{"edges", histogram.edges}, {"counts", histogram.counts}});
  }
  return json;
}

Json reference(const TargetMoments& exact) {
  Json json = moments(exact);
  json["method"] = exact.method;
  json["error_bound"] = exact.error_bound;
  return json;
}

Json diagnosis(const Draws& draws, const Diagnostics& diagnostics) {
  return {{"chains", draws.chains},
          {"draws", draws.length},
          {"rhat", diagnostics.rhat},
          {"ess_bulk", diagnostics.ess_bulk},
          {"ess_tail", diagnostics.ess_tail},
          {"mcse_mean", diagnostics.mcse_mean},
          {"nested_rhat", diagnostics.nested_rhat}};
}

}  // namespace

void add_fields(Json& json, const SamplerResult& result) {
  json["variables"] = result.variables;
  for (const auto& [name, column, first, labels] : result.indexed) {
    json["indexed"][name] = {{"column", column}, {"first", first}, {"labels", labels}};
  }
  if (const auto& sample = result.empirical) {
    json["convergence"] = sample->convergence;
    json["diagnostics"] = diagnosis(sample->draws, sample->diagnostics);
    json["diagnostics"]["thin"] = sample->thin;
    json["empirical"] = empirical(*sample);
  }
  json["exact"] = result.exact ? reference(*result.exact) : Json();
}

std::string diagnostics_json(const Draws& draws, const Diagnostics& diagnostics) {
  return json_text({{"format", result_format},
                    {"version", project_version},
                    {"kind", "diagnose"},
                    {"notes", diagnostics.notes},
                    {"variables", draws.variables},
                    {"diagnostics", diagnosis(draws, diagnostics)}}) +
         "\n";
}

}  // namespace tallywalk
