#include <fmt/format.h>

#include <algorithm>

#include "host/batch/page.hpp"
#include "host/io/plots/page_layout.hpp"
#include "host/io/plots/plot.hpp"
#include "host/io/terminal.hpp"

namespace tallywalk {
namespace {

constexpr std::size_t most_figures = 3;
constexpr std::size_t most_curves = 5;

Series part(const Series& values, std::size_t first, std::size_t stride, std::size_t count) {
  Series picked;
  for (std::size_t k = 0; k < count; ++k) {
    picked.push_back(values[first + k * stride]);
  }
  return picked;
}

/// A log axis for values that are spaced by ratios.
Axis axis_for(const std::string& name, const Series& values) {
  const auto [low, high] = std::ranges::minmax(values);
  return Axis(name).use_log(low > 0 && high > 20 * low && values[values.size() / 2] < high / 4);
}

/// Halfway between neighbours, on the scale of the axis. `values` are in order.
Series edges_around(const Series& values, const Axis& axis) {
  const bool by_ratios = !axis.can_show(0);
  const auto blend = [&](double a, double b, double share) {
    return by_ratios ? a * std::pow(b / a, share) : std::lerp(a, b, share);
  };
  Series edges = {blend(values[0], values[1], -0.5)};
  for (std::size_t k = 1; k < values.size(); ++k) {
    edges.push_back(blend(values[k - 1], values[k], 0.5));
  }
  edges.push_back(blend(values[values.size() - 2], values.back(), 1.5));
  return edges;
}

bool any_number(const Series& values) {
  return std::ranges::any_of(values, [](double value) { return std::isfinite(value); });
}

}  // namespace

SweepPage::SweepPage(const Sweep& sweep) : sweep_(sweep) {
  std::uint64_t stride = sweep.size();
  for (std::size_t axis = 0; sweep.is_grid() && axis < sweep.axes().size(); ++axis) {
    const std::size_t size = sweep.axes()[axis].second.size();
    stride /= size;
    if (size > 1 && dimensions_.size() < 2) {
      dimensions_.push_back({axis, stride, {}});
    }
  }
  kept_points_ =
      dimensions_.empty() ? evenly_picked(sweep.size(), 2000) : std::vector<std::uint64_t>{0};
  for (Dimension& dimension : dimensions_) {
    const Series& all = sweep.axes()[dimension.axis].second;
    dimension.kept = evenly_picked(all.size(), dimensions_.size() == 1 ? 500 : 64);
    std::ranges::stable_sort(dimension.kept, {}, [&](std::size_t place) { return all[place]; });
    std::vector<std::uint64_t> points;
    for (const std::uint64_t point : kept_points_) {
      for (const std::size_t place : dimension.kept) {
        points.push_back(point + place * dimension.stride);
      }
    }
    kept_points_ = std::move(points);
  }
}

Series SweepPage::values(const Dimension& dimension) const {
  Series values;
  for (const std::size_t place : dimension.kept) {
    values.push_back(sweep_.axes()[dimension.axis].second[place]);
  }
  return values;
}

Series SweepPage::figure_values(std::size_t figure, double Figure::* field) const {
  Series values;
  for (const std::vector<Figure>& figures : kept_figures_) {
    values.push_back(figures[figure].*field);
  }
  return values;
}

/// Along the dimension with more values, for a few values of the other.
std::string SweepPage::curves(std::size_t figure) const {
  const Dimension& slow = dimensions_.front();
  const Dimension& fast = dimensions_.back();
  const bool along_slow = dimensions_.size() == 2 && slow.kept.size() >= fast.kept.size();
  const Dimension& along = along_slow ? slow : fast;
  const Dimension& across = along_slow ? fast : slow;
  const Series x = values(along);
  const Series sampled = figure_values(figure, &Figure::sampled);
  const Series exact = figure_values(figure, &Figure::exact);
  const std::string& name = kept_figures_[0][figure].name;
  const std::string marks =
      any_number(sampled) && any_number(exact) ? ": sampled points, exact lines" : "";
  Plot plot(name + marks, axis_for(sweep_.axes()[along.axis].first, x),
            Axis(name).use_log(spans_decades(any_number(sampled) ? sampled : exact)));
  const auto picked = evenly_picked(kept_points_.size() / x.size(), most_curves);
  for (std::size_t k = 0; k < picked.size(); ++k) {
    const auto curve = [&](const Series& all) {
      return along_slow ? part(all, picked[k], fast.kept.size(), x.size())
                        : part(all, picked[k] * x.size(), 1, x.size());
    };
    const std::string label =
        picked.size() == 1
            ? ""
            : fmt::format("{}{:.3g}", k == 0 ? sweep_.axes()[across.axis].first + " = " : "",
                          values(across)[picked[k]]);
    plot.line(x, curve(any_number(exact) ? exact : sampled), {colour::numbered(k), label, 1.5});
    plot.points(x, curve(sampled), {colour::numbered(k), "", x.size() > 40 ? 4.0 : 7.0});
  }
  return plot.svg();
}

std::string SweepPage::heat_map(std::size_t figure) const {
  const Series x = values(dimensions_[0]);
  const Series y = values(dimensions_[1]);
  const Axis x_axis = axis_for(sweep_.axes()[dimensions_[0].axis].first, x);
  const Axis y_axis = axis_for(sweep_.axes()[dimensions_[1].axis].first, y);
  const Series sampled = figure_values(figure, &Figure::sampled);
  Plot plot(kept_figures_[0][figure].name + (any_number(sampled) ? ", sampled" : ", exact"), x_axis,
            y_axis);
  plot.cells(edges_around(x, x_axis), edges_around(y, y_axis),
             any_number(sampled) ? sampled : figure_values(figure, &Figure::exact));
  return plot.svg();
}

std::string SweepPage::scatter(std::size_t figure, std::size_t axis) const {
  const auto& [parameter, all] = sweep_.axes()[axis];
  Series x;
  for (const std::uint64_t point : kept_points_) {
    x.push_back(all[point]);
  }
  const std::string& name = kept_figures_[0][figure].name;
  Plot plot(name + " against " + parameter, parameter, name);
  plot.points(x, figure_values(figure, &Figure::exact), {colour::exact, "exact", 9, 0.6});
  plot.points(x, figure_values(figure, &Figure::sampled), {colour::sampled, "sampled", 4.5});
  return plot.svg();
}

/// The axes of a grid that the plots hold at their first value.
std::string SweepPage::fixed_axes() const {
  std::vector<std::string> fixed;
  for (std::size_t axis = 0; !dimensions_.empty() && axis < sweep_.axes().size(); ++axis) {
    if (std::ranges::count(dimensions_, axis, &Dimension::axis) == 0) {
      fixed.push_back(
          fmt::format("{} = {}", sweep_.axes()[axis].first, sweep_.axes()[axis].second[0]));
    }
  }
  return fixed.empty() ? "" : fmt::format(", at {}", fmt::join(fixed, ", "));
}

std::string SweepPage::html(const SweepOutcome& outcome, const Json& understood,
                            const std::string& summary) const {
  PageContent content{.details = summary};
  for (std::size_t figure = 0; figure < std::min(kept_figures_[0].size(), most_figures); ++figure) {
    if (dimensions_.empty()) {
      for (std::size_t axis = 0; axis < std::min<std::size_t>(sweep_.axes().size(), 4); ++axis) {
        content.plots += scatter(figure, axis);
      }
    } else {
      content.plots += curves(figure) + (dimensions_.size() == 2 ? heat_map(figure) : "");
    }
  }
  content.remarks = outcome.failures;
  content.remarks.insert(
      content.remarks.begin(),
      fmt::format("Of {} points, {} failed. The plots show {}{}; summary.csv has them all.",
                  grouped(outcome.points), grouped(outcome.failed), grouped(kept_points_.size()),
                  fixed_axes()));
  return framed(content, outcome, understood);
}

}  // namespace tallywalk
