#include "host/kinds/fit/reference/peak.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <tuple>

#include "host/kinds/fit/reference/search.hpp"
#include "host/kinds/fit/reference/standard_errors.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

/// The first allowance for one likelihood, and how many times the peak's cost it must be.
constexpr double least_allowance = 1e8;
constexpr double headroom = 10;
/// At most this many points start a local search.
constexpr std::size_t most_searches = 8;

/// Keeps the attempt that came nearest to explaining the counts, in whatever order they come.
void keep_furthest(std::optional<Likelihood>& furthest, const Likelihood& found) {
  const auto key = [](const Likelihood& attempt) {
    return std::tie(attempt.explained, attempt.too_costly, attempt.series, attempt.index,
                    attempt.fault);
  };
  if (!furthest || key(found) > key(*furthest)) {
    furthest = found;
  }
}

[[noreturn]] void refuse_cost(const FitModel& model) {
  throw RunError(fmt::format("each likelihood of this fit would cost more than {:g} operations",
                             Effort::max_operations / headroom),
                 "data",
                 model.observe ? "the cost grows with the spread of the hidden population, which "
                                 "first, and narrower priors on observe, can limit"
                               : "linear rates cost little at any size; others grow with counts");
}

[[noreturn]] void refuse_counts(const FitModel& model, const Likelihood& furthest) {
  if (furthest.too_costly) {
    refuse_cost(model);
  }
  const TableSeries& series = model.counts.series[furthest.series];
  const std::size_t row = series.rows[furthest.index];
  const double to = series.counts[furthest.index];
  const double from = series.counts[furthest.index - (furthest.index > 0 ? 1 : 0)];
  const std::string what =
      furthest.index == 0 ? fmt::format("the model cannot begin with a count of {}", to)
                          : fmt::format("the model cannot go from a count of {} to {}", from, to);
  if (!furthest.fault.empty()) {
    refuse_row(*model.table, row, fmt::format("{}: {}", what, furthest.fault),
               "write max(0, ...) for a rate that stops, or narrow the priors");
  }
  refuse_row(*model.table, row, what + " with any values tried from the priors",
             furthest.index == 0 || model.observe ? "check observe, first and the priors"
             : from == 0 ? "only immigration leaves 0: add a constant to birth, or add observe"
             : to > from ? "birth must be positive all the way; check the priors"
                         : "death must be positive all the way; check the priors");
}

std::vector<double> position_of(const FitModel& model, std::span<const double> values) {
  std::vector<double> position(values.size());
  std::ranges::transform(model.priors, values, position.begin(), &Prior::position_of);
  return position;
}

std::vector<double> between(std::vector<double> from, const std::vector<double>& to, double share) {
  std::ranges::transform(from, to, from.begin(),
                         [&](double a, double b) { return std::lerp(a, b, share); });
  return from;
}

/// Leaves out each of the sorted peaks that lies on a level stretch with a higher one.
std::vector<Candidate> distinct_peaks(const Surface& surface, const std::vector<Candidate>& peaks) {
  std::vector<Candidate> kept;
  for (const Candidate& peak : peaks) {
    const auto is_level_with = [&](const Candidate& higher) {
      const double floor = higher.log_density - 0.05;
      return peak.log_density > floor &&
             surface(between(peak.position, higher.position, 0.5), floor) > floor;
    };
    if (std::ranges::none_of(kept, is_level_with)) {
      kept.push_back(peak);
    }
  }
  return kept;
}

}  // namespace

LikelihoodPeak::LikelihoodPeak(const LikelihoodFunction& likelihood,
                               const std::vector<double>& start)
    : likelihood_(likelihood), model_(likelihood.model()), allowance_(least_allowance) {
  const std::vector<Candidate> peaks = rough_peaks(start);
  while (!maximise_exactly(peaks)) {
    allowance_ *= 10;
    if (allowance_ > Effort::max_operations) {
      refuse_cost(model_);
    }
  }
  peak_ = summit(peak_);
  peak_cost_ = likelihood_(model_.values_at(peak_.position)).cost;
}

/// Returns the peaks of the estimated likelihood, which is cheap even far from them.
std::vector<Candidate> LikelihoodPeak::rough_peaks(const std::vector<double>& start) const {
  std::optional<Likelihood> furthest;
  std::mutex mutex;
  const Surface estimate = [&](const std::vector<double>& position, double floor) {
    const Likelihood found =
        likelihood_(model_.values_at(position), {.floor = floor, .may_estimate = true});
    const std::lock_guard lock(mutex);
    keep_furthest(furthest, found);
    return found.log;
  };
  const std::size_t dimensions = model_.priors.size();
  std::vector<Candidate> peaks =
      local_maxima(estimate, spread_survey(estimate, dimensions, 64 * dimensions), most_searches);
  if (!start.empty()) {
    const std::vector<double> position = position_of(model_, start);
    if (const double log = estimate(position, Likelihood::impossible); std::isfinite(log)) {
      peaks.push_back(maximise(estimate, {position, log}, 0.02, 0.01));
    }
  }
  if (peaks.empty()) {
    refuse_counts(model_, *furthest);
  }
  std::ranges::stable_sort(peaks, std::greater(), &Candidate::log_density);
  return distinct_peaks(estimate, peaks);
}

/// Finds the highest of the rough peaks by the exact likelihood. Returns false if the allowance is
/// too small to be sure of it.
bool LikelihoodPeak::maximise_exactly(std::vector<Candidate> peaks) {
  std::optional<Likelihood> furthest;
  double highest = Likelihood::impossible;
  for (Candidate& peak : peaks) {
    const Likelihood found =
        likelihood_(model_.values_at(peak.position), {allowance_, highest - 50});
    keep_furthest(furthest, found);
    if (found.too_costly && peak.log_density > highest + 1 && allowance_ < Effort::max_operations) {
      return false;
    }
    const bool was_off = std::abs(found.log - std::exchange(peak.log_density, found.log)) > 0.1;
    if (was_off && found.log > Likelihood::impossible) {
      peak = maximise(surface(), peak, 0.2, 0.01);
    }
    highest = std::max(highest, peak.log_density);
  }
  if (highest == Likelihood::impossible) {
    // An estimate can overlook rates that are not valid, so the exact likelihood looks for itself.
    peaks = local_maxima(surface(), spread_survey(surface(), model_.priors.size(), 32), 2);
  }
  if (peaks.empty()) {
    refuse_counts(model_, *furthest);
  }
  peak_ = std::ranges::max(peaks, {}, &Candidate::log_density);
  rivals_ = std::move(peaks);
  // A peak whose cost is near the allowance may only be the edge of what could be computed.
  return headroom * likelihood_(model_.values_at(peak_.position), {allowance_}).cost <= allowance_;
}

Surface LikelihoodPeak::surface() const {
  return [this](const std::vector<double>& position, double floor) {
    return likelihood_(model_.values_at(position), {allowance_, floor}).log;
  };
}

Candidate LikelihoodPeak::summit(const Candidate& start) const {
  return polished(surface(), start, 1e-10 + 1e-14 * std::abs(start.log_density));
}

MaximumLikelihood LikelihoodPeak::maximum(
    const std::vector<std::vector<double>>& other_values) const {
  Candidate peak = peak_;
  for (const std::vector<double>& values : other_values) {
    const double log = likelihood_(values, {allowance_, peak.log_density + 1e-6}).log;
    if (log > peak.log_density) {
      peak = summit({position_of(model_, values), log});
    }
  }
  MaximumLikelihood found = with_standard_errors(model_, surface(), peak);
  found.aic = 2 * static_cast<double>(model_.priors.size()) - 2 * found.log_likelihood;
  found.notes.insert(found.notes.begin(), model_.counts.notes.begin(), model_.counts.notes.end());
  const auto is_separate = [&](const Candidate& rival) {
    const std::vector<double> values = model_.values_at(rival.position);
    bool is_far = false;
    for (std::size_t k = 0; k < values.size(); ++k) {
      is_far |= std::abs(values[k] - found.estimate[k]) > 5 * found.se[k];
    }
    return is_far && rival.log_density > peak.log_density - 2;
  };
  if (const auto rival = std::ranges::find_if(rivals_, is_separate); rival != rivals_.end()) {
    found.notes.push_back(fmt::format(
        "The likelihood is nearly as high at {} = {:.4g}, which the standard errors do not show.",
        fmt::join(model_.variables, ", "), fmt::join(model_.values_at(rival->position), ", ")));
  }
  return found;
}

/// Returns whether the likelihood falls below the floor, or far below the peak, on the way from the
/// peak to `values`, before it costs more than `operations`.
bool LikelihoodPeak::fades_before(std::span<const double> values, double floor,
                                  double operations) const {
  const Effort effort{operations, std::max(floor, peak_.log_density - 60)};
  const std::vector<double> target = position_of(model_, values);
  for (double near = 0, far = 1; far - near > far / 16;) {
    const double share = (near + far) / 2;
    const Likelihood found =
        likelihood_(model_.values_at(between(peak_.position, target, share)), effort);
    if (!found.too_costly && found.log == Likelihood::impossible) {
      return true;
    }
    (found.too_costly ? far : near) = share;
  }
  return false;
}

Likelihood LikelihoodPeak::likelihood_above(std::span<const double> values, double floor) const {
  const double negligible = std::max(floor, peak_.log_density - 1000);
  double operations = std::max(headroom * peak_cost_, 3e6);
  for (bool is_last = false; !is_last; operations *= 10) {
    is_last = operations >= Effort::max_operations;
    operations = std::min(operations, Effort::max_operations);
    Likelihood found = likelihood_(values, {operations, floor});
    if (!found.too_costly ||
        (!(likelihood_(values, {.floor = negligible, .may_estimate = true}).log > negligible) &&
         fades_before(values, floor, operations))) {
      return found;
    }
  }
  throw RunError(fmt::format("the posterior reaches towards {} = {:g}, whose likelihood would cost "
                             "more than {:g} operations",
                             fmt::join(model_.variables, ", "), fmt::join(values, ", "),
                             Effort::max_operations),
                 "priors", "the counts do not rule out such values, so let the priors do it");
}

MaximumLikelihood maximum_likelihood(const Fit& fit) {
  const FloatingPointScope scope;
  const FitModel model(fit);
  const LikelihoodFunction likelihood(model);
  return LikelihoodPeak(likelihood).maximum();
}

}  // namespace tallywalk
