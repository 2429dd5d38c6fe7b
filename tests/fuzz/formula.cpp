#include <cmath>

#include "host/formula/interval.hpp"
#include "host/formula/linear.hpp"
#include "host/formula/parse.hpp"
#include "tests/fuzz/target.hpp"

/// A formula that parses must evaluate, and to a value within the bounds that thinning relies on.
void tallywalk::fuzz(std::string_view bytes) {
  static const Scope scope{
      {"n", "t"}, {{"k", 2.5}}, std::make_shared<DataTable>(DataTable{{"y"}, {{0, -1.5, 7}}})};
  const Formula formula = parse_formula(bytes, scope, "birth");
  as_line(formula, 0);
  const double value = formula({3, 0.25});
  const Interval bounds = enclose(formula, {{2, 5}, {0, 1}});
  if (!bounds.maybe_undefined && (std::isnan(value) || value < bounds.low || value > bounds.high)) {
    __builtin_trap();
  }
}
