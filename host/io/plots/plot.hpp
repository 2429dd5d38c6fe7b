// A plot as an SVG element that stands alone, so that it can be lifted out of the page.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/io/plots/axis.hpp"

namespace tallywalk {

using Series = std::vector<double>;

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
namespace colour {
inline constexpr const char* sampled = "#0072b2";
inline constexpr const char* exact = "#d55e00";
inline constexpr const char* guide = "#888888";
const char* numbered(std::size_t index);
/// The colour of a share from 0 to 1, on a scale from dark to light.
std::string ramp(double share);
}  // namespace colour

struct Pen {
  std::string colour;
  /// A mark with a name has an entry in the legend.
  std::string name = {};
  /// The width of a line, or the diameter of a point.
  double width = 2;
  double opacity = 1;
  bool dashed = false;
};

/// A plot of two axes. Marks are drawn in the order added. Values that the axes cannot show are
/// left out.
class Plot {
 public:
  Plot(std::string title, Axis x, Axis y);

  void line(const Series& x, const Series& y, const Pen& pen);
  /// Draws a step function, in which each value holds until the next x.
  void steps(const Series& x, const Series& y, const Pen& pen);
  void points(const Series& x, const Series& y, const Pen& pen);
  void band(const Series& x, const Series& low, const Series& high, const Pen& pen);
  /// Draws bars. Bar k stands between edges k and k + 1.
  void bars(const Series& edges, const Series& heights, const Pen& pen);
  /// Draws a heat map with its colour scale. `values` runs over y fastest.
  void cells(const Series& x_edges, const Series& y_edges, const Series& values);

  /// Fixes the axes and returns the SVG element. No mark can be added after it.
  std::string svg();

 private:
  /// Marks are kept until the axes are known.
  using Mark = std::function<std::string(const Plot&)>;

  void add(const Series& x, const Series& y, const Pen& pen, Mark mark);
  double page_x(double x) const;
  double page_y(double y) const;
  std::string path(const Series& x, const Series& y, const char* between) const;
  std::string axes() const;
  std::string legend() const;

  std::string title_;
  Axis x_;
  Axis y_;
  std::vector<Mark> marks_;
  std::vector<Pen> named_;
  double margin_ = 0.04;
  double left_ = 0;
  double right_;
};

}  // namespace tallywalk
