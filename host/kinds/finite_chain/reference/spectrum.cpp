#include "host/kinds/finite_chain/reference/spectrum.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <random>

#include "host/kinds/finite_chain/reference/state_reduction.hpp"

namespace tallywalk {
namespace {

using Vector = std::vector<double>;

constexpr std::size_t max_states_in_spectrum = 200'000;

/// The fundamental matrix is the inverse of I - P on functions of mean 0. Its largest eigenvalue is
/// 1/gap, which comes out to full relative accuracy however small the gap is.
class FundamentalMatrix {
 public:
  /// Functions are pinned at the most probable state, which the chain soon returns to.
  FundamentalMatrix(const SparseRows& matrix, const std::vector<std::uint32_t>& states, Vector law)
      : law_(std::move(law)),
        pin_(std::ranges::max_element(law_) - law_.begin()),
        factors_(reduce(matrix, states, pin_)) {}

  double work() const { return static_cast<double>(factors_.entries() + 10 * law_.size()); }
  const Vector& law() const { return law_; }

  double dot(const Vector& a, const Vector& b) const {
    double sum = 0;
    for (std::size_t i = 0; i < law_.size(); ++i) {
      sum += law_[i] * a[i] * b[i];
    }
    return sum;
  }

  Vector centred(Vector f) const {
    const double mean = std::inner_product(f.begin(), f.end(), law_.begin(), 0.0);
    for (double& value : f) {
      value -= mean;
    }
    return f;
  }

  Vector operator()(Vector f) const {
    f.erase(f.begin() + pin_);
    factors_.accumulate(f);
    f.insert(f.begin() + pin_, 0);
    return centred(std::move(f));
  }

 private:
  static StateReduction reduce(const SparseRows& matrix, const std::vector<std::uint32_t>& states,
                               std::ptrdiff_t pin) {
    std::vector<std::uint32_t> others(states.size() - 1);
    std::iota(others.begin(), others.begin() + pin, 0);
    std::iota(others.begin() + pin, others.end(), pin + 1);
    const Subchain chain(Subchain(matrix, states).moves, others);
    if (std::ranges::max(chain.exits) == 0) {
      throw RunError("the gap is too small to represent");
    }
    Budget budget(3e8, RunError("solving the chain's equations would take too long"));
    return {chain, budget};
  }

  Vector law_;
  std::ptrdiff_t pin_;
  StateReduction factors_;
};

double largest_eigenvalue(const Vector& diagonal, const Vector& off_diagonal) {
  const auto size = std::ssize(diagonal);
  const double scale = std::ranges::max(diagonal);
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(Eigen::VectorXd::Map(diagonal.data(), size) / scale,
                                Eigen::VectorXd::Map(off_diagonal.data(), size - 1) / scale,
                                Eigen::EigenvaluesOnly);
  return scale * solver.eigenvalues()[size - 1];
}

/// Returns 1/gap by Lanczos' iteration, which runs until eight more steps change nothing.
double relaxation_time(const FundamentalMatrix& fundamental) {
  Budget budget(1e9, RunError("the second eigenvalue is too close to the others"));
  std::minstd_rand generator;
  Vector next;
  for (const double p : fundamental.law()) {
    next.push_back((static_cast<double>(generator()) * 0x1p-31 - 0.5) / std::sqrt(p));
  }
  next = fundamental.centred(std::move(next));
  Vector current(next.size());
  Vector diagonal;
  Vector off_diagonal;
  double length = std::sqrt(fundamental.dot(next, next));
  for (double estimate = 0;;) {
    budget.spend(fundamental.work() + 4 * std::pow(diagonal.size(), 2));
    for (double& value : next) {
      value /= length;
    }
    const Vector previous = std::exchange(current, next);
    next = fundamental(current);
    diagonal.push_back(fundamental.dot(next, current));
    for (std::size_t i = 0; i < next.size(); ++i) {
      next[i] -= diagonal.back() * current[i] + length * previous[i];
    }
    next = fundamental.centred(std::move(next));
    length = off_diagonal.emplace_back(std::sqrt(fundamental.dot(next, next)));
    if (!std::isfinite(length)) {
      throw RunError("the gap is too small to represent");
    }
    const bool exhausted = length <= 1e-12 * std::ranges::max(diagonal);
    if (exhausted || diagonal.size() % 8 == 0) {
      const double before = std::exchange(estimate, largest_eigenvalue(diagonal, off_diagonal));
      if (exhausted || estimate - before <= 1e-11 * estimate) {
        return estimate;
      }
    }
  }
}

/// Returns theta at `states`, scaled so that its square neither overflows nor underflows.
Vector scaled_theta(const States& all, const std::vector<std::uint32_t>& states) {
  const auto [low, high] = std::ranges::minmax(all.values);
  Vector theta;
  theta.reserve(states.size());
  for (const std::uint32_t i : states) {
    theta.push_back(std::ldexp(all.values[i], -std::ilogb(high - low)));
  }
  return theta;
}

/// The uniform proposal has known eigenvectors (Liu 1996). With states by rank and S_k the
/// mass from rank k on, the k-th compares state k with those after it, and its eigenvalue is
/// 1 - (k + S_k/pi_k)/n.
Spectrum independent_spectrum(const Transitions& chain) {
  const std::vector<std::uint32_t>& ranking = chain.ranking();
  Spectrum spectrum{.gap = 1 / (chain.size() * chain.target()[ranking[0]])};
  if (!chain.model().states.numeric()) {
    return spectrum;
  }
  const Vector theta = scaled_theta(chain.model().states, ranking);
  double mass = 0;
  double mean = 0;
  double variance = 0;
  double weighted = 0;
  for (std::uint32_t k = chain.size(); k-- > 0;) {
    if (const double p = chain.target()[ranking[k]]; p > 0) {
      const double share = p * (mass / (mass + p)) * std::pow(theta[k] - mean, 2);
      mass += p;
      mean += p / mass * (theta[k] - mean);
      variance += share;
      weighted += share * chain.size() / (k + mass / p);
    }
  }
  spectrum.autocorrelation_time = 2 * weighted / variance - 1;
  return spectrum;
}

}  // namespace

Spectrum find_spectrum(const Transitions& chain, const SparseRows* matrix,
                       std::span<const double> stationary) {
  std::vector<std::uint32_t> states;
  Vector law;
  for (std::uint32_t i = 0; i < stationary.size(); ++i) {
    if (stationary[i] > least_probability_in_spectrum) {
      states.push_back(i);
      law.push_back(stationary[i]);
    }
  }
  if (states.size() == 1) {
    throw RunError("one state has all the probability");
  }
  if (chain.model().moves == ChainModel::Moves::any_state) {
    return independent_spectrum(chain);
  }
  if (matrix == nullptr || states.size() > max_states_in_spectrum) {
    throw RunError("the chain is too large");
  }
  const FundamentalMatrix fundamental(*matrix, states, std::move(law));
  Spectrum spectrum{.gap = 1 / relaxation_time(fundamental)};
  if (chain.model().states.numeric()) {
    const Vector theta = fundamental.centred(scaled_theta(chain.model().states, states));
    const double ratio = fundamental.dot(theta, fundamental(theta)) / fundamental.dot(theta, theta);
    spectrum.autocorrelation_time = std::max(2 * ratio - 1, 0.0);
  }
  return spectrum;
}

}  // namespace tallywalk
