#include <fmt/format.h>

#include <numeric>

#include "host/base/wording.hpp"
#include "host/io/plots/laws.hpp"
#include "host/kinds/finite_chain/io.hpp"

namespace tallywalk {
namespace {

/// Runs of neighbouring states that cover the bulk of a law.
class Bins {
 public:
  Bins(const States& states, const Series& weights) : states_(states), end_(states.size()) {
    constexpr std::size_t most_bins = 100;
    if (end_ > most_bins / 2 && !weights.empty()) {
      const double faint = 1e-4 * std::ranges::max(weights);
      const auto visible = [faint](double weight) { return weight >= faint; };
      first_ = std::ranges::find_if(weights, visible) - weights.begin();
      end_ = weights.rend() - std::find_if(weights.rbegin(), weights.rend(), visible);
    }
    width_ = (end_ - first_ + most_bins - 1) / most_bins;
  }

  template <class Number>
  Series shares(const std::vector<Number>& weights) const {
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    Series shares(weights.empty() ? 0 : count());
    for (std::size_t state = first_; state < std::min(end_, weights.size()); ++state) {
      shares[(state - first_) / width_] += static_cast<double>(weights[state]) / total;
    }
    return shares;
  }

  Series edges() const {
    Series edges;
    for (std::size_t k = 0; k <= count(); ++k) {
      const auto place = static_cast<double>(k);
      edges.push_back(evenly_spaced() ? states_.values[first_] +
                                            (place * static_cast<double>(width_) - 0.5) * spacing()
                                      : place - 0.5);
    }
    return edges;
  }

  Axis axis() const {
    Axis axis(width_ > 1 ? fmt::format("state, in bins of {}", width_) : "state");
    if (evenly_spaced()) {
      return spacing() == 1 ? axis.use_integers() : axis;
    }
    std::vector<std::string> names;
    for (std::size_t state = first_; state < end_; state += width_) {
      names.push_back(states_.numeric() ? fmt::format("{:.4g}", states_.values[state])
                                        : shortened(states_.label(state)));
    }
    return axis.use_names(names);
  }

 private:
  std::size_t count() const { return (end_ - first_ + width_ - 1) / width_; }
  double spacing() const { return states_.values[1] - states_.values[0]; }

  /// Otherwise the states stand side by side under their labels.
  bool evenly_spaced() const {
    const Series& values = states_.values;
    return values.size() > 1 && spacing() > 0 &&
           std::ranges::adjacent_find(values, [step = spacing()](double a, double b) {
             return std::abs(b - a - step) > 1e-3 * step;
           }) == values.end();
  }

  const States& states_;
  std::size_t first_ = 0;
  std::size_t end_;
  std::size_t width_ = 1;
};

std::string distance_plot(const DistanceByStep& distance) {
  const Series steps(distance.step.begin(), distance.step.end());
  if (steps.size() < 2) {
    return {};
  }
  Series values = distance.value;
  // Smaller values are rounding.
  std::ranges::replace_if(values, [](double value) { return value < 1e-12; }, NAN);
  Plot plot("Distance from the target", Axis("step").use_integers(),
            Axis("total variation").use_log());
  plot.line({steps.front(), steps.back()}, {converged_distance, converged_distance},
            {colour::guide, "converged below this", 1.5, 1, true});
  plot.line(steps, values, {colour::exact, "exact", 2.5});
  return plot.svg();
}

}  // namespace

PageContent page_content(const FiniteChainResult& result) {
  const FiniteChainExact& exact = result.exact;
  const auto& sample = result.empirical;
  const Series& target = exact.target.empty() ? exact.limit : exact.target;
  Series weights = target;
  if (sample) {
    weights.resize(sample->counts.size());
    const double visits = static_cast<double>(sample->chains) * static_cast<double>(sample->steps);
    for (std::size_t state = 0; state < weights.size(); ++state) {
      weights[state] += static_cast<double>(sample->counts[state]) / visits;
    }
  }
  const Bins bins(result.states, weights);
  PageContent content{.convergence = result.convergence};
  content.plots =
      law_plot(sample ? "Visits against the target" : "The target", bins.axis(), "share",
               {bins.edges(), sample ? bins.shares(sample->counts) : Series(), bins.shares(target)})
          .svg() +
      distance_plot(exact.distance);
  if (sample) {
    const SharesByBin last = {bins.edges(), bins.shares(sample->final), bins.shares(exact.final)};
    content.plots += law_plot("Where the chains ended", bins.axis(), "share", last).svg() +
                     residual_plot("Residuals of the last states", bins.axis(), last,
                                   static_cast<double>(sample->chains));
  }
  return content;
}

}  // namespace tallywalk
