// Finds how formulas depend on the time: where they jump, and where they change much.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "host/formula/graph.hpp"

namespace tallywalk {

inline constexpr std::size_t max_time_jumps = 200'000;

struct TimeDependence {
  bool on_time = false;
  bool on_others = false;
  /// Whether the time enters other than through steps. A step is a comparison or a floor that no
  /// other variable enters.
  bool smooth = false;
};

/// The dependence of some expressions, and of all below them, on the time.
class TimeAnalysis {
 public:
  TimeAnalysis(Graph& graph, std::span<const Expression> roots, int time_slot);

  const TimeDependence& of(Expression vertex) const { return dependence_.at(vertex); }
  /// The largest parts that are functions of the time alone.
  const std::vector<Expression>& factors() const { return factors_; }
  /// An expression in the time alone, as a formula whose slot 0 is the time.
  Formula in_time(Expression expression) const;

  /// The moments after `start`, up to `end`, at which a step takes a new value. Throws an
  /// `InputError` about `key` if there are too many.
  std::vector<double> jumps(double start, double end, const std::string& key) const;
  /// Adds moments to the increasing `boundaries` until the smooth factors stay, on average, within
  /// a quarter of their largest size between two neighbours.
  std::vector<double> refined(std::vector<double> boundaries) const;

 private:
  std::vector<Expression> steps_by_row() const;

  Graph& graph_;
  std::map<Expression, TimeDependence> dependence_;
  std::vector<Expression> factors_;
  std::vector<Expression> steps_;
};

/// The last double before `time`.
double just_before(double time);

/// The increasing list of the numbers in either.
std::vector<double> sorted_union(std::vector<double> first, std::span<const double> second);

}  // namespace tallywalk
