#include "host/formula/linear.hpp"

#include "host/formula/evaluate.hpp"

namespace tallywalk {
namespace {

/// An empty value is one that is not known to be linear.
struct Lines {
  using Value = std::optional<Line>;
  int x;

  static Value constant(double value) { return Line{0, value}; }
  Value variable(int slot) const { return slot == x ? Value(Line{1, 0}) : std::nullopt; }

  static Value apply(Op op, const Value& a, const Value& b, const Value& c) {
    if (op == Op::choose && a && a->slope == 0) {
      return a->intercept != 0 ? b : c;
    }
    if (!a || !b || !c) {
      return std::nullopt;
    }
    if (a->slope == 0 && b->slope == 0 && c->slope == 0) {
      return constant(operation(op).apply(a->intercept, b->intercept, c->intercept));
    }
    return combine(op, *a, *b);
  }

  static Line scaled(Line line, double factor) {
    return {line.slope * factor, line.intercept * factor};
  }

  static bool never_below(Line a, Line b) {
    return a.slope >= b.slope && a.intercept >= b.intercept;
  }

  static Value combine(Op op, Line a, Line b) {
    switch (op) {
      case Op::add:
        return Line{a.slope + b.slope, a.intercept + b.intercept};
      case Op::subtract:
        return Line{a.slope - b.slope, a.intercept - b.intercept};
      case Op::negate:
        return scaled(a, -1);
      case Op::multiply:
        if (a.slope != 0 && b.slope != 0) {
          return std::nullopt;
        }
        return a.slope == 0 ? scaled(b, a.intercept) : scaled(a, b.intercept);
      case Op::divide:
        return b.slope == 0 ? Value(Line{a.slope / b.intercept, a.intercept / b.intercept})
                            : std::nullopt;
      case Op::power:
        return b.slope == 0 && b.intercept == 1 ? Value(a) : std::nullopt;
      case Op::max:
        return never_below(a, b) ? Value(a) : never_below(b, a) ? Value(b) : std::nullopt;
      default:
        return std::nullopt;
    }
  }
};

}  // namespace

std::optional<Line> as_line(const Formula& formula, int variable) {
  return evaluate(formula, Lines{variable});
}

}  // namespace tallywalk
