#include "host/kinds/fit/reference/linear_noise.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace tallywalk {
namespace {

/// The integral of e^(rate s) from 0 to `time`.
double integrated_growth(double rate, double time) {
  return rate == 0 ? time : std::expm1(rate * time) / rate;
}

}  // namespace

double NormalLaw::log_p(std::int64_t n) const {
  const double width = variance + 0.2;
  const double gap = static_cast<double>(n) - mean;
  return -(gap * gap / width + std::log(2 * std::numbers::pi * width)) / 2;
}

// Each step solves the equations of the mean and the variance for a drift that is linear.
std::optional<Diffused> diffuse(const Process& process, NormalLaw law, double start,
                                double duration) {
  constexpr int steps = 12;
  const double step = duration / steps;
  auto& [mean, variance] = law;
  double events = 0;
  for (int k = 0;; ++k) {
    const double sd = std::sqrt(variance);
    if (const bool is_normal = mean > 4 * sd + 2 && mean < 1e15; !is_normal) {
      return std::nullopt;
    }
    if (k == steps) {
      return Diffused{law, events};
    }
    const double low = std::floor(mean - sd - 1);
    const double width = std::ceil(mean + sd + 1) - low;
    const double time = start + (k + 0.5) * step;
    const Rates below = process.rates(static_cast<std::int64_t>(low), time);
    const Rates above = process.rates(static_cast<std::int64_t>(low + width), time);
    if (!below.valid() || !above.valid()) {
      return std::nullopt;
    }
    const double slope = (above.birth - above.death - below.birth + below.death) / width;
    const double change =
        (below.birth - below.death + slope * (mean - low)) * integrated_growth(slope, step);
    const double noise =
        std::max(0.0, std::lerp(below.birth + below.death, above.birth + above.death,
                                (mean + change / 2 - low) / width));
    mean += change;
    variance += (2 * slope * variance + noise) * integrated_growth(2 * slope, step);
    events += noise * step;
  }
}

WeightedLaw summarise(const LogDensity& log_weight, std::int64_t low, std::int64_t high) {
  const std::int64_t stride = 1 + (high - low) / 32;
  std::vector<double> logs;
  for (std::int64_t n = low; n <= high; n += stride) {
    logs.push_back(log_weight(n));
  }
  const double largest = std::ranges::max(logs);
  double sum = 0;
  double first = 0;
  double second = 0;
  for (std::size_t k = 0; k < logs.size(); ++k) {
    const double weight = logs[k] == largest ? 1 : std::exp(logs[k] - largest);
    const auto offset = static_cast<double>(k) * static_cast<double>(stride);
    sum += weight;
    first += weight * offset;
    second += weight * offset * offset;
  }
  const double shift = first / sum;
  return {{static_cast<double>(low) + shift, std::max(0.0, second / sum - shift * shift)},
          largest + std::log(sum * static_cast<double>(stride))};
}

}  // namespace tallywalk
