// Maps values to positions along one side of a plot, and picks its ticks.
#pragma once

#include <cmath>
#include <string>
#include <vector>

namespace tallywalk {

struct Tick {
  double value;
  std::string label;
};

class Axis {
 public:
  /// The axis is linear until `use_log` is called.
  Axis(std::string title) : title_(std::move(title)) {}
  Axis(const char* title) : title_(title) {}

  Axis& use_log(bool wanted = true);
  /// Keeps the ticks on whole numbers.
  Axis& use_integers();
  /// Puts these labels at 0, 1, ... in place of numbers.
  Axis& use_names(std::vector<std::string> names);

  const std::string& title() const { return title_; }
  bool can_show(double value) const { return std::isfinite(value) && (!log_ || value > 0); }
  /// Widens the range to hold `value`, if it can be shown.
  void include(double value);
  /// Fixes the range once all values are included, and adds `margin` of the range at each end that
  /// is not 0.
  void finish_range(double margin);
  /// A value's position, from 0 at the low end to 1 at the high one.
  double position(double value) const { return (scaled(value) - low_) / (high_ - low_); }
  std::vector<Tick> ticks() const;

 private:
  double scaled(double value) const { return log_ ? std::log10(value) : value; }
  std::vector<Tick> named_ticks() const;
  std::vector<Tick> decade_ticks() const;

  std::string title_;
  bool log_ = false;
  bool integers_ = false;
  std::vector<std::string> names_;
  double low_ = INFINITY;
  double high_ = -INFINITY;
};

/// Whether values are all positive and so spread out that they suit a log axis.
bool spans_decades(const std::vector<double>& values);

}  // namespace tallywalk
