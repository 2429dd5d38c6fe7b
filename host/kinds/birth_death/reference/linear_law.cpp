#include "host/kinds/birth_death/reference/linear_law.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

namespace tallywalk {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
/// This is -log(1e-21). The recurrences start this far out, where the errors of their first values
/// are lost.
constexpr double tail_depth = 48.4;

/// Returns a product in which 0 times infinity is 0.
double times(double a, double b) {
  return a == 0 || b == 0 ? 0 : a * b;
}

/// Takes the log of the larger of two chances that add up to 1 from the smaller.
void sharpen(Chance& one, Chance& other) {
  Chance& larger = one.p > other.p ? one : other;
  larger.log = std::log1p(-std::min(one.p, other.p));
}

}  // namespace

// With d = lambda - mu and phi = (e^(d t) - 1)/d, alpha = mu phi/(1 + lambda phi) and
// beta = lambda phi/(1 + lambda phi). For d > 0, all terms are first divided by e^(d t).
LinearLaw::LinearLaw(const LinearRates& rates, double time) {
  const auto [lambda, mu, a] = rates;
  const double exponent = (lambda - mu) * time;
  const double size = std::abs(exponent);
  const double phi = size == 0 ? time : -std::expm1(-size) / std::abs(lambda - mu);
  const double rise = std::max(exponent, 0.0);
  const double whole = std::exp(-rise) + lambda * phi;
  const auto from_log = [&](double log) {
    return Chance{std::exp(log) / whole, log - std::log(whole)};
  };
  const auto from_rate = [&](double rate) {
    return Chance{rate * phi / whole, std::log(rate * phi / whole)};
  };
  growth_ = std::exp(exponent);
  odds_ = times(lambda * phi, std::max(growth_, 1.0));
  immigrants_ = times(a * phi, std::max(growth_, 1.0));
  shape_ = a == 0 ? 0 : a / lambda;
  rho_ = a * phi / whole;
  alpha_ = from_rate(mu);
  not_alpha_ = from_log(exponent - rise);
  beta_ = from_rate(lambda);
  not_beta_ = from_log(-rise);
  sharpen(alpha_, not_alpha_);
  sharpen(beta_, not_beta_);
}

// The cumulants k of the number of surviving families are composed with those, g, of one's size.
Cumulants LinearLaw::cumulants(Founders founders) const {
  const double survive = not_alpha_.p;
  const double k1 = founders.count * survive;
  const double k2 = founders.poisson ? k1 : k1 * alpha_.p;
  const double k3 = founders.poisson ? k1 : k2 * (alpha_.p - survive);
  const double k4 = founders.poisson ? k1 : k2 * (1 - 6 * alpha_.p * survive);
  const double g1 = 1 + odds_;
  const double g2 = odds_ * g1;
  const double g3 = g2 * (1 + 2 * odds_);
  const double g4 = g2 * (1 + 6 * g2);
  const double arrived = times(immigrants_, g1);
  return {.mean = times(founders.count, growth_) + immigrants_,
          .variance = times(k1, g2) + times(k2, g1 * g1) + arrived,
          .third = k1 * g3 + 3 * k2 * g1 * g2 + k3 * g1 * g1 * g1 + arrived * (1 + 2 * odds_),
          .fourth = k1 * g4 + k2 * (4 * g1 * g3 + 3 * g2 * g2) + 6 * k3 * g1 * g1 * g2 +
                    k4 * g1 * g1 * g1 * g1 + arrived * (1 + 6 * g2)};
}

double LinearLaw::extinct(Founders founders) const {
  const double each = founders.poisson ? -not_alpha_.p : alpha_.log;
  return std::exp(times(founders.count, each) + log_offspring(0, 0));
}

/// Returns the cumulant generating function, log E e^(theta N).
double LinearLaw::log_generating(Founders founders, double theta) const {
  const double x = std::expm1(theta);
  const double excess = growth_ * x / (1 - odds_ * x);
  double each = excess;
  if (!founders.poisson) {
    each = excess > -0.5 ? std::log1p(excess)
                         : std::log(alpha_.p + not_alpha_.p * std::exp(theta) / (1 - odds_ * x));
  }
  const double arrived =
      std::isinf(shape_) ? immigrants_ * x : -times(shape_, std::log1p(-odds_ * x));
  return times(founders.count, each) + arrived;
}

/// Any theta gives a Chernoff bound: above if it is positive, below if negative. This looks for a
/// good one whose size is at most `largest`.
double LinearLaw::tail_bound(Founders founders, double theta, double largest) const {
  const double sign = std::copysign(1.0, theta);
  const auto bound = [&](double size) {
    return (log_generating(founders, sign * size) + tail_depth) / size;
  };
  double size = std::min(std::abs(theta), largest);
  double best = bound(size);
  for (const double factor : {0.5, 2.0}) {
    while (true) {
      const double trial = std::min(size * factor, largest);
      const double value = bound(trial);
      if (!(value < best)) {
        break;
      }
      size = trial;
      best = value;
    }
  }
  return sign * best;
}

Envelope LinearLaw::range(Founders founders) const {
  const Cumulants moments = cumulants(founders);
  const double centre = std::round(moments.mean);
  if (moments.variance == 0) {
    return {centre, centre};
  }
  if (!std::isfinite(moments.variance)) {
    return {0, infinity};
  }
  constexpr double steepest = 64;
  const double theta = std::sqrt(2 * tail_depth / moments.variance);
  const double low = std::ceil(tail_bound(founders, -theta, steepest));
  const double high =
      std::floor(tail_bound(founders, theta, std::min(steepest, -0.95 * beta_.log)));
  const bool never_falls = !founders.poisson && alpha_.p == 0;
  const bool never_rises = !founders.poisson && beta_.p == 0 && rho_ == 0;
  return {never_falls ? std::max(low, founders.count) : std::clamp(low, 0.0, centre),
          never_rises ? std::min(high, founders.count) : std::max(high, centre)};
}

Piece LinearLaw::law(Founders founders, const Envelope& range) const {
  Piece piece{static_cast<std::int64_t>(range.low),
              std::vector<double>(static_cast<std::size_t>(range.high - range.low) + 1, 1.0)};
  if (piece.p.size() == 1) {
    return piece;
  }
  if (founders.poisson || founders.count == 0 || not_beta_.p <= alpha_.p) {
    fill_by_sums(founders, piece);
  } else {
    fill_by_ratios(founders.count, piece);
  }
  piece.scale(1 / piece.mass());
  return piece;
}

// The generating function has G'/G = gain/((1 - q s)(1 - beta s)) + rho/(1 - beta s). For q >= 0
// that is a recurrence in positive terms, where u holds G/(1 - beta s) and v holds u/(1 - q s).
void LinearLaw::fill_by_sums(Founders founders, Piece& piece) const {
  const bool fixed = !founders.poisson && founders.count > 0;
  const double q = fixed ? 1 - not_beta_.p / alpha_.p : beta_.p;
  const double gain = founders.count * not_alpha_.p * not_beta_.p / (fixed ? alpha_.p : 1);
  double u = 1;
  double v = 1;
  piece.p[0] = piece.first == 0 ? 1 : 0;
  for (std::int64_t k = 1; k < std::ssize(piece.p); ++k) {
    const double p = (gain * v + rho_ * u) * (1 / static_cast<double>(piece.first + k));
    u = p + beta_.p * u;
    v = u + q * v;
    piece.p[k] = p;
  }
}

// With c = 1 - alpha - beta > 0 and B(j) = (i - j)(c - alpha beta) + alpha (2 i beta + rho),
//   alpha (j + 1) p[j + 1] = B(j) p[j] + c (beta (j - 1) + rho) p[j - 1].
// Its terms are positive when it runs up to the root of B from below, and down to it from above.
void LinearLaw::fill_by_ratios(double founders, Piece& piece) const {
  const double alpha = alpha_.p;
  const double c = not_beta_.p - alpha;
  const double slope = c - alpha * beta_.p;
  const double level = alpha * (2 * founders * beta_.p + rho_);
  const auto state = [&](std::int64_t k) { return static_cast<double>(piece.first + k); };
  const auto middle = [&](double j) { return std::abs((founders - j) * slope + level); };
  const auto lower = [&](double j) { return c * (beta_.p * (j - 1) + rho_); };

  std::vector<double>& p = piece.p;
  const std::int64_t last = std::ssize(p) - 1;
  const double root = slope > 0 ? founders + level / slope + 1e-6 : infinity;
  const auto meet = static_cast<std::int64_t>(std::clamp(root, state(0), state(last)) - state(0));
  const auto edge_ratio = [&](std::int64_t outside, std::int64_t edge) {
    const auto from = static_cast<std::int64_t>(founders);
    const double beyond = outside < 0 ? -infinity : log_transition(from, outside);
    return std::isinf(beyond) ? 0 : std::exp(beyond - log_transition(from, edge));
  };
  // First each entry holds its ratio to its neighbour on the side of `meet`.
  double ratio = edge_ratio(piece.first - 1, piece.first);
  for (std::int64_t k = 0; k < meet; ++k) {
    const double j = state(k);
    p[k] = ratio = alpha * (j + 1) / (middle(j) + lower(j) * ratio);
  }
  ratio = edge_ratio(piece.last() + 1, piece.last());
  for (std::int64_t k = last; k > meet; --k) {
    const double j = state(k);
    p[k] = ratio = lower(j) / (middle(j) + alpha * (j + 1) * ratio);
  }
  for (std::int64_t k = meet - 1; k >= 0; --k) {
    p[k] *= p[k + 1];
  }
  for (std::int64_t k = meet + 1; k <= last; ++k) {
    p[k] *= p[k - 1];
  }
}

/// Returns the log of the chance that `families` surviving families and the immigrants' hold
/// `others` individuals besides one of each of those families.
double LinearLaw::log_offspring(double families, double others) const {
  if (std::isinf(shape_)) {
    return log_poisson(others, rho_);
  }
  const double shape = families + shape_;
  if (shape == 0) {
    return others == 0 ? 0 : -infinity;
  }
  return std::log(shape / (shape + others)) + log_binomial(others, shape, beta_, not_beta_);
}

// This is a sum over the number k of surviving families. Its terms are positive and log-concave, so
// it starts at the largest and stops where they no longer count.
double LinearLaw::log_transition(std::int64_t from, std::int64_t to) const {
  const auto i = static_cast<double>(from);
  const auto j = static_cast<double>(to);
  const double gain = not_alpha_.p * not_beta_.p;
  const auto next_over_this = [&](std::int64_t families) {
    const auto k = static_cast<double>(families);
    const double divisor = alpha_.p * (k + 1) * (k * beta_.p + rho_);
    return divisor == 0 ? infinity : gain * (i - k) * (j - k) / divisor;
  };
  const std::int64_t most = std::min(from, to);
  const auto counts = std::views::iota(std::int64_t{0}, most);
  const std::int64_t mode =
      std::ranges::partition_point(counts, [&](auto k) { return next_over_this(k) > 1; }) -
      counts.begin();
  const auto log_term = [&](double k) {
    return log_binomial(k, i - k, not_alpha_, alpha_) + log_offspring(k, j - k);
  };
  const auto top = static_cast<double>(mode);
  const double log_top = log_term(top);
  const double width = 1 / std::sqrt(1 / (i - top) + 1 / (j - top) + 1 / (top + 1) +
                                     beta_.p / (top * beta_.p + rho_));
  // The terms are a smooth bell, so every s-th of them gives the sum within 2 e^(-2 (pi
  // width/s)^2).
  if (width > 100) {
    const double stride = std::floor(0.75 * width);
    double sum = 1;
    for (int k = 1; k <= 11; ++k) {
      sum += std::exp(log_term(top + k * stride) - log_top) +
             std::exp(log_term(top - k * stride) - log_top);
    }
    return std::min(0.0, log_top + std::log(stride * std::fmin(sum, 23)));
  }
  double sum = 1;
  double term = 1;
  for (std::int64_t k = mode; k < most && term > 1e-17; ++k) {
    sum += term *= next_over_this(k);
  }
  term = 1;
  for (std::int64_t k = mode - 1; k >= 0 && term > 1e-17; --k) {
    sum += term /= next_over_this(k);
  }
  return std::min(0.0, log_top + std::log(sum));
}

}  // namespace tallywalk
