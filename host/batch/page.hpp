// report.html: one file with the verdict, the study and plots, which loads nothing else.
#pragma once

#include <string>
#include <vector>

#include "host/io/figure.hpp"
#include "host/io/json_fwd.hpp"
#include "tallywalk/sweep.hpp"

namespace tallywalk {

/// Shows an evenly spread part of the points, so its size does not grow with the sweep.
class SweepPage {
 public:
  explicit SweepPage(const Sweep& sweep);

  /// The points that the page shows. Call `add` with the figures of each, in this order.
  const std::vector<std::uint64_t>& points() const { return kept_points_; }
  void add(std::vector<Figure> figures) { kept_figures_.push_back(std::move(figures)); }
  std::string html(const SweepOutcome& outcome, const Json& understood,
                   const std::string& summary) const;

 private:
  /// An axis that varies, and the places on it that are kept.
  struct Dimension {
    std::size_t axis;
    /// The points from one value of the axis to the next.
    std::uint64_t stride;
    std::vector<std::size_t> kept;
  };

  std::vector<double> values(const Dimension& dimension) const;
  std::vector<double> figure_values(std::size_t figure, double Figure::* field) const;
  std::string fixed_axes() const;
  std::string curves(std::size_t figure) const;
  std::string heat_map(std::size_t figure) const;
  std::string scatter(std::size_t figure, std::size_t axis) const;

  Sweep sweep_;
  /// Of a grid, the first two axes that vary.
  std::vector<Dimension> dimensions_;
  /// The first dimension changes slowest.
  std::vector<std::uint64_t> kept_points_;
  std::vector<std::vector<Figure>> kept_figures_;
};

}  // namespace tallywalk
