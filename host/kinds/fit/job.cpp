#include "host/kinds/fit/job.hpp"

#include <algorithm>

#include "host/io/dates.hpp"
#include "host/kinds/fit/reference/forecast.hpp"
#include "host/kinds/fit/reference/goodness.hpp"
#include "host/kinds/fit/reference/missed_peak.hpp"
#include "host/kinds/fit/reference/posterior_moments.hpp"
#include "host/kinds/fit/sampling/posterior_sampler.hpp"
#include "host/kinds/mcmc/job.hpp"
#include "host/schedule/scheduler.hpp"
#include "kernels/random/one_lane.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

using PointList = std::vector<std::vector<double>>;

/// Returns the values that `initial` gives, with typical ones for the rest, or nothing if it is
/// empty. A distribution stands for its centre.
std::vector<double> search_start(const FitModel& model, const FitStudy& study) {
  const auto* initial = std::get_if<StartingPoint>(&study.sampling.initial);
  if (initial == nullptr) {
    throw InputError("a fit cannot start from its own posterior", "initial",
                     "leave initial out, and the chains start from a tempered sample");
  }
  std::vector<double> values = model.values_at(std::vector<double>(model.priors.size()));
  const Parameters& parameters = study.model.model.parameters;
  for (const auto& [name, start] : *initial) {
    const std::string key = "initial." + name;
    const int k = slot_of(name, model.variables, key);
    const auto* text = std::get_if<std::string>(&start);
    values[k] = text == nullptr             ? std::get<double>(start)
                : names_distribution(*text) ? Prior(name + " ~ " + *text, parameters).value_at(0)
                                            : parse_formula(*text, {{}, parameters}, key)({});
    if (const auto [low, high] = model.priors[k].bounds();
        std::isnan(values[k]) || values[k] < low || values[k] > high) {
      throw InputError("the start of " + name + " is outside the range of its prior", key,
                       "move it inside, or leave it out");
    }
  }
  return initial->empty() ? std::vector<double>() : values;
}

/// Returns at most `most` of the kept draws, evenly spaced.
PointList kept_points(const Draws& draws, std::size_t most) {
  const std::size_t all = draws.chains * draws.length;
  PointList points(std::min(all, most));
  for (std::size_t k = 0; k < points.size(); ++k) {
    for (const std::vector<double>& values : draws.values) {
      points[k].push_back(values[k * all / points.size()]);
    }
  }
  return points;
}

/// A fit's model with the peak of its likelihood. Its members refer to each other.
struct SolvedFit {
  explicit SolvedFit(const FitStudy& study)
      : model(study.model), likelihood(model), peak(likelihood, checked_start(study)) {}
  SolvedFit(const SolvedFit&) = delete;
  SolvedFit& operator=(const SolvedFit&) = delete;

  std::vector<double> checked_start(const FitStudy& study) const {
    model.check_forecast(study.forecast);
    return search_start(model, study);
  }

  /// Adds all that rests on the maximum likelihood. The chains may have found a higher peak.
  FitResult completed(SamplerResult posterior) const {
    FitResult result;
    static_cast<SamplerResult&>(result) = std::move(posterior);
    const PointList draws =
        result.empirical ? kept_points(result.empirical->draws, 512) : PointList();
    result.maximum_likelihood = peak.maximum(draws);
    if (misses_peak(likelihood, result.maximum_likelihood, draws)) {
      result.is_unreliable = true;
      result.empirical->convergence = {
          Convergence::Status::failed,
          {},
          "the chains never came near the narrow peak of the likelihood, "
          "which holds much of the posterior; narrow the priors"};
    }
    const std::vector<std::string>& notes = result.maximum_likelihood.notes;
    result.notes.insert(result.notes.begin(), notes.begin(), notes.end());
    result.origin = model.counts.origin ? format_date(*model.counts.origin) : "";
    assess_fit(model, result);
    return result;
  }

  FitModel model;
  LikelihoodFunction likelihood;
  LikelihoodPeak peak;
};

/// Works on the pilot before it runs any chain.
class FitWorker final : public Worker {
 public:
  FitWorker(const PosteriorSampler& sampler, std::unique_ptr<Worker> chains)
      : sampler_(sampler), chains_(std::move(chains)) {}

  std::uint64_t width() const override { return chains_->width(); }
  void run(Range range) override {
    sampler_.pilot();
    chains_->run(range);
  }
  std::unique_ptr<Tally> take() override { return chains_->take(); }

 private:
  const PosteriorSampler& sampler_;
  std::unique_ptr<Worker> chains_;
};

class FitJob final : public Job {
 public:
  FitJob(const FitStudy& study, kernels::SweepPoint point)
      : fit_(study),
        forecast_times_(study.forecast),
        key_(kernels::one_lane::stream_key(study.sampling.seed, point)),
        sampler_(fit_.model, std::bind_front(&FitJob::estimate, this),
                 std::bind_front(&FitJob::exact, this), key_),
        chains_(make_chains(study.sampling, point)) {}

  std::uint64_t size() const override { return chains_->size(); }
  bool runs_on_gpu() const override { return false; }
  std::string method() const override { return chains_->method(); }
  int version() const override { return 2; }
  bool pools_versions() const override { return false; }
  std::unique_ptr<Tally> make_tally() const override { return chains_->make_tally(); }
  std::unique_ptr<Worker> make_worker(const Device& device) const override {
    return std::make_unique<FitWorker>(sampler_, chains_->make_worker(device));
  }

  SamplerResult sampled(const Tally& tally) const {
    return std::get<SamplerResult>(chains_->finish(tally));
  }

  Result finish(const Tally& tally) const override {
    SamplerResult posterior = sampled(tally);
    posterior.verdict = skipped_verdict();
    if (with_reference) {
      check_against(posterior, [&] {
        return posterior_moments(fit_.peak, kept_points(posterior.empirical->draws, 256));
      });
    }
    FitResult result = fit_.completed(std::move(posterior));
    if (!forecast_times_.empty()) {
      add_forecast(result);
    }
    return result;
  }

 private:
  CostedLog estimate(std::span<const double> values, double floor) const {
    const Likelihood found = fit_.likelihood(values, {.floor = floor, .may_estimate = true});
    return {found.log, found.cost};
  }

  CostedLog exact(std::span<const double> values, double floor) const {
    const Likelihood found = fit_.peak.likelihood_above(values, floor);
    return {found.log, found.cost};
  }

  std::unique_ptr<Job> make_chains(Sampling sampling, kernels::SweepPoint point) const {
    if (!forecast_times_.empty() && sampling.keep == 0) {
      throw InputError("a forecast rests on the kept draws, and keep is 0", "keep",
                       "leave keep out");
    }
    sampling.initial = {};
    sampling.chains = sampling.chains == Sampling::automatic ? default_fit_chains : sampling.chains;
    SamplerModel model(sampler_.chains());
    model.particles = [this] { return sampler_.pilot().particles; };
    // A costly likelihood makes do with a standard error of a sixtieth of each sd.
    model.wanted_ess = std::clamp(2e10 / fit_.peak.cost(), 4000.0, model.wanted_ess);
    // The chance of the counts is at most 1, so no posterior has heavier tails than its prior.
    for (int k = 0; k < model.size(); ++k) {
      if (!fit_.model.priors[k].has_power_tails()) {
        model.light_tailed.insert(k);
      }
    }
    return make_job(std::move(model), sampling, point);
  }

  void add_forecast(FitResult& result) const {
    try {
      result.forecast = forecast(fit_.model, kept_points(result.empirical->draws, 1 << 16),
                                 forecast_times_, key_);
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      result.notes.push_back("There is no forecast, because under some draws of the posterior " +
                             error.message() + ".");
    }
  }

  SolvedFit fit_;
  std::vector<double> forecast_times_;
  kernels::StreamKey key_;
  PosteriorSampler sampler_;
  std::unique_ptr<Job> chains_;
};

}  // namespace

std::unique_ptr<Job> make_job(const FitStudy& study, kernels::SweepPoint point) {
  return std::make_unique<FitJob>(study, point);
}

FitResult solve_study(const FitStudy& study) {
  const SolvedFit fit(study);
  SamplerResult posterior;
  posterior.variables = fit.model.variables;
  try {
    posterior.exact = posterior_moments(fit.peak);
  } catch (const RunError& error) {
    posterior.notes.push_back("The posterior's moments are not computed: " + error.message() + ".");
  }
  if (!study.forecast.empty()) {
    posterior.notes.emplace_back(
        "A forecast needs draws of the posterior, so only a run gives it.");
  }
  return fit.completed(std::move(posterior));
}

Posterior simulate(const Fit& fit, const Sampling& sampling, const Options& options) {
  const FloatingPointScope scope;
  const FitJob job({fit, sampling}, {});
  return *job.sampled(*sample_job(job, options).tally).empirical;
}

}  // namespace tallywalk
