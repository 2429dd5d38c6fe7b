// A count's residual is the normal score of its rank among draws from its law given the earlier
// counts, with ties broken at random (Dunn and Smyth 1996). Three tests of the residuals, which are
// nearly independent, are joined by Tippett's rule.
#include "host/kinds/fit/reference/goodness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/kinds/fit/reference/exact_counts.hpp"
#include "host/kinds/fit/reference/filter.hpp"
#include "host/kinds/fit/reference/prediction.hpp"

namespace tallywalk {
namespace {

/// Returns the chance that at least one of so many independent events of probability p happens.
double any_of_events(double p, double count) {
  return -std::expm1(count * std::log1p(-std::min(p, 1.0)));
}

/// Returns the z with this probability below it.
double normal_score(double p) {
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * std::max(p, 1e-300));
}

class SeriesAssessment {
 public:
  SeriesAssessment(const FixedModel& model, const CountSeries& series, std::size_t draws,
                   RandomStream& stream, Budget& budget)
      : model_(model), series_(series), draws_(draws), stream_(stream), budget_(budget) {}

  /// Filters a series whose counts are not exact, and returns the smoothed law of its population.
  Population hidden() {
    std::size_t index = 0;
    Filter filter(model_, series_, budget_, index);
    filtered_ = filter.filtered();
    Population population;
    for (const Piece& law : filter.smoothed(filtered_)) {
      append_exact_law(population, series_.times[population.times.size()], law);
    }
    return population;
  }

  /// Returns the predictive laws of the counts, and appends the residuals of those that can vary.
  Population fitted(std::vector<double>& residuals) {
    Population population;
    for (std::size_t k = 1; k < series_.times.size(); ++k) {
      Prediction prediction = predicted_count(k);
      const auto is_count = [&](double draw) { return draw == series_.counts[k]; };
      if (!std::ranges::all_of(prediction.draws, is_count)) {
        residuals.push_back(residual(k, prediction));
      }
      append_prediction(population, series_.times[k], std::move(prediction));
    }
    return population;
  }

 private:
  Prediction predicted_count(std::size_t k) {
    Piece law{static_cast<std::int64_t>(series_.counts[k - 1]), {1}};
    if (model_.observe) {
      law = filtered_[k - 1].law;
      law.trim(1e-15);
    }
    Prediction found = predict(model_.process, law, series_.times[k - 1],
                               std::span(&series_.times[k], 1), draws_, stream_, budget_)[0];
    if (!model_.observe) {
      return found;
    }
    Prediction counts;
    for (const double population : found.draws) {
      const auto n = static_cast<std::int64_t>(std::fmin(population, max_population));
      const double count = stream_.draw(model_.observe->distribution(),
                                        model_.observe->parameters(n, series_.times[k]));
      // A law such as lognormal(log(n), s) has no draw at n = 0, where its limit is 0.
      counts.draws.push_back(std::isnan(count) ? 0 : count);
    }
    const auto size = static_cast<double>(draws_);
    counts.mean = std::reduce(counts.draws.begin(), counts.draws.end()) / size;
    for (const double count : counts.draws) {
      counts.variance += (count - counts.mean) * (count - counts.mean) / size;
      counts.extinct += count == 0 ? 1 / size : 0;
    }
    return counts;
  }

  double log_probability(std::size_t k) const {
    if (model_.observe) {
      return filtered_[k].log_p;
    }
    const Change change{
        {static_cast<std::int64_t>(series_.counts[k - 1]),
         static_cast<std::int64_t>(series_.counts[k]), series_.times[k] - series_.times[k - 1]},
        series_.times[k - 1]};
    Likelihood found;
    add_changes(model_.process, {change}, {{0}}, {}, budget_, found);
    return found.log;
  }

  double residual(std::size_t k, const Prediction& prediction) {
    const double count = series_.counts[k];
    const auto share = [&](auto matches) {
      return static_cast<double>(std::ranges::count_if(prediction.draws, matches)) /
             static_cast<double>(draws_ + 1);
    };
    const double below = share([&](double draw) { return draw < count; });
    const double above = share([&](double draw) { return draw > count; });
    const double tied = 1 - below - above;
    const double rank = below + tied * stream_.uniform();
    double tail = std::min(rank, 1 - rank);
    // Beyond all draws, the count's own probability bounds its tail, if that falls off no slower
    // than by a factor of e in three standard deviations.
    if (std::min(below, above) == 0 && tied * static_cast<double>(draws_ + 1) < 1.5) {
      const double width = 3 * std::max(1.0, std::sqrt(prediction.variance));
      tail = std::min(tail, width * std::exp(log_probability(k)));
    }
    return rank < 0.5 ? normal_score(tail) : -normal_score(tail);
  }

  const FixedModel& model_;
  const CountSeries& series_;
  std::size_t draws_;
  RandomStream& stream_;
  Budget& budget_;
  std::vector<FilteredCount> filtered_;
};

/// The sums that the tests need.
struct ResidualSums {
  explicit ResidualSums(const std::vector<std::vector<double>>& residuals) {
    for (const std::vector<double>& series : residuals) {
      for (std::size_t k = 0; k < series.size(); ++k) {
        ++count;
        squares += series[k] * series[k];
        largest = std::max(largest, std::abs(series[k]));
        pairs += k > 0 ? 1 : 0;
        products += k > 0 ? series[k] * series[k - 1] : 0;
      }
    }
  }

  double count = 0;
  double squares = 0;
  double largest = 0;
  /// The number of successive residuals in one series, and the sum of their products.
  double pairs = 0;
  double products = 0;
};

}  // namespace

Goodness test_residuals(const std::vector<std::vector<double>>& residuals, std::size_t unknowns) {
  const ResidualSums sums(residuals);
  const double freedom = sums.count - static_cast<double>(unknowns);
  if (freedom < 1) {
    return {.reason = "there are no more changes of the counts than unknowns"};
  }
  const double excess = boost::math::gamma_q(freedom / 2, sums.squares / 2);
  const double shortfall = boost::math::gamma_p(freedom / 2, sums.squares / 2);
  std::vector<Goodness> tests = {
      {2 * std::min(excess, shortfall),
       fmt::format("the counts stray from its predictions {:.2g} times as far as they should",
                   std::sqrt(sums.squares / freedom))}};
  if (freedom >= 4 && sums.squares > 0) {
    const double share = std::min(sums.largest * sums.largest / sums.squares, 1.0);
    tests.push_back(
        {any_of_events(boost::math::ibetac(0.5, (sums.count - 1) / 2, share), sums.count),
         fmt::format("one count is as unlikely as a normal at {:.2g} standard deviations",
                     sums.largest)});
  }
  if (freedom >= 4 && sums.pairs >= 4 && sums.squares > 0) {
    // Fitting the drift takes out the residuals' mean, which makes their correlation negative.
    const double correlation = sums.products / sums.squares;
    const double deviation = (correlation + sums.pairs / sums.count / sums.count) /
                             std::sqrt(sums.pairs / (sums.count * (sums.count + 2)));
    tests.push_back(
        {std::erfc(std::abs(deviation) / std::numbers::sqrt2),
         fmt::format("its successive errors have a correlation of {:.2g}", correlation)});
  }
  Goodness strongest = std::ranges::min(tests, {}, &Goodness::p_value);
  strongest.p_value = any_of_events(strongest.p_value, static_cast<double>(tests.size()));
  return strongest;
}

void assess_fit(const FitModel& model, FitResult& result) {
  const std::vector<TableSeries>& all_series = model.counts.series;
  result.series.assign(all_series.begin(), all_series.end());
  std::vector<double> values = result.maximum_likelihood.estimate;
  const FixedModel fixed = model.given(values);
  Budget budget(1e12, RunError("the predictive laws of the counts would cost too much"));
  const std::size_t draws = std::clamp<std::size_t>(1'000'000 / model.table->rows(), 200, 4000);
  // The test does not follow the study's seed, so that nobody can shop for a p-value.
  RandomStream stream({}, 0);
  std::vector<std::vector<double>> residuals;
  try {
    for (const CountSeries& series : all_series) {
      SeriesAssessment assessment(fixed, series, draws, stream, budget);
      if (fixed.observe) {
        result.hidden.push_back(assessment.hidden());
      }
      result.fitted.push_back(assessment.fitted(residuals.emplace_back()));
    }
    result.goodness = test_residuals(residuals, values.size());
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    result.hidden.resize(result.hidden.size() < all_series.size() ? 0 : all_series.size());
    result.fitted.clear();
    result.goodness.reason = error.message();
  }
}

}  // namespace tallywalk
