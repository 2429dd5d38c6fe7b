#include <fmt/format.h>

#include <algorithm>

#include <fmt/ranges.h>
#include "host/batch/sweep_page.hpp"
#include "host/io/plots/plot.hpp"
#include "host/io/terminal.hpp"

namespace tallywalk {
namespace {

constexpr std::size_t most_figures = 100;
constexpr std::size_t most_curves = 5;

Series part(const Series& values, std::size_t first, std::size_t stride, std::size_t count) {
  Series picked;
  for (std::size_t k = 0; k < count; ++k) {
    picked.push_back(values[first + k * stride]);
  }
  return picked;
}

/// An axis for a parameter, which is logarithmic if the values are spaced by ratios.
Axis axis_for(const std::string& name, Series values) {
  std::ranges::sort(values);
  const double low = values.front();
  const double high = values.back();
  return Axis(name).use_log(low > 0 && high > 20 * low &&
                            values[(values.size() - 1) / 2] < high / 4);
}

/// The edges of cells around sorted `values`: halfway between neighbours, on the scale of the axis.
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

/// An axis for a figure, which is logarithmic if its finite values span decades.
Axis figure_axis(const std::string& name, const Series& sampled, const Series& exact) {
  Series values = any_number(exact) ? exact : sampled;
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  return Axis(name).use_log(spans_decades(values));
}

/// An axis of a grid that varies, and the indices on it that are plotted.
struct Dimension {
  std::size_t axis;
  /// The number of points from one value of the axis to the next.
  std::uint64_t stride;
  std::vector<std::size_t> kept = {};
};

/// The points along one or two axes of a grid, with the other axes at their first values. Without
/// dimensions, it is a sample of a table's rows.
class Slice {
 public:
  Slice(const Sweep& sweep, std::vector<Dimension> dimensions, const FiguresAt& figures_at);

  std::size_t points() const { return kept_points_.size(); }
  std::size_t figures() const { return kept_figures_[0].size(); }
  std::string curves(std::size_t figure) const;
  std::string heat_map(std::size_t figure) const;
  std::string scatter(std::size_t figure, std::size_t axis) const;

 private:
  Series values(const Dimension& dimension) const;
  Series figure_values(std::size_t figure, double Figure::* field) const;

  const Sweep& sweep_;
  std::vector<Dimension> dimensions_;
  /// The first dimension changes slowest.
  std::vector<std::uint64_t> kept_points_;
  std::vector<std::vector<Figure>> kept_figures_;
};

Slice::Slice(const Sweep& sweep, std::vector<Dimension> dimensions, const FiguresAt& figures_at)
    : sweep_(sweep), dimensions_(std::move(dimensions)) {
  kept_points_ =
      dimensions_.empty() ? evenly_picked(sweep.size(), 2000) : std::vector<std::uint64_t>{0};
  for (Dimension& dimension : dimensions_) {
    const Series& all = sweep.axes()[dimension.axis].second;
    dimension.kept = evenly_picked(all.size(), dimensions_.size() == 1 ? 500 : 64);
    std::ranges::stable_sort(dimension.kept, {}, [&](std::size_t index) { return all[index]; });
    std::vector<std::uint64_t> points;
    for (const std::uint64_t point : kept_points_) {
      for (const std::size_t index : dimension.kept) {
        points.push_back(point + index * dimension.stride);
      }
    }
    kept_points_ = std::move(points);
  }
  std::ranges::transform(kept_points_, std::back_inserter(kept_figures_), figures_at);
}

Series Slice::values(const Dimension& dimension) const {
  Series values;
  for (const std::size_t place : dimension.kept) {
    values.push_back(sweep_.axes()[dimension.axis].second[place]);
  }
  return values;
}

Series Slice::figure_values(std::size_t figure, double Figure::* field) const {
  Series values;
  for (const std::vector<Figure>& figures : kept_figures_) {
    values.push_back(figures[figure].*field);
  }
  return values;
}

/// Draws curves along the dimension with more values, for a few values of the other.
std::string Slice::curves(std::size_t figure) const {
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
            figure_axis(name, sampled, exact));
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

std::string Slice::heat_map(std::size_t figure) const {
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

std::string Slice::scatter(std::size_t figure, std::size_t axis) const {
  const auto& [parameter, all] = sweep_.axes()[axis];
  Series x;
  for (const std::uint64_t point : kept_points_) {
    x.push_back(all[point]);
  }
  const std::string& name = kept_figures_[0][figure].name;
  const Series sampled = figure_values(figure, &Figure::sampled);
  const Series exact = figure_values(figure, &Figure::exact);
  Plot plot(name + " against " + parameter, axis_for(parameter, x),
            figure_axis(name, sampled, exact));
  plot.points(x, exact, {colour::exact, "exact", 9, 0.6});
  plot.points(x, sampled, {colour::sampled, "sampled", 4.5});
  return plot.svg();
}

/// The axes of a sweep that vary and that formulas use; or its first axis, if there is none.
std::vector<Dimension> plotted_axes(const Sweep& sweep, const std::set<std::string>& used) {
  std::vector<Dimension> dimensions;
  std::uint64_t stride = sweep.size();
  for (std::size_t axis = 0; axis < sweep.axes().size(); ++axis) {
    const auto& [name, values] = sweep.axes()[axis];
    stride /= values.size();
    if (used.contains(name) && std::ranges::min(values) < std::ranges::max(values)) {
      dimensions.push_back({axis, stride});
    }
  }
  return dimensions.empty() ? std::vector<Dimension>{{0, 0}} : dimensions;
}

/// A table has one slice. A grid has one for its first two dimensions, and one for each other.
std::vector<Slice> slices_of(const Sweep& sweep, const std::vector<Dimension>& dimensions,
                             const FiguresAt& figures_at) {
  if (!sweep.is_grid()) {
    return {Slice(sweep, {}, figures_at)};
  }
  const auto others = dimensions.begin() + (dimensions.size() > 1 ? 2 : 1);
  std::vector<Slice> slices = {Slice(sweep, {dimensions.begin(), others}, figures_at)};
  for (auto other = others; other != dimensions.end(); ++other) {
    slices.emplace_back(sweep, std::vector{*other}, figures_at);
  }
  return slices;
}

}  // namespace

PageContent sweep_page_content(const Sweep& sweep, const std::set<std::string>& used,
                               const SweepOutcome& outcome, const FiguresAt& figures_at) {
  constexpr std::size_t most_bytes = 16 << 20;
  const std::vector<Dimension> dimensions = plotted_axes(sweep, used);
  const std::vector<Slice> slices = slices_of(sweep, dimensions, figures_at);
  const Slice& main = slices.front();
  PageContent content;
  std::size_t figure = 0;
  for (; figure < std::min(main.figures(), most_figures) && content.plots.size() < most_bytes;
       ++figure) {
    for (std::size_t k = 0; k < dimensions.size(); ++k) {
      content.plots += !sweep.is_grid() ? main.scatter(figure, dimensions[k].axis)
                       : k == 1         ? main.heat_map(figure)
                                        : slices[k == 0 ? 0 : k - 1].curves(figure);
    }
  }
  content.remarks = {fmt::format("Of {} points, {} failed. {} {}; summary.csv has them all.",
                                 grouped(outcome.points), grouped(outcome.failed),
                                 slices.size() > 1 ? "The heat maps show" : "The plots show",
                                 grouped(main.points()))};
  if (slices.size() > 1) {
    content.remarks.push_back("The parameters that a plot does not name are as in " +
                              sweep.describe(0) + ".");
  }
  if (figure < main.figures()) {
    content.remarks.push_back(
        fmt::format("The plots show the first {} of {} figures.", figure, main.figures()));
  }
  content.remarks.insert(content.remarks.end(), outcome.failures.begin(), outcome.failures.end());
  return content;
}

}  // namespace tallywalk
