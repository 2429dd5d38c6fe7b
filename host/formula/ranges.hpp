// Encloses the values of a graph's vertices, given the bounds of the variables.
#pragma once

#include <span>
#include <vector>

#include "host/formula/graph.hpp"
#include "host/formula/interval.hpp"
#include "tallywalk/inputs.hpp"

namespace tallywalk {

/// Each vertex is enclosed once, when it or a later one is first asked for.
class Ranges {
 public:
  /// Variables past the end of `bounds` have none.
  explicit Ranges(std::span<const Bounds> bounds) : bounds_(bounds) {}

  /// An interval that holds the expression's value in every row.
  Interval operator()(Expression expression);
  bool is_never_negative(Expression expression) { return (*this)(expression).low >= 0; }

 private:
  Interval of_variable(std::size_t slot) const;
  Interval of_vertex(Expression vertex) const;

  std::span<const Bounds> bounds_;
  std::vector<Interval> known_;
};

}  // namespace tallywalk
