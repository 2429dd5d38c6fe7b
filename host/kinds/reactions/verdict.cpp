#include "host/kinds/reactions/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "host/base/cancellation.hpp"
#include "host/kinds/reactions/reference/path_check.hpp"
#include "host/stats/goodness.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

/// Tests one quantity. `scale` is the size of the numbers that its exact mean was computed from.
double quantity_p_value(const SampledQuantity& seen, const ExactQuantity& exact, double error_bound,
                        double scale) {
  // Values far past those that were seen can only pull the sample's mean the other way.
  const double reach = 6 * std::sqrt(exact.variance);
  const double floor = seen.distribution.values.empty() ? -HUGE_VAL : std::min(0.0, exact.mean);
  const double low = std::min(seen.lowest, std::max(floor, exact.mean - reach));
  const double high = std::max(seen.highest, exact.mean + reach);
  const double error = error_bound * (high - low + 1 + scale) + 1e-12 * std::abs(exact.mean);
  const double mean = mean_p_value(seen.mean, static_cast<double>(seen.count),
                                   {exact.mean, exact.variance, low, high, error});
  if (exact.distribution.values.empty() || seen.distribution.values.empty()) {
    return mean;
  }
  const double law = binned_p_value(seen.distribution, exact.distribution, error_bound);
  return std::isnan(law) ? law : std::min(1.0, 2 * std::min(mean, law));
}

void compare_outcomes(const ReactionSample& sample, const ReactionExact& exact, double scale,
                      Evidence& evidence) {
  for (const auto& known : exact.outcomes) {
    for (const auto& seen : sample.outcomes) {
      if (seen.name == known.name && known.share && seen.share) {
        evidence.add(share_p_value(*seen.share, static_cast<double>(sample.trajectories),
                                   *known.share, exact.error_bound),
                     "the share in which " + seen.name + " happened");
      } else if (seen.name == known.name && !std::isnan(known.mean)) {
        evidence.add(quantity_p_value(seen, known, exact.error_bound, scale),
                     "the outcome " + seen.name);
      }
    }
  }
}

/// Follows the replayed trajectories, and compares them with the run.
class ReplayAudit {
 public:
  ReplayAudit(const ReactionModel& model, const kernels::CompiledNetwork& network)
      : model_(model), network_(network), check_(model), sums_(network.cells()) {}

  void add(const kernels::Replay& replay) {
    events_.resize(replay.events.size());
    std::ranges::transform(
        replay.events, events_.begin(), [&](const kernels::RecordedEvent& event) {
          return PathEvent{event.time, event.wait * network_.settings.unit, event.reaction};
        });
    check_.add({replay.number,
                std::span(replay.start).subspan(model_.species, model_.uncertain.names.size()),
                static_cast<std::size_t>(replay.start[network_.shape.row_slot]), events_,
                replay.coefficients, replay.values, replay.complete});
    if (replay.complete) {
      add_to_checksums(checksums_, replay.number, 0, replay.values,
                       static_cast<int>(replay.values.size()));
      std::ranges::transform(sums_, replay.values, sums_.begin(), std::plus());
      ++complete_;
      ++complete_by_digits_[std::bit_width(replay.number)];
    }
  }

  /// Whether every checksum whose trajectories were all replayed equals the run's.
  bool matches(const Checksums& of_run, std::uint64_t trajectories) const {
    for (std::size_t digits = 0; digits < of_run.size(); ++digits) {
      const std::uint64_t end = std::uint64_t{1} << digits;
      const std::uint64_t size = std::min(end, trajectories) - std::min(end / 2, trajectories);
      if (complete_by_digits_[digits] == size && checksums_[digits] != of_run[digits]) {
        return false;
      }
    }
    return true;
  }

  /// The replayed trajectories are a sample without replacement from those of the run.
  double subsample_p_value(const ReactionSample& sample) const {
    const auto draws = static_cast<double>(complete_);
    double least = 1;
    for (std::size_t time = 0; time < sample.times.size(); ++time) {
      for (int species = 0; species < model_.species; ++species) {
        const SampledQuantity& all = sample.quantities[species][time];
        const double variance = complete_ == all.count ? 0 : all.variance;
        least = std::min(
            least, mean_p_value(sums_[time * sample.species.size() + species] / draws, draws,
                                {all.mean, variance, all.lowest, all.highest, 1e-9 * all.highest}));
      }
    }
    return std::min(1.0, least * static_cast<double>(sample.times.size() * model_.species));
  }

  const PathCheck& check() const { return check_; }
  std::uint64_t complete() const { return complete_; }

 private:
  const ReactionModel& model_;
  const kernels::CompiledNetwork& network_;
  PathCheck check_;
  std::vector<PathEvent> events_;
  Checksums checksums_ = {};
  std::vector<double> sums_;
  std::uint64_t complete_ = 0;
  std::array<std::uint64_t, 65> complete_by_digits_ = {};
};

}  // namespace

double events_to_replay(std::uint64_t work) {
  // Checking an event takes as long as sampling a few dozen, and a million show a 1% error.
  const auto events = static_cast<double>(work);
  return std::max(0x1p16, std::min(events / 16, std::clamp(events / 4096, 1e6, 4e6)));
}

ReplayCheck check_by_replay(const ReactionModel& model, const ReactionSampler& sampler,
                            const ReactionTally& tally, const ReactionSample& sample,
                            double events) {
  const auto trajectories = static_cast<double>(sample.trajectories);
  const auto boundaries = static_cast<double>(model.boundaries.size());
  const double events_each = static_cast<double>(tally.work) / trajectories;
  const double overhead = boundaries + static_cast<double>(sampler.network().cells()) / 4;
  auto count = static_cast<std::uint64_t>(std::ceil(events / std::max(events_each, overhead / 4)));
  // A checksum covers the trajectories up to a power of two.
  count = std::min(count < 64 ? std::bit_ceil(count) : count, sample.trajectories);

  ReplayAudit audit(model, sampler.network());
  const double steps = 4 * events + static_cast<double>(count) * (boundaries + 2);
  sampler.replay({.count = static_cast<std::uint32_t>(count),
                  .most_steps = static_cast<std::uint64_t>(steps),
                  .with_events = true},
                 [&](const kernels::Replay& replay) { audit.add(replay); });

  std::string contradiction = audit.check().contradiction();
  if (contradiction.empty() && !audit.matches(tally.counts.checksums, sample.trajectories)) {
    contradiction = "the first trajectories came out differently when they were replayed";
  }
  if (!contradiction.empty()) {
    return {{Verdict::Status::disagrees, 0, contradiction}, audit.check().events()};
  }
  Evidence evidence = audit.check().evidence();
  if (audit.complete() == count) {
    evidence.add(audit.subsample_p_value(sample), "the means of the replayed trajectories");
  }
  return {evidence.verdict(), audit.check().events()};
}

Verdict worse_of(const Verdict& first, const Verdict& second) {
  if (!first.p_value || !second.p_value) {
    return first.p_value ? first : second;
  }
  const Verdict& worse = *second.p_value < *first.p_value ? second : first;
  const double p_value = std::min(1.0, 2 * *worse.p_value);
  return p_value > Verdict::level ? Verdict{Verdict::Status::agrees, p_value}
                                  : Verdict{Verdict::Status::disagrees, p_value, worse.reason};
}

Verdict compare(const ReactionSample& sample, const ReactionExact& exact) {
  const FloatingPointScope scope;
  if (sample.times != exact.times || sample.species != exact.species) {
    throw InputError("the sample and the reference have different times or species", "times",
                     "give simulate and solve the same network and times");
  }
  Evidence evidence;
  double scale = 0;
  for (std::size_t time = 0; time < exact.times.size(); ++time) {
    for (const std::vector<ExactQuantity>& known : exact.quantities) {
      scale = std::fmax(scale, std::abs(known[time].mean));
    }
    for (std::size_t k = 0; k < exact.species.size(); ++k) {
      if (const ExactQuantity& known = exact.quantities[k][time]; !std::isnan(known.mean)) {
        const double p =
            quantity_p_value(sample.quantities[k][time], known, exact.error_bound, scale);
        // A test that passes outright is never the one to be named.
        evidence.add(
            p, p == 1 ? "" : fmt::format("{} at t = {}", exact.species[k], exact.times[time]));
      }
    }
    check_cancellation();
  }
  compare_outcomes(sample, exact, scale, evidence);
  Verdict verdict = evidence.verdict();
  verdict.method = "reference";
  return verdict;
}

}  // namespace tallywalk
