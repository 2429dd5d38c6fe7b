#include "host/formula/ranges.hpp"

namespace tallywalk {

Interval Ranges::operator()(Expression expression) {
  while (std::ssize(known_) <= expression.id) {
    known_.push_back(of_vertex({expression.graph, static_cast<int>(known_.size())}));
  }
  return known_[expression.id];
}

Interval Ranges::of_variable(std::size_t slot) const {
  const Bounds bounds = slot < bounds_.size() ? bounds_[slot] : Bounds();
  return {bounds.low, bounds.high};
}

Interval Ranges::of_vertex(Expression vertex) const {
  const auto argument = [&](std::size_t k) {
    return known_[vertex->arguments[std::min(k, vertex->arguments.size() - 1)].id];
  };
  switch (vertex->op) {
    case Op::constant:
      return Interval::point(vertex->value);
    case Op::variable:
      return of_variable(vertex->slot);
    case Op::column:
    case Op::indexed: {
      Interval range = {Interval::infinity, -Interval::infinity};
      for (const double cell : vertex.graph->column(vertex->slot)) {
        range = hull(range, vertex->op == Op::column ? Interval::point(cell)
                                                     : of_variable(static_cast<std::size_t>(cell)));
      }
      return range;
    }
    case Op::sum: {
      const auto rows = static_cast<double>(vertex.graph->column(vertex->slot).size());
      return enclose(Op::multiply, {rows, rows}, argument(0), argument(0));
    }
    case Op::maximum:
      return argument(0);
    default:
      return enclose(vertex->op, argument(0), argument(1), argument(2));
  }
}

}  // namespace tallywalk
