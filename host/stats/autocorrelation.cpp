#include "host/stats/autocorrelation.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cassert>
#include <cmath>
#include <numbers>

namespace tallywalk {
namespace {

/// Most sums stop after a few lags. Past these, one Fourier transform for all is cheaper.
constexpr std::size_t lags_at_a_time = 8;
constexpr std::size_t most_direct_lags = 32;
/// This many values stay in the first-level cache while several lags pass over them.
constexpr std::size_t piece = 2048;

Eigen::Map<const Eigen::VectorXd> run_of(const double* first, std::size_t count) {
  return {first, static_cast<Eigen::Index>(count)};
}

/// One place in several complex series, which are transformed side by side.
struct ComplexLanes {
  static constexpr int count = 2;
  using Part = Eigen::Array<double, count, 1>;
  Part real = Part::Zero();
  Part imaginary = Part::Zero();
};

/// A radix-2 Fourier transform by decimation in frequency, for a power of two of places. It leaves
/// frequency k at the place whose bits are those of k in reverse. Eigen's own transform takes one
/// series at a time, and is several times slower.
class FourierTransform {
 public:
  explicit FourierTransform(std::size_t size) : size_(size), roots_(size), places_(size) {
    for (std::size_t k = 1; k < size; ++k) {
      places_[k] = places_[k / 2] / 2 + k % 2 * (size / 2);
    }
    for (std::size_t k = 0; k < size / 2; ++k) {
      const double angle = -2 * std::numbers::pi * k / size;
      // A quarter turn only swaps the parts.
      roots_[size / 2 + k] = k < size / 4 || k == 0
                                 ? Root{std::cos(angle), std::sin(angle)}
                                 : Root{roots_[size / 4 + k].sine, -roots_[size / 4 + k].cosine};
    }
    for (std::size_t k = size / 2; k-- > 1;) {
      roots_[k] = roots_[2 * k];
    }
  }

  void operator()(ComplexLanes* series) const { transform(series, size_); }

  /// Returns the place of a frequency.
  std::size_t place(std::size_t frequency) const { return places_[frequency]; }

 private:
  struct Root {
    double cosine;
    double sine;
  };

  void transform(ComplexLanes* series, std::size_t size) const {
    // A long series is halved until the parts fit the first-level cache.
    const std::size_t least_half = size > piece / 4 ? size / 2 : 1;
    for (std::size_t half = size / 2; half >= least_half; half /= 2) {
      for (ComplexLanes* low = series; low != series + size; low += 2 * half) {
        for (std::size_t k = 0; k < half; ++k) {
          const ComplexLanes a = low[k];
          const ComplexLanes b = low[half + k];
          const ComplexLanes gap = {a.real - b.real, a.imaginary - b.imaginary};
          const auto [cosine, sine] = roots_[half + k];
          low[k] = {a.real + b.real, a.imaginary + b.imaginary};
          low[half + k] = {gap.real * cosine - gap.imaginary * sine,
                           gap.real * sine + gap.imaginary * cosine};
        }
      }
    }
    if (least_half > 1) {
      transform(series, least_half);
      transform(series + least_half, least_half);
    }
  }

  std::size_t size_;
  /// Entry h + k is exp(-i pi k/h), for each power of two h and k < h.
  std::vector<Root> roots_;
  std::vector<std::size_t> places_;
};

}  // namespace

ChainSpread::ChainSpread(std::vector<double> values, std::size_t length)
    : deviations_(std::move(values)), length_(length), chains_(deviations_.size() / length) {
  assert(chains_ >= 2 && chains_ * length_ == deviations_.size());
  Eigen::Map<Eigen::MatrixXd> chains(deviations_.data(), length_, chains_);
  const Eigen::RowVectorXd means = chains.colwise().mean();
  chains.rowwise() -= means;
  between_ = (means.array() - means.mean()).square().sum() / (chains_ - 1);
  autocovariances_ = {chains.squaredNorm() / deviations_.size()};
}

double ChainSpread::rhat() const {
  const double n = length_;
  return std::sqrt((between_ / autocovariances_[0] + 1) * (n - 1) / n);
}

void ChainSpread::add_lags_directly() {
  const std::size_t first = autocovariances_.size();
  autocovariances_.resize(std::min(length_, first + lags_at_a_time));
  for (std::size_t chain = 0; chain < chains_; ++chain) {
    for (std::size_t t = 0; t < length_; t += piece) {
      const double* x = &deviations_[chain * length_ + t];
      for (std::size_t lag = first; lag < autocovariances_.size() && t + lag < length_; ++lag) {
        const std::size_t count = std::min(piece, length_ - t - lag);
        autocovariances_[lag] += run_of(x, count).dot(run_of(x + lag, count)) / deviations_.size();
      }
    }
  }
}

// Two chains go in as one complex series, the real part of whose autocovariance is the sum of
// theirs. The spectra add up, so only one is transformed back.
void ChainSpread::add_all_lags() {
  const std::size_t size = std::bit_ceil(2 * length_);
  const FourierTransform transform(size);
  std::vector<ComplexLanes> series;
  std::vector<double> power(size);
  for (std::size_t first = 0; first < chains_; first += 2 * ComplexLanes::count) {
    series.assign(size, {});
    for (std::size_t k = 0; k < 2 * ComplexLanes::count && first + k < chains_; ++k) {
      const auto part = k % 2 == 0 ? &ComplexLanes::real : &ComplexLanes::imaginary;
      for (std::size_t t = 0; t < length_; ++t) {
        (series[t].*part)[k / 2] = deviations_[(first + k) * length_ + t];
      }
    }
    transform(series.data());
    for (std::size_t k = 0; k < size; ++k) {
      power[k] += (series[k].real.square() + series[k].imaginary.square()).sum();
    }
  }
  // The real part is the same forwards and backwards.
  for (std::size_t k = 0; k < size; ++k) {
    series[k] = {.real = ComplexLanes::Part::Constant(power[transform.place(k)])};
  }
  transform(series.data());
  for (std::size_t lag = autocovariances_.size(); lag < length_; ++lag) {
    autocovariances_.push_back(series[transform.place(lag)].real[0] / size / deviations_.size());
  }
}

double ChainSpread::autocovariance(std::size_t lag) {
  if (lag >= autocovariances_.size()) {
    // A correlation that has not fallen to e^-8 by the last direct lag is unlikely to end there.
    const double fallen = autocovariances_.back() / autocovariances_[0];
    const bool is_slow = lag > 1 && fallen > std::exp(-8.0 * lag / most_direct_lags) + 0.1;
    lag > most_direct_lags || is_slow ? add_all_lags() : add_lags_directly();
  }
  return autocovariances_[lag];
}

// Adds pairs of correlations while they are positive, each no larger than the one before. The even
// term of the first pair left out counts once, which steadies the sum for antithetic chains.
template <class Correlation>
double ChainSpread::integrated_time(Correlation correlation) const {
  double even = 1;
  double pair = even + correlation(1);
  double ceiling = pair;
  double total = 0;
  for (std::size_t lag = 2; lag + 2 < length_ && pair > 0; lag += 2) {
    ceiling = std::min(ceiling, pair);
    total += ceiling;
    even = correlation(lag);
    pair = even + correlation(lag + 1);
  }
  return 2 * total - 1 + (even > 0 || pair >= 0 ? even : 0);
}

double ChainSpread::effective_size() {
  const double size = deviations_.size();
  const double within = autocovariances_[0] * length_ / (length_ - 1);
  const double total = autocovariances_[0] + between_;
  if (total == 0) {
    return size;
  }
  const double time =
      integrated_time([&](std::size_t lag) { return 1 - (within - autocovariance(lag)) / total; });
  return size / std::max(time, 1 / std::log10(size));
}

}  // namespace tallywalk
