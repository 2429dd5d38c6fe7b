#include "host/io/plots/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/io/plots/markup.hpp"

namespace tallywalk {
namespace {

constexpr double width = 560;
constexpr double height = 380;
constexpr double top = 58;
constexpr double bottom = height - 50;
/// The approximate width of a character in a label.
constexpr double letter_width = 7.2;

std::string text(double x, double y, const char* anchor, std::string_view words,
                 const char* more = "") {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}"{}>{}</text>)", x, y, anchor,
                     more, escaped(words));
}

std::string stroked(const std::string& path, const Pen& pen) {
  return fmt::format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="{}" opacity="{}" )"
                     R"(stroke-linecap="round" stroke-linejoin="round"{}/>)",
                     path, pen.colour, pen.width, pen.opacity,
                     pen.dashed ? R"( stroke-dasharray="5 5")" : "");
}

std::string box(double x0, double y0, double x1, double y1, const std::string& colour,
                double opacity = 1) {
  return fmt::format(R"(<path d="M{:.1f} {:.1f}H{:.1f}V{:.1f}H{:.1f}z" fill="{}" opacity="{}" )"
                     R"(shape-rendering="crispEdges"/>)",
                     x0, y0, x1, y1, x0, colour, opacity);
}

std::string colour_scale(const Axis& scale, double left) {
  constexpr int shades = 48;
  const auto level = [](double share) { return bottom - share * (bottom - top); };
  std::string svg;
  for (int k = 0; k < shades; ++k) {
    svg += box(left, level((k + 1.0) / shades), left + 12, level(1.0 * k / shades),
               colour::ramp((k + 0.5) / shades));
  }
  for (const Tick& tick : scale.ticks()) {
    svg += text(left + 17, level(scale.position(tick.value)) + 4, "start", tick.label);
  }
  return svg;
}

}  // namespace

const char* colour::numbered(std::size_t index) {
  constexpr std::array colours = {sampled, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", exact};
  return colours[index % colours.size()];
}

std::string colour::ramp(double share) {
  constexpr std::array<std::array<double, 3>, 5> stops = {
      {{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}};
  const double position = std::clamp(share, 0.0, 0.9999) * (stops.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const auto part = [&](int k) {
    return static_cast<int>(
        std::lerp(stops[below][k], stops[below + 1][k], position - std::floor(position)));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", part(0), part(1), part(2));
}

Plot::Plot(std::string title, Axis x, Axis y)
    : title_(std::move(title)), x_(std::move(x)), y_(std::move(y)), right_(width - 20) {}

double Plot::page_x(double x) const {
  return left_ + x_.position(x) * (right_ - left_);
}

double Plot::page_y(double y) const {
  return bottom - y_.position(y) * (bottom - top);
}

void Plot::add(const Series& x, const Series& y, const Pen& pen, Mark mark) {
  std::ranges::for_each(x, [&](double value) { x_.include(value); });
  std::ranges::for_each(y, [&](double value) { y_.include(value); });
  marks_.push_back(std::move(mark));
  if (!pen.name.empty() &&
      std::ranges::any_of(y, [&](double value) { return y_.can_show(value); })) {
    named_.push_back(pen);
  }
}

/// The data of an SVG path. `between` is the command that leads to each point after the first of a
/// run.
std::string Plot::path(const Series& x, const Series& y, const char* between) const {
  std::string path;
  bool joined = false;
  for (std::size_t k = 0; k < y.size(); ++k) {
    const bool shown = x_.can_show(x[k]) && y_.can_show(y[k]);
    if (shown) {
      path += fmt::format("{}{:.1f} {:.1f}", joined ? between : "M", page_x(x[k]), page_y(y[k]));
    }
    joined = shown;
  }
  return path;
}

void Plot::line(const Series& x, const Series& y, const Pen& pen) {
  add(x, y, pen, [=](const Plot& plot) { return stroked(plot.path(x, y, "L"), pen); });
}

void Plot::steps(const Series& x, const Series& y, const Pen& pen) {
  Series corners_x;
  Series corners_y;
  for (std::size_t k = 0; k < y.size(); ++k) {
    corners_x.insert(corners_x.end(), {x[k], x[std::min(k + 1, x.size() - 1)]});
    corners_y.insert(corners_y.end(), {y[k], y[k]});
  }
  line(corners_x, corners_y, pen);
}

void Plot::points(const Series& x, const Series& y, const Pen& pen) {
  // A line of no length with round ends is a dot.
  add(x, y, pen, [=](const Plot& plot) {
    std::string dots;
    for (std::size_t k = 0; k < y.size(); ++k) {
      const std::string at = plot.path({x[k]}, {y[k]}, "");
      dots += at.empty() ? "" : at + "h0";
    }
    return stroked(dots, pen);
  });
}

void Plot::band(const Series& x, const Series& low, const Series& high, const Pen& pen) {
  Series around_x = x;
  Series around_y = low;
  around_x.insert(around_x.end(), x.rbegin(), x.rend());
  around_y.insert(around_y.end(), high.rbegin(), high.rend());
  add(around_x, around_y, pen, [=](const Plot& plot) {
    return fmt::format(R"(<path d="{}" fill="{}" opacity="{}"/>)",
                       plot.path(around_x, around_y, "L"), pen.colour, pen.opacity);
  });
}

void Plot::bars(const Series& edges, const Series& heights, const Pen& pen) {
  y_.include(0);
  add(edges, heights, pen, [=](const Plot& plot) {
    const double gap = heights.size() <= 50 ? 0.5 : 0;
    std::string svg;
    for (std::size_t k = 0; k < heights.size(); ++k) {
      if (heights[k] > 0 && std::isfinite(heights[k])) {
        svg += box(plot.page_x(edges[k]) + gap, plot.page_y(heights[k]),
                   plot.page_x(edges[k + 1]) - gap, bottom, pen.colour, pen.opacity);
      }
    }
    return svg;
  });
}

void Plot::cells(const Series& x_edges, const Series& y_edges, const Series& values) {
  margin_ = 0;
  right_ = width - 92;
  Axis scale = Axis("").use_log(spans_decades(values));
  std::ranges::for_each(values, [&](double value) { scale.include(value); });
  scale.finish_range(0);
  add(x_edges, y_edges, {}, [=](const Plot& plot) {
    std::string svg = colour_scale(scale, plot.right_ + 12);
    const std::size_t rows = y_edges.size() - 1;
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (scale.can_show(values[k])) {
        svg += box(plot.page_x(x_edges[k / rows]), plot.page_y(y_edges[k % rows]),
                   plot.page_x(x_edges[k / rows + 1]), plot.page_y(y_edges[k % rows + 1]),
                   colour::ramp(scale.position(values[k])));
      }
    }
    return svg;
  });
}

std::string Plot::axes() const {
  std::string svg;
  for (const Tick& tick : y_.ticks()) {
    const double y = page_y(tick.value);
    svg += stroked(fmt::format("M{:.1f} {:.1f}H{}", left_, y, right_), {"#e6e6e6", "", 1});
    svg += text(left_ - 7, y + 4, "end", tick.label);
  }
  double free_from = 0;
  for (const Tick& tick : x_.ticks()) {
    const double x = page_x(tick.value);
    const double reach = letter_width * static_cast<double>(tick.label.size()) / 2;
    svg += stroked(fmt::format("M{:.1f} {}v5", x, bottom), {"#444", "", 1});
    if (x - reach >= free_from) {
      svg += text(x, bottom + 19, "middle", tick.label);
      free_from = x + reach + 4;
    }
  }
  return svg + stroked(fmt::format("M{:.1f} {}H{}", left_, bottom, right_), {"#444", "", 1}) +
         text((left_ + right_) / 2, height - 10, "middle", x_.title(), R"( font-size="14")") +
         text(-(top + bottom) / 2, 17, "middle", y_.title(),
              R"svg( font-size="14" transform="rotate(-90)")svg") +
         text(left_, 21, "start", title_, R"( font-size="15" font-weight="bold")");
}

std::string Plot::legend() const {
  std::string svg;
  double x = left_;
  for (const Pen& pen : named_) {
    svg += box(x, 34, x + 11, 45, pen.colour, pen.opacity) + text(x + 15, 44, "start", pen.name);
    x += 28 + letter_width * static_cast<double>(pen.name.size());
  }
  return svg;
}

std::string Plot::svg() {
  x_.finish_range(margin_ / 2);
  y_.finish_range(margin_);
  left_ = 56;
  for (const Tick& tick : y_.ticks()) {
    left_ = std::max(left_, 34 + letter_width * static_cast<double>(tick.label.size()));
  }
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {} {}" role="img" aria-label="{}" )"
      R"(font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#222">)",
      width, height, escaped(title_));
  svg += axes() + legend();
  for (const Mark& mark : marks_) {
    svg += mark(*this);
  }
  return svg + "</svg>\n";
}

}  // namespace tallywalk
