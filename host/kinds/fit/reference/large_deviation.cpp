// Where the rates b and d are locally constant, the time to rise by one state has the Laplace
// transform 2 b / (s + r), with s = b + d + z and r^2 = s^2 - 4 b d. The estimate is the saddle
// point of e^(z t) times the product of those transforms, where the times 1 / r add up to t. The
// transforms exist for z >= -V, with V = (sqrt(b) - sqrt(d))^2, and a path with time to spare waits
// where V is least.
#include "host/kinds/fit/reference/large_deviation.hpp"

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <cmath>
#include <limits>
#include <numbers>

namespace tallywalk {
namespace {

constexpr std::int64_t max_samples = 6;

/// The rates at one of the states that stand for the path.
struct Sample {
  explicit Sample(const Rates& at)
      : rates(at),
        potential(std::pow(std::sqrt(at.birth) - std::sqrt(at.death), 2)),
        coupling(4 * std::sqrt(at.birth * at.death)) {}

  /// Returns r, the speed of the path at this state.
  double speed(double z) const { return std::sqrt((potential + z) * (potential + z + coupling)); }

  Rates rates;
  double potential;
  double coupling;
};

using Samples = boost::container::static_vector<Sample, max_samples>;

/// Finds z by Newton's method on the mean speed, which is concave in z, starting from its left.
double saddle_point(const Samples& samples, double least_potential, double wanted_speed) {
  double z = 1e-9 * (wanted_speed + least_potential) - least_potential;
  for (int round = 0; round < 12; ++round) {
    double slowness = 0;
    double slope = 0;
    for (const Sample& sample : samples) {
      const double inverse = 1 / sample.speed(z);
      slowness += inverse;
      slope += (sample.potential + z + sample.coupling / 2) * inverse * inverse * inverse;
    }
    const auto count = static_cast<double>(samples.size());
    const double shortfall = wanted_speed - count / slowness;
    if (!(shortfall > 1e-4 * wanted_speed)) {
      break;
    }
    z += shortfall * slowness * slowness / (count * slope);
  }
  return z;
}

}  // namespace

double large_deviation_estimate(const Process& process, const Transition& transition, double time) {
  constexpr double impossible = -std::numeric_limits<double>::infinity();
  const bool rises = transition.to > transition.from;
  const std::int64_t distance = std::abs(transition.to - transition.from);
  const std::int64_t count = std::min(distance, max_samples);
  const Sample end(process.rates(transition.to, time));
  if (!end.rates.valid()) {
    return impossible;
  }
  Samples samples;
  double least_potential = end.potential;
  for (std::int64_t k = 0; k < count; ++k) {
    const std::int64_t offset = (2 * k + 1) * distance / (2 * count);
    const Rates rates = process.rates(transition.from + (rises ? offset : -offset), time);
    if (!rates.valid() || (rises ? rates.birth : rates.death) == 0) {
      return impossible;
    }
    least_potential = std::min(least_potential, samples.emplace_back(rates).potential);
  }
  const auto length = static_cast<double>(distance);
  const double z = count == 0 ? -least_potential
                              : saddle_point(samples, least_potential, length / transition.time);
  double log_p = z * transition.time;
  for (const Sample& sample : samples) {
    const auto [birth, death] = sample.rates;
    log_p += length / static_cast<double>(count) *
             std::log(2 * (rises ? birth : death) / (birth + death + z + sample.speed(z)));
  }
  const double variance = std::min(length + end.coupling / 2 * transition.time,
                                   8 * static_cast<double>(transition.to + 16));
  log_p -= std::log1p(2 * std::numbers::pi * variance) / 2;
  return std::isnan(log_p) ? impossible : std::min(log_p, 0.0);
}

}  // namespace tallywalk
