#include "host/kinds/fit/reference/forecast.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "host/kinds/fit/reference/filter.hpp"
#include "host/kinds/fit/reference/prediction.hpp"
#include "host/schedule/shared_work.hpp"

namespace tallywalk {
namespace {

/// The number of draws is chosen for the usual cost, but it is never under `fewest_draws`.
constexpr double usual_operations = 5e10;
constexpr double most_operations = 1e12;
constexpr std::size_t fewest_draws = 256;
/// The quantiles of each time come from this many points, unless there are hundreds of times.
constexpr std::size_t usual_points = 1 << 16;
constexpr std::size_t points_of_all_times = 1 << 22;

RunError too_costly_forecast() {
  return RunError("the laws of the population would cost too much");
}

class SeriesForecast {
 public:
  SeriesForecast(const FitModel& model, const CountSeries& series, const std::vector<double>& times,
                 kernels::StreamKey key, std::uint64_t number)
      : model_(model), series_(series), times_(times), key_(key), first_stream_(number << 32) {}

  /// Returns the mixtures over `count` evenly spaced draws, with so many points from each.
  std::vector<Prediction> mixed(const std::vector<std::vector<double>>& draws, std::size_t count,
                                std::size_t points, Budget& budget) const {
    std::vector<Prediction> mixtures(times_.size());
    for (std::size_t first = 0; first < count; first += fewest_draws) {
      std::vector<std::vector<Prediction>> parts(std::min(fewest_draws, count - first));
      std::vector<double> costs(parts.size());
      // One draw may cost many times its share, but not so much that all could overspend for long.
      const double allowed = budget.left() / 32;
      for_each_shared(parts.size(), [&](std::size_t k) {
        Budget own(allowed, too_costly_forecast());
        RandomStream stream(key_, first_stream_ + first + k);
        parts[k] = given(draws[(first + k) * draws.size() / count], points, stream, own);
        costs[k] = allowed - own.left();
      });
      for (std::size_t k = 0; k < parts.size(); ++k) {
        budget.spend(costs[k]);
        for (std::size_t time = 0; time < times_.size(); ++time) {
          add(mixtures[time], parts[k][time], 1 / static_cast<double>(first + k + 1));
        }
      }
    }
    return mixtures;
  }

 private:
  /// Gives `part` this share of the mixture, by the law of total variance.
  static void add(Prediction& mixture, const Prediction& part, double share) {
    const double gap = part.mean - mixture.mean;
    mixture.mean += share * gap;
    mixture.variance += share * (part.variance - mixture.variance + (1 - share) * gap * gap);
    mixture.extinct += share * (part.extinct - mixture.extinct);
    mixture.draws.insert(mixture.draws.end(), part.draws.begin(), part.draws.end());
  }

  std::vector<Prediction> given(const std::vector<double>& values, std::size_t points,
                                RandomStream& stream, Budget& budget) const {
    const FixedModel fixed = model_.given(values);
    Piece last{static_cast<std::int64_t>(series_.counts.back()), {1}};
    if (fixed.observe) {
      std::size_t index = 0;
      last = Filter(fixed, series_, budget, index).filtered().back().law;
      last.trim(1e-15);
    }
    return predict(fixed.process, last, series_.times.back(), times_, points, stream, budget);
  }

  const FitModel& model_;
  const CountSeries& series_;
  const std::vector<double>& times_;
  kernels::StreamKey key_;
  /// Each draw has a stream of its own.
  std::uint64_t first_stream_;
};

}  // namespace

std::vector<Population> forecast(const FitModel& model,
                                 const std::vector<std::vector<double>>& draws,
                                 const std::vector<double>& times, kernels::StreamKey key) {
  assert(!draws.empty() && !times.empty());
  Budget budget(most_operations, too_costly_forecast());
  const std::size_t all_series = model.counts.series.size();
  const std::size_t points =
      std::clamp(points_of_all_times / (times.size() * all_series), fewest_draws, usual_points);
  std::vector<Population> populations;
  for (const CountSeries& series : model.counts.series) {
    const SeriesForecast forecaster(model, series, times, key, populations.size());
    constexpr std::size_t trials = 8;
    const double before = budget.left();
    forecaster.mixed(draws, trials, 1, budget);
    const double each = (before - budget.left()) / trials * static_cast<double>(all_series);
    const auto affordable = static_cast<std::size_t>(usual_operations / each);
    const std::size_t count = std::min({draws.size(), points, std::max(affordable, fewest_draws)});
    std::vector<Prediction> mixtures = forecaster.mixed(draws, count, points / count, budget);
    Population& population = populations.emplace_back();
    for (std::size_t time = 0; time < times.size(); ++time) {
      append_prediction(population, times[time], std::move(mixtures[time]));
    }
  }
  return populations;
}

}  // namespace tallywalk
