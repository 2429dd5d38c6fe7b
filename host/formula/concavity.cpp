#include "host/formula/concavity.hpp"

#include "host/formula/ranges.hpp"

namespace tallywalk {
namespace {

/// What is known of a function. An affine one is both convex and concave.
struct Shape {
  bool convex = false;
  bool concave = false;

  bool is_affine() const { return convex && concave; }
  Shape operator-() const { return {concave, convex}; }
  Shape operator+(Shape other) const { return {convex && other.convex, concave && other.concave}; }
};

class ShapeRules {
 public:
  ShapeRules(const Graph& graph, std::span<const Bounds> bounds)
      : ranges_(bounds), shapes_(graph.size()) {}

  Shape operator()(Expression root) {
    for (const Expression vertex : root.graph->below({&root, 1})) {
      shapes_[vertex.id] =
          !vertex->varies || vertex->arguments.empty() ? Shape{true, true} : composed(vertex);
    }
    return shapes_[root.id];
  }

 private:
  /// The shape of a function times, or divided by, a factor that no variable enters.
  Shape scaled(Shape shape, Expression factor) {
    if (factor->varies) {
      return {};
    }
    const Interval range = ranges_(factor);
    return range.low >= 0 ? shape : range.high <= 0 ? -shape : shape + -shape;
  }

  Shape composed(Expression vertex) {
    const Shape a = shapes_[vertex[0].id];
    const Shape b = shapes_[vertex->arguments.back().id];
    // clang-format off
    switch (vertex->op) {
      case Op::sum: return a;
      case Op::negate: return -a;
      case Op::add: return a + b;
      case Op::subtract: return a + -b;
      case Op::multiply: case Op::multiply_no_nan: return vertex[0]->varies ? scaled(a, vertex[1]) : scaled(b, vertex[0]);
      case Op::divide: return scaled(a, vertex[1]);
      case Op::power: return {.convex = a.is_affine() && (vertex[1].is(2) || vertex[1].is(4))};
      case Op::abs: return {.convex = a.is_affine()};
      case Op::lgamma: return {.convex = a.is_affine() && ranges_.is_never_negative(vertex[0])};
      case Op::exp: case Op::expm1: case Op::log1p_exp: case Op::log_add_exp: case Op::max: return {.convex = (a + b).convex};
      case Op::log: case Op::log1p: case Op::sqrt: case Op::min: return {.concave = (a + b).concave};
      case Op::log_erfc: return {.concave = a.convex};
      default: return {};
    }
    // clang-format on
  }

  Ranges ranges_;
  std::vector<Shape> shapes_;
};

}  // namespace

bool is_concave(const Formula& formula, std::span<const Bounds> bounds) {
  Graph graph;
  const Expression root = graph.add(formula);
  return ShapeRules(graph, bounds)(root).concave;
}

}  // namespace tallywalk
