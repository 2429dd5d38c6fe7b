#include "host/kinds/birth_death/uncertain_job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "host/kinds/birth_death/model/ensemble.hpp"
#include "host/kinds/reactions/job.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// The name of the uncertain parameter from which a random first population comes.
constexpr const char* start_draw = "draw_for_initial";

void refuse_with_uncertain(bool is_asked, const std::string& key, const std::string& what) {
  if (is_asked) {
    throw InputError(what + " cannot be combined with uncertain", key,
                     "leave one of them out; a sweep can vary a parameter with all keys");
  }
}

std::string rate_formula(const Rate& rate, const std::string& key) {
  refuse_with_uncertain(!std::holds_alternative<std::string>(rate), key,
                        "a rate that is no formula");
  return std::get<std::string>(rate);
}

void set_initial(const Start& initial, ReactionNetwork& network) {
  std::vector<std::string>& statements = network.uncertain.statements;
  if (const auto* state = std::get_if<std::int64_t>(&initial)) {
    network.initial["n"] = *state;
  } else if (const auto* poisson = std::get_if<PoissonStart>(&initial)) {
    statements.push_back(fmt::format("{} ~ poisson({})", start_draw, poisson->mean));
    network.initial["n"] = start_draw;
  } else {
    const auto& [states, weights] = std::get<WeightedStart>(initial);
    statements.push_back(fmt::format("{} ~ uniform(0, {})", start_draw,
                                     std::accumulate(weights.begin(), weights.end(), 0.0)));
    std::string steps = fmt::to_string(states[0]);
    double below = 0;
    for (std::size_t k = 1; k < states.size(); ++k) {
      below += weights[k - 1];
      steps += fmt::format(" + ({})*({} > {})", states[k] - states[k - 1], start_draw, below);
    }
    network.initial["n"] = steps;
  }
}

/// The network has the species n, and then an indicator for each state of `stop_at`.
ReactionStudy as_reactions(const BirthDeathStudy& study) {
  const auto& [model, ensemble] = study;
  validate_for_sampling(ensemble);
  refuse_with_uncertain(ensemble.method == Method::direct, "method", "the method direct");
  refuse_with_uncertain(ensemble.stationary, "stationary", "stationary");
  refuse_with_uncertain(!ensemble.transitions.empty(), "transitions", "transitions");
  ReactionNetwork network{
      .reactions = {{"birth", {}, {{"n"}}, rate_formula(model.birth, "birth"), true},
                    {"death", {{"n"}}, {}, rate_formula(model.death, "death"), true}},
      .parameters = model.parameters,
      .uncertain = ensemble.uncertain,
      .data = model.data};
  std::erase_if(network.parameters, [](const auto& entry) { return std::isnan(entry.second); });
  for (const auto& [name, formula] : ensemble.dependent) {
    network.parameters.erase(name);
    network.parameter_formulas.push_back({name, formula});
  }
  set_initial(ensemble.initial, network);
  std::vector<std::string> stops;
  for (const std::int64_t state : ensemble.stop_at) {
    stops.push_back(fmt::format("(n == {})", state));
    network.define.push_back({fmt::format("share_at_{}", state), stops.back()});
  }
  network.stop_when = stops.empty() ? "" : fmt::format("{} > 0", fmt::join(stops, " + "));
  return {std::move(network),
          {.times = ensemble.times,
           .trajectories = ensemble.trajectories,
           .seed = ensemble.seed,
           .start = ensemble.start,
           .max_events = ensemble.max_events,
           .paths = ensemble.paths}};
}

BirthDeathSample as_population(const ReactionSample& sampled, const Ensemble& ensemble) {
  BirthDeathSample sample;
  sample.times = ensemble.times;
  sample.trajectories = sampled.trajectories;
  for (const SampledQuantity& population : sampled.quantities[0]) {
    sample.mean.push_back(population.mean);
    sample.mean_se.push_back(population.mean_se);
    sample.variance.push_back(population.variance);
    sample.extinct.push_back(population.extinct);
    sample.distribution.push_back(population.distribution);
    for (std::size_t level = 0; level < quantile_levels.size(); ++level) {
      sample.quantiles[level].push_back(population.quantiles[level]);
    }
  }
  for (const std::int64_t state : ensemble.stop_at) {
    Arrivals& arrivals = sample.ends.emplace_back(Arrivals{state, {}});
    for (const SampledQuantity& share : sampled.quantities[sample.ends.size()]) {
      arrivals.cdf.push_back(share.mean);
    }
  }
  for (const ReactionPath& path : sampled.paths) {
    sample.paths.push_back({path.times, path.states[0]});
  }
  return sample;
}

class UncertainJob final : public Job {
 public:
  UncertainJob(const BirthDeathStudy& study, kernels::SweepPoint point)
      : ensemble_(study.ensemble), network_(make_job(as_reactions(study), point)) {}

  std::uint64_t size() const override { return network_->size(); }
  double compile_seconds() const override { return network_->compile_seconds(); }
  bool same_on_all_hardware() const override { return network_->same_on_all_hardware(); }
  std::string method() const override { return network_->method(); }
  int version() const override { return network_->version(); }
  std::unique_ptr<Tally> make_tally() const override { return network_->make_tally(); }
  std::unique_ptr<Worker> make_worker(const Device& device) const override {
    return network_->make_worker(device);
  }

  Result finish(const Tally& tally) const override {
    network_->with_reference = with_reference;
    const auto sampled = std::get<ReactionResult>(network_->finish(tally));
    BirthDeathResult result;
    static_cast<Outcome&>(result) = sampled;
    result.times = ensemble_.times;
    result.empirical = as_population(*sampled.empirical, ensemble_);
    result.outlook =
        fmt::format("The mean population goes from {:.6g} at t = {:g} to {:.6g} at t = {:g}.",
                    mean_start(ensemble_.initial), ensemble_.start, result.empirical->mean.back(),
                    result.times.back());
    return result;
  }

 private:
  Ensemble ensemble_;
  std::unique_ptr<Job> network_;
};

}  // namespace

std::unique_ptr<Job> make_uncertain_job(const BirthDeathStudy& study, kernels::SweepPoint point) {
  return std::make_unique<UncertainJob>(study, point);
}

}  // namespace tallywalk
