#include "host/kinds/fit/sampling/tempering.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "host/numerics/eigen.hpp"
#include "host/schedule/shared_work.hpp"
#include "kernels/random/one_lane.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

constexpr double no_mass = -std::numeric_limits<double>::infinity();
constexpr std::size_t most_particles = 1024;
constexpr std::size_t fewest_particles = 256;
/// The particles are fewer if moving each of them once would cost more operations than this.
constexpr double sweep_operations = 2e9;
/// A stage ends once the particles have moved this often on average, or after `most_sweeps`. A
/// likelihood that costs under `cheap_operations` gets the larger number.
constexpr double wanted_moves = 2.5;
constexpr double wanted_cheap_moves = 6;
constexpr double cheap_operations = 2e5;
constexpr int most_sweeps = 32;
constexpr int most_stages = 1000;

struct Particle {
  std::vector<double> values;
  double log_prior = no_mass;
  /// The log likelihoods at the two ends of the current path of targets.
  double log_from = 0;
  double log_to = no_mass;
  /// What happened to the particle in this stage.
  double moves = 0;
  double cost = 0;
};

/// Follows the targets prior * from^(1 - power) * to^power, as the power goes from 0 to 1.
class Tempering {
 public:
  Tempering(const FitModel& model, const Coordinates& coordinates, kernels::StreamKey key)
      : model_(model), coordinates_(coordinates), key_(key) {}

  /// Draws from the priors until enough particles can explain the counts.
  void start(const LogLikelihood& likelihood) {
    to_ = &likelihood;
    double drawn = 0;
    for (int round = 0; round < 200 && particles_.size() < most_particles / 2; ++round) {
      std::vector<Particle> fresh(most_particles);
      const kernels::StreamKey key = next_key();
      for_each_shared(fresh.size(), [&](std::size_t k) { fresh[k] = from_priors({key, k}); });
      std::ranges::copy_if(fresh, std::back_inserter(particles_),
                           [](const Particle& particle) { return particle.log_to > no_mass; });
      drawn += most_particles;
    }
    if (particles_.size() < 8 * model_.priors.size()) {
      throw RunError("next to no values that are drawn from the priors can produce the counts",
                     "priors", "narrow the priors to where the rates are valid");
    }
    log_evidence_ = std::log(static_cast<double>(particles_.size()) / drawn);
  }

  /// Begins a new path, from the target that has been reached to that of `likelihood`.
  void turn_to(const LogLikelihood& likelihood) {
    from_ = std::exchange(to_, &likelihood);
    power_ = 0;
    for_each_shared(particles_.size(), [&](std::size_t k) {
      Particle& particle = particles_[k];
      particle.log_from = particle.log_to;
      particle.log_to = likelihood(particle.values, no_mass).log;
    });
  }

  void finish_path() {
    for (int stages = 0; power_ < 1; ++stages) {
      if (stages == most_stages) {
        throw RunError("the tempering did not reach the posterior", "priors",
                       "give priors that are nearer to what the counts say");
      }
      stage();
    }
  }

  /// Raises the power as far as keeps half the effective particles, resamples, and moves them.
  void stage() {
    const Eigen::VectorXd weights = raise_power();
    const Mixture proposal = fitted(weights);
    resample(weights);
    double moves = 0;
    int sweeps = 0;
    while (sweeps < most_sweeps &&
           moves < (cost_ < cheap_operations ? wanted_cheap_moves : wanted_moves)) {
      const kernels::StreamKey key = next_key();
      for_each_shared(particles_.size(),
                      [&](std::size_t k) { move(particles_[k], proposal, {key, k}); });
      moves = mean_of(&Particle::moves);
      cost_ = mean_of(&Particle::cost) / ++sweeps;
    }
    acceptance_ = moves / sweeps;
  }

  TemperedSample result() {
    TemperedSample sample{{}, fitted(raise_power()), log_evidence_, cost_};
    for (const Particle& particle : particles_) {
      sample.particles.push_back(particle.values);
    }
    // Resampling leaves the offspring of one particle side by side, and this parts them.
    RandomStream stream(next_key(), 0);
    for (std::size_t k = sample.particles.size(); k > 1; --k) {
      const auto other = static_cast<std::size_t>(stream.uniform() * static_cast<double>(k));
      sample.particles[k - 1].swap(sample.particles[std::min(other, k - 1)]);
    }
    return sample;
  }

 private:
  /// Each use of randomness has a key of its own, under which particle k reads stream k.
  kernels::StreamKey next_key() {
    return kernels::one_lane::derived_key(key_.value, kernels::Purpose::pilot, ++keys_used_ << 32);
  }

  double mean_of(double Particle::* part) const {
    double sum = 0;
    for (const Particle& particle : particles_) {
      sum += particle.*part;
    }
    return sum / static_cast<double>(particles_.size());
  }

  Particle from_priors(RandomStream stream) const {
    Particle particle{std::vector<double>(coordinates_.size())};
    Eigen::VectorXd scores(coordinates_.size());
    std::ranges::generate(scores, [&] { return stream.normal(); });
    if (coordinates_.unmap(Coordinates::scores, scores, particle.values)) {
      particle.log_prior = model_.log_prior(particle.values);
    }
    if (particle.log_prior > no_mass) {
      particle.log_to = (*to_)(particle.values, no_mass).log;
    }
    return particle;
  }

  /// Returns the particles' weights under the new power, which add up to 1.
  Eigen::VectorXd raise_power() {
    Eigen::ArrayXd gains(particles_.size());
    std::ranges::transform(particles_, gains.begin(), [](const Particle& particle) {
      return particle.log_to - particle.log_from;
    });
    const double highest = gains.maxCoeff();
    if (highest == no_mass) {
      throw RunError("the rates are not valid where the counts would put the posterior", "priors",
                     "write max(0, ...) for a rate that stops, or narrow the priors");
    }
    const auto weights_after = [&](double step) -> Eigen::ArrayXd {
      return (gains > no_mass).select((step * (gains - highest)).max(-700).exp(), 0);
    };
    const double wanted = static_cast<double>((gains > no_mass).count()) / 2;
    const auto keeps_enough = [&](double step) {
      const Eigen::ArrayXd weights = weights_after(step);
      return weights.sum() * weights.sum() >= wanted * weights.square().sum();
    };
    double step = 1 - power_;
    for (const double factor : {0x1p-16, 0.5, 0.95}) {
      while (step > 1e-300 && !keeps_enough(step * (factor < 0.9 ? factor : 1))) {
        step *= factor;
      }
    }
    power_ = step == 1 - power_ ? 1 : power_ + step;
    const Eigen::ArrayXd weights = weights_after(step);
    log_evidence_ += step * highest + std::log(weights.mean());
    return weights / weights.sum();
  }

  Mixture fitted(const Eigen::VectorXd& weights) {
    const Eigen::Index size = coordinates_.size();
    Eigen::MatrixXd points(size, particles_.size());
    for (Eigen::Index k = 0; k < points.cols(); ++k) {
      points.col(k) = to_eigen(particles_[k].values);
    }
    // A thin ridge that bends needs more components, and each needs points for its covariance.
    const auto supported =
        static_cast<Eigen::Index>(1 / weights.squaredNorm()) / ((size + 1) * (size + 4));
    const Eigen::Index clusters =
        std::clamp<Eigen::Index>(supported, 2, acceptance_ < 0.3 ? 20 : 8);
    return {coordinates_, points, weights, clusters, next_key()};
  }

  /// Resamples systematically, to as many particles as the likelihood's cost allows.
  void resample(const Eigen::VectorXd& weights) {
    const double least = static_cast<double>(std::max(fewest_particles, 48 * model_.priors.size()));
    const double count =
        std::floor(std::clamp<double>(sweep_operations / (cost_ + 1), least, most_particles));
    std::vector<Particle> survivors;
    double reached = -RandomStream(next_key(), 0).uniform();
    for (Eigen::Index k = 0; k < weights.size(); ++k) {
      for (reached += weights[k] * count; static_cast<double>(survivors.size()) < reached;) {
        Particle& copy = survivors.emplace_back(particles_[k]);
        copy.moves = copy.cost = 0;
      }
    }
    particles_ = std::move(survivors);
  }

  /// Takes a Metropolis-Hastings step. The uniform is drawn first, so that the likelihood of a
  /// proposal that will be rejected can be given up early.
  void move(Particle& particle, const Mixture& proposal, RandomStream stream) const {
    std::vector<double> noise(Mixture::normals(particle.values.size()));
    std::ranges::generate(noise, [&] { return stream.normal(); });
    std::vector<double> values(particle.values.size());
    const double log_ratio = proposal.propose(particle.values, noise, values);
    const double log_prior = log_ratio > no_mass ? model_.log_prior(values) : no_mass;
    if (log_prior == no_mass) {
      return;
    }
    const double log_from = from_ != nullptr && power_ < 1 ? (*from_)(values, no_mass).log : 0;
    const double rest =
        log_ratio + log_prior - particle.log_prior + (1 - power_) * (log_from - particle.log_from);
    const double floor = particle.log_to + (std::log(stream.uniform()) - rest) / power_;
    if (!(floor < std::numeric_limits<double>::infinity())) {
      return;
    }
    const auto [log_to, cost] = (*to_)(values, floor);
    particle.cost += cost;
    if (log_to > floor) {
      particle = {std::move(values),  log_prior,    log_from, log_to,
                  particle.moves + 1, particle.cost};
    }
  }

  const FitModel& model_;
  const Coordinates& coordinates_;
  kernels::StreamKey key_;
  const LogLikelihood* from_ = nullptr;
  const LogLikelihood* to_ = nullptr;
  std::vector<Particle> particles_;
  double power_ = 0;
  double log_evidence_ = 0;
  std::uint64_t keys_used_ = 0;
  /// The mean cost of a move and the share of moves that were accepted, in the last stage.
  double cost_ = 0;
  double acceptance_ = 1;
};

std::optional<double> least_cheap_estimate(const TemperedSample& sample,
                                           const LogLikelihood& estimate) {
  if (sample.cost < 10 * cheap_operations) {
    return std::nullopt;
  }
  std::vector<CostedLog> found(sample.particles.size());
  for_each_shared(found.size(),
                  [&](std::size_t k) { found[k] = estimate(sample.particles[k], no_mass); });
  std::ranges::sort(found, {}, &CostedLog::cost);
  const bool is_cheap = 5 * found[found.size() / 2].cost < sample.cost;
  return is_cheap ? std::optional(std::ranges::min(found, {}, &CostedLog::log).log) : std::nullopt;
}

}  // namespace

TemperedSample temper(const FitModel& model, const Coordinates& coordinates,
                      const LogLikelihood& estimate, const LogLikelihood& exact,
                      kernels::StreamKey key) {
  Tempering tempering(model, coordinates, key);
  tempering.start(estimate);
  tempering.finish_path();
  tempering.turn_to(exact);
  tempering.finish_path();
  // One more stage at the posterior itself lets the proposal learn its tails.
  tempering.stage();
  TemperedSample sample = tempering.result();
  sample.least_estimate = least_cheap_estimate(sample, estimate);
  return sample;
}

}  // namespace tallywalk
