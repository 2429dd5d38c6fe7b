// Typed studies, models as C++ code, an engine in a loop, and a grid of populations.
#include <cmath>
#include <numeric>
#include <tallywalk/tallywalk.hpp>

#include "check.hpp"

namespace tw = tallywalk;

namespace {

void sample_and_compare() {
  const auto model = tw::BirthDeath::linear({.lambda = 1.0, .mu = 0.9});
  const tw::Ensemble ensemble = {.initial = 10, .times = {1, 5}, .trajectories = 100'000};
  const auto sample = tw::simulate(model, ensemble);
  check(std::abs(sample.mean[1] - 10 * std::exp(0.5)) < 5 * sample.mean_se[1],
        "the mean grows like exp((lambda - mu) t)");
  check(tw::compare(sample, tw::solve(model, ensemble)).status == tw::Verdict::Status::agrees,
        "the samples follow the exact law");
}

void engine_in_a_loop() {
  const tw::BirthDeath queue = {.birth = [](std::int64_t) { return 3.0; },
                                .death = [](std::int64_t n) { return static_cast<double>(n); }};
  tw::Engine engine(queue, {.initial = 0, .times = {20}, .trajectories = 100});
  double total = 0;
  for (int call = 0; call < 1000; ++call) {
    total += engine.simulate().mean[0];
  }
  check(std::abs(total / 1000 - 3) < 0.03, "an M/M/infinity queue holds lambda/mu customers");
}

void density_as_code() {
  const tw::DensityFunction exponential = [](const tw::Points& x, std::span<double> log_density) {
    for (std::size_t chain = 0; chain < x.count; ++chain) {
      log_density[chain] = -2 * x(0, chain);
    }
  };
  const auto posterior = tw::simulate(
      tw::Metropolis{.variables = {"x"}, .log_density = exponential, .bounds = {{"x", {.low = 0}}}},
      {.initial = tw::StartingPoint{{"x", 1.0}}, .chains = 1024, .warmup = 200, .steps = 500});
  check(std::abs(posterior.mean[0] - 0.5) < 5 * posterior.mean_se[0],
        "an exponential has mean 1/2");
}

void grid_in_a_time_loop() {
  const auto model = tw::CellModel::named("linear", {{"mu", 1.0}}, {"lambda"}, {.seed = 1});
  std::vector<std::int64_t> populations(100'000, 10);
  std::vector<double> lambda(populations.size(), 0.5);
  std::fill(lambda.begin() + 50'000, lambda.end(), 1.5);
  for (std::uint64_t step = 0; step < 10; ++step) {
    const double t = 0.1 * static_cast<double>(step);
    tw::advance(model, populations, {lambda}, tw::FirstCell(0), tw::TimeStep(step, t, t + 0.1));
  }
  const double poor = std::accumulate(populations.begin(), populations.begin() + 50'000, 0.0);
  const double rich = std::accumulate(populations.begin() + 50'000, populations.end(), 0.0);
  check(std::abs(poor / 500'000 - std::exp(-0.5)) < 0.01, "poor cells shrink");
  check(std::abs(rich / 500'000 - std::exp(0.5)) < 0.02, "rich cells grow");
}

}  // namespace

int main() {
  sample_and_compare();
  engine_in_a_loop();
  density_as_code();
  grid_in_a_time_loop();
}
