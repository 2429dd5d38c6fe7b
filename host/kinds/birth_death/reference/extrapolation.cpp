#include "host/kinds/birth_death/reference/extrapolation.hpp"

#include <cmath>

#include "host/kinds/birth_death/reference/resolvent.hpp"

namespace tallywalk {
namespace {

/// Each substep is p -> 2 R p - p. An even number of them treats the stiffest parts alike.
std::vector<double> midpoint_rule(const std::function<RateTable(double)>& rates_at,
                                  std::span<const double> start, double from, double to,
                                  int substeps) {
  const double substep = (to - from) / substeps;
  std::vector<double> p(start.begin(), start.end());
  std::vector<double> halfway;
  for (int k = 0; k < substeps; ++k) {
    halfway = p;
    Resolvent(rates_at(from + (k + 0.5) * substep), substep / 2).apply(halfway);
    for (std::size_t j = 0; j < p.size(); ++j) {
      p[j] = 2 * halfway[j] - p[j];
    }
  }
  return p;
}

}  // namespace

Extrapolation extrapolate(const std::function<RateTable(double)>& rates_at,
                          std::span<const double> p, double from, double to, double tolerance) {
  // The last row of Neville's table.
  std::vector<std::vector<double>> row = {midpoint_rule(rates_at, p, from, to, 2)};
  Extrapolation result{.columns = 1};
  do {
    const int columns = ++result.columns;
    result.p = midpoint_rule(rates_at, p, from, to, 2 * columns);
    for (int k = 1; k < columns; ++k) {
      const double ratio = static_cast<double>(columns) / (columns - k);
      const double weight = 1 / (ratio * ratio - 1);
      std::vector<double>& above = row[k - 1];
      result.error = 0;
      for (std::size_t j = 0; j < p.size(); ++j) {
        const double correction = weight * (result.p[j] - above[j]);
        above[j] = result.p[j];
        result.p[j] += correction;
        result.error += std::abs(correction);
      }
    }
    row.push_back(result.p);
  } while (result.error > tolerance && result.columns < Extrapolation::max_columns);
  return result;
}

}  // namespace tallywalk
