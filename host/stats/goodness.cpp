#include "host/stats/goodness.hpp"

#include <algorithm>
#include <array>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

namespace tallywalk {
namespace {

/// With this many expected in every cell, the deviance follows chi-square far into the tail.
constexpr double least_expected = 20;
constexpr double coarse_cells = 16;

/// Returns x log(x/m) - (x - m) for x = m + excess: the log likelihood ratio of a Poisson count.
double half_deviance(double m, double excess) {
  const double t = excess / m;
  if (std::abs(t) < 1e-3) {
    return excess * t * (0.5 - t / 6 + t * t / 12);
  }
  return t <= -1 ? m : (m + excess) * std::log1p(t) - excess;
}

/// Returns Chernoff's bound on the chance that a share of probability p = 1 - q comes out `excess`
/// higher.
double chernoff_bound(double draws, double p, double q, double excess) {
  if (excess <= 0) {
    return 1;
  }
  return std::exp(-draws * (half_deviance(p, excess) + half_deviance(q, -excess)));
}

struct Cell {
  double seen = 0;
  double expected = 0;

  void operator+=(const Cell& other) {
    seen += other.seen;
    expected += other.expected;
  }
};

/// Joins runs of cells that expect under `target`. Every cell made expects `least_expected` or
/// more, unless it is the only one.
std::vector<Cell> pooled(const std::vector<Cell>& cells, double target) {
  std::vector<Cell> pools;
  Cell open;
  for (const Cell& cell : cells) {
    if (cell.expected >= target) {
      pools.push_back(cell);
      continue;
    }
    open += cell;
    if (open.expected >= target) {
      pools.push_back(std::exchange(open, {}));
    }
  }
  if (pools.empty() || open.expected >= least_expected) {
    pools.push_back(open);
  } else {
    pools.back() += open;
  }
  return pools;
}

/// Returns the p-value of the likelihood-ratio test. Each count is first moved up to `slack`
/// towards its expectation.
double deviance_p_value(const std::vector<Cell>& cells, double slack) {
  const auto freedom = static_cast<double>(cells.size() - 1);
  if (freedom == 0) {
    return 1;
  }
  // With few cells the counts are too discrete for chi-square, so they get a continuity correction.
  slack += freedom <= coarse_cells ? 0.5 : 0;
  double deviance = 0;
  double bias = 0;
  for (const auto& [seen, expected] : cells) {
    const double excess = seen - expected;
    deviance += 2 * half_deviance(expected, excess - std::clamp(excess, -slack, slack));
    bias += (1 + 1 / expected) / (6 * expected);
  }
  // Williams' correction matches the mean of the deviance to that of chi-square.
  deviance /= 1 + bias / freedom;
  if (deviance <= freedom / 2) {
    return 1;
  }
  using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return boost::math::gamma_q(freedom / 2, deviance / 2, InDouble());
}

/// Pooling hides a cell that is seldom or never visited behind its neighbours. This groups such
/// cells by the size of their probability, and looks for too many visits to a group.
double rare_p_value(const std::vector<Cell>& cells, double draws, double error_bound) {
  constexpr std::array<double, 7> ceilings = {0, 1e-8, 1e-6, 1e-4, 1e-2, 1, least_expected};
  std::array<Cell, ceilings.size() + 1> groups;
  for (const Cell& cell : cells) {
    groups[std::ranges::lower_bound(ceilings, cell.expected) - ceilings.begin()] += cell;
  }
  double least = 1;
  for (const auto& [seen, expected] : std::span(groups).first(ceilings.size())) {
    const double p = std::max(expected / draws + error_bound, std::numeric_limits<double>::min());
    least = std::min(least, chernoff_bound(draws, p, 1 - p, seen / draws - p));
  }
  return least * ceilings.size();
}

}  // namespace

double law_p_value(std::span<const std::uint64_t> counts, std::span<const double> p,
                   double error_bound) {
  const double draws = std::accumulate(counts.begin(), counts.end(), 0.0);
  if (draws == 0) {
    return 1;
  }
  if (!std::isfinite(std::reduce(p.begin(), p.end()))) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  std::vector<Cell> cells(counts.size());
  for (std::size_t k = 0; k < cells.size(); ++k) {
    cells[k] = {static_cast<double>(counts[k]), draws * p[k]};
  }
  // Fine cells see a local fault, and coarse ones a smooth one.
  const double slack = draws * error_bound;
  const std::vector<Cell> fine = pooled(cells, least_expected);
  double least = std::min(rare_p_value(cells, draws, error_bound), deviance_p_value(fine, slack));
  double tests = 2;
  if (fine.size() > coarse_cells) {
    least = std::min(least, deviance_p_value(pooled(fine, draws / coarse_cells), slack));
    ++tests;
  }
  return std::min(1.0, tests * least);
}

double binned_p_value(const Histogram& histogram, const Law& law, double error_bound) {
  if (law.width < histogram.width) {
    return binned_p_value(histogram, coarsened(law, histogram.width), error_bound);
  }
  // One more cell takes all that fell outside the law.
  std::vector<double> p = law.values;
  p.push_back(0);
  std::vector<std::uint64_t> counts(p.size());
  for (std::int64_t k = 0; k < std::ssize(histogram.values); ++k) {
    const std::int64_t state = histogram.first + k * histogram.width;
    const bool inside = state >= law.first && state <= law.last();
    counts[inside ? (state - law.first) / law.width : p.size() - 1] += histogram.values[k];
  }
  return law_p_value(counts, p, error_bound);
}

// Among laws with this variance that reach no further than b past the mean, the one on two points
// has the largest exponential moments (Hoeffding 1963, theorem 3), so its Chernoff bound serves.
double mean_p_value(double average, double draws, const BoundedLaw& law) {
  const double gap = std::abs(average - law.mean) - law.error;
  if (gap <= 0) {
    return 1;
  }
  if (law.variance <= 0) {
    return 0;
  }
  const double reach = average > law.mean ? law.high - law.mean : law.mean - law.low;
  const double b = std::max(reach, gap);
  const double whole = b * b + law.variance;
  const double chance = chernoff_bound(draws, law.variance / whole, b * b / whole, gap * b / whole);
  return std::min(2 * chance, 1.0);
}

double share_p_value(double share, double draws, double p, double error_bound) {
  const double nearest = std::clamp(share, p - error_bound, p + error_bound);
  return mean_p_value(share, draws, {nearest, nearest * (1 - nearest), 0, 1, 1e-15});
}

}  // namespace tallywalk
