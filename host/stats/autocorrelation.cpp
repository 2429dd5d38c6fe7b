#include "host/stats/autocorrelation.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cassert>
#include <cmath>
#include <complex>
#include <unsupported/Eigen/FFT>

namespace tallywalk {
namespace {

/// Most sums stop after a few lags. Past these, one Fourier transform for all is cheaper.
constexpr std::size_t lags_at_a_time = 8;
constexpr std::size_t most_direct_lags = 64;
/// This many values stay in the first-level cache while several lags pass over them.
constexpr std::size_t piece = 2048;

Eigen::Map<const Eigen::VectorXd> run_of(const double* first, std::size_t count) {
  return {first, static_cast<Eigen::Index>(count)};
}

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
  Eigen::FFT<double> fft;
  std::vector<std::complex<double>> series(size);
  std::vector<std::complex<double>> spectrum(size);
  std::vector<std::complex<double>> power(size);
  for (std::size_t chain = 0; chain < chains_; chain += 2) {
    const double* x = &deviations_[chain * length_];
    for (std::size_t t = 0; t < length_; ++t) {
      series[t] = {x[t], chain + 1 < chains_ ? x[length_ + t] : 0};
    }
    fft.fwd(spectrum, series);
    for (std::size_t k = 0; k < size; ++k) {
      power[k] += spectrum[k].real() * spectrum[k].real() + spectrum[k].imag() * spectrum[k].imag();
    }
  }
  // The real part is the same forwards and backwards, and this reuses the transform's tables.
  fft.fwd(series, power);
  while (autocovariances_.size() < length_) {
    autocovariances_.push_back(series[autocovariances_.size()].real() / size / deviations_.size());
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
