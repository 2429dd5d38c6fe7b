#include <fmt/format.h>

#include <numeric>

#include "host/base/wording.hpp"
#include "host/io/plots/laws.hpp"
#include "host/io/terminal.hpp"
#include "host/kinds/finite_chain/io.hpp"
#include "host/kinds/finite_chain/output/state_rows.hpp"

namespace tallywalk {
namespace {

/// `Bins` are runs of neighbouring states that cover the bulk of a law.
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

  /// States that are not evenly spaced stand side by side under their labels.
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

std::string distance_plot(const char* title, const DistanceByStep& distance, bool with_threshold) {
  const Series steps(distance.step.begin(), distance.step.end());
  if (steps.size() < 2) {
    return {};
  }
  Series values = distance.value;
  // Smaller values are rounding.
  std::ranges::replace_if(values, [](double value) { return value < 1e-12; }, NAN);
  Plot plot(title, Axis("step").use_integers(), Axis("total variation").use_log());
  if (with_threshold) {
    plot.line({steps.front(), steps.back()}, {converged_distance, converged_distance},
              {colour::guide, "converged below this", 1.5, 1, true});
  }
  plot.line(steps, values, {colour::exact, "exact", 2.5});
  return plot.svg();
}

/// Draws the exact chance of each state as a line, and the sampled shares as points on it.
std::string times_plot(const FiniteChainResult& result) {
  // The palette has six colours, and the legend has room for five ranges of numbers.
  const std::size_t most_lines = result.states.numeric() && result.states.size() > 6 ? 5 : 6;
  const LawsAtTimes laws(result);
  const std::vector<StateRun> runs = shown_states(result.states, laws.peak, most_lines);
  const auto track = [&](const std::vector<Series>& by_time, StateRun run, std::size_t most) {
    std::pair<Series, Series> points;
    for (const std::size_t k : evenly_picked(by_time.size(), most)) {
      points.first.push_back(static_cast<double>(result.times[k]));
      points.second.push_back(by_time[k].empty() ? NAN : run.sum(by_time[k]));
    }
    return points;
  };
  const Series steps(result.times.begin(), result.times.end());
  Plot plot(laws.sampled.empty() || laws.exact.empty()
                ? "States by step"
                : "States by step: exact lines, sampled points",
            Axis("step").use_integers().use_log(spans_decades(steps)), "chance");
  for (std::size_t r = 0; r < runs.size(); ++r) {
    const std::string name = runs[r].name(result.states);
    const auto [exact_steps, exact] = track(laws.exact, runs[r], 500);
    const auto [sampled_steps, sampled] = track(laws.sampled, runs[r], 60);
    if (!exact.empty()) {
      plot.line(exact_steps, exact, {colour::numbered(r), name});
    }
    plot.points(sampled_steps, sampled, {colour::numbered(r), exact.empty() ? name : "", 5});
  }
  return plot.svg();
}

/// Plots the law at the only time as bars, and laws at several times as lines.
std::string laws_at_times_plot(const FiniteChainResult& result) {
  if (result.times.size() != 1) {
    return result.times.empty() ? "" : times_plot(result);
  }
  const LawsAtTimes laws(result);
  const Bins bins(result.states, laws.peak);
  const auto binned = [&](const std::vector<Series>& law) {
    return law.empty() ? Series() : bins.shares(law[0]);
  };
  return law_plot(fmt::format("States after {} steps", result.times[0]), bins.axis(), "chance",
                  {bins.edges(), binned(laws.sampled), binned(laws.exact)})
      .svg();
}

std::string passage_plots(const States& states, const ChainPassage& passage) {
  const std::vector<std::size_t> picked = evenly_picked(states.size(), states.numeric() ? 400 : 40);
  Series starts;
  std::vector<std::string> names;
  for (const std::size_t i : picked) {
    starts.push_back(states.numeric() ? states.values[i] : static_cast<double>(names.size()));
    names.push_back(shortened(states.label(i)));
  }
  const auto by_start = [&](const char* title, const char* unit, const Series& all) {
    Series values;
    for (const std::size_t i : picked) {
      values.push_back(all[i]);
    }
    Plot plot(title, states.numeric() ? Axis("start") : Axis("start").use_names(names),
              Axis(unit).use_log(spans_decades(values)));
    plot.points(starts, values, {colour::exact, "", 5});
    return plot.svg();
  };
  const bool is_certain = std::ranges::min(passage.probability_by_start) == 1;
  return (is_certain ? ""
                     : by_start("Chance of arriving", "chance", passage.probability_by_start)) +
         by_start("Mean steps, given arrival", "steps", passage.mean_by_start);
}

}  // namespace

PageContent page_content(const FiniteChainResult& result) {
  const FiniteChainExact& exact = result.exact;
  const auto& sample = result.empirical;
  const Series& target =
      exact.target.empty() || is_about_absorption(result) ? exact.limit : exact.target;
  Series weights = target;
  if (sample) {
    weights.resize(sample->counts.size());
    const double visits = static_cast<double>(sample->chains) * static_cast<double>(sample->steps);
    for (std::size_t state = 0; state < weights.size(); ++state) {
      weights[state] += static_cast<double>(sample->counts[state]) / visits;
    }
  }
  const Bins bins(result.states, weights);
  PageContent content{.convergence = shown_convergence(result)};
  content.plots = (exact.first_passage ? passage_plots(result.states, *exact.first_passage) : "") +
                  laws_at_times_plot(result);
  if (is_about_absorption(result)) {
    content.plots += std::ranges::count_if(target, [](double p) { return p > 0; }) < 2
                         ? ""
                         : law_plot("Where the chains end in the long run", bins.axis(), "chance",
                                    {bins.edges(), {}, bins.shares(target)})
                               .svg();
    content.plots += distance_plot("Distance from the long-run law", exact.distance, false);
  } else {
    content.plots +=
        law_plot(
            sample ? "Visits against the target" : "The target", bins.axis(), "share",
            {bins.edges(), sample ? bins.shares(sample->counts) : Series(), bins.shares(target)})
            .svg() +
        distance_plot("Distance from the target", exact.distance, true);
  }
  if (sample) {
    const SharesByBin last = {bins.edges(), bins.shares(sample->final), bins.shares(exact.final)};
    content.plots += law_plot("States after the last step", bins.axis(), "share", last).svg() +
                     residual_plot("Residuals of the last states", bins.axis(), last,
                                   static_cast<double>(sample->chains));
  }
  return content;
}

}  // namespace tallywalk
