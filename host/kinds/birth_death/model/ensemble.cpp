#include "host/kinds/birth_death/model/ensemble.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "host/kinds/birth_death/model/process.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

void check_state(std::int64_t state, const std::string& key) {
  if (state < 0 || state > max_population) {
    throw InputError(fmt::format("{} holds the state {}", key, state), key,
                     "a population is a whole number from 0 to 2^53");
  }
}

void check_time(double time, double start, const std::string& key) {
  if (!(time >= start) || std::isinf(time)) {
    throw InputError(fmt::format("{} holds the time {}", key, time), key,
                     fmt::format("the process starts at t = {}, so times are finite and not {}",
                                 start, start == 0 ? "negative" : "before that"));
  }
}

void check_start(std::int64_t state) {
  check_state(state, "initial");
}

void check_start(const PoissonStart& start) {
  if (!(start.mean >= 0) || start.mean > max_poisson_start) {
    throw InputError(fmt::format("initial has a Poisson mean of {}", start.mean), "initial",
                     fmt::format("give a mean from 0 to {:g}", max_poisson_start));
  }
}

void check_start(const WeightedStart& start) {
  if (start.states.size() != start.weights.size()) {
    throw InputError(fmt::format("initial has {} states and {} weights", start.states.size(),
                                 start.weights.size()),
                     "initial", "give one weight for each state");
  }
  for (const std::int64_t state : start.states) {
    check_start(state);
  }
  const double total = std::reduce(start.weights.begin(), start.weights.end());
  if (!std::ranges::all_of(start.weights, Rates::usable) || !(total > 0) || std::isinf(total)) {
    throw InputError("the weights of initial are no distribution", "initial",
                     "weights are finite and not negative, and at least one is positive");
  }
}

void check_times(const std::vector<double>& times, double start) {
  if (times.size() > max_times) {
    throw InputError(
        fmt::format("times has {} entries, and the limit is {}", times.size(), max_times), "times",
        "observe less often");
  }
  for (const double time : times) {
    check_time(time, start, "times");
  }
  if (const auto pair = std::ranges::adjacent_find(times, std::greater_equal());
      pair != times.end()) {
    throw InputError(fmt::format("times has {} after {}", pair[1], pair[0]), "times",
                     "list each time once, in increasing order");
  }
}

void check_stops(const std::vector<std::int64_t>& stops) {
  for (const std::int64_t state : stops) {
    check_state(state, "stop_at");
  }
  if (stops.size() > 2 || (stops.size() == 2 && stops[0] >= stops[1])) {
    throw InputError(fmt::format("stop_at is [{}]", fmt::join(stops, ", ")), "stop_at",
                     "give one state, or [low, high] with low below high");
  }
}

void require_times(const Ensemble& ensemble) {
  if (ensemble.times.empty()) {
    throw InputError("the study has no times", "times",
                     "add, for example, times = { from = 0, to = 5, count = 11 }");
  }
}

double mean_of(std::int64_t state) {
  return static_cast<double>(state);
}

double mean_of(const PoissonStart& start) {
  return start.mean;
}

double mean_of(const WeightedStart& start) {
  const auto& weights = start.weights;
  return std::inner_product(weights.begin(), weights.end(), start.states.begin(), 0.0) /
         std::accumulate(weights.begin(), weights.end(), 0.0);
}

}  // namespace

double mean_start(const Start& start) {
  return std::visit([](const auto& law) { return mean_of(law); }, start);
}

bool is_uncertain(const Ensemble& ensemble) {
  return ensemble.uncertain.draws || !ensemble.uncertain.statements.empty();
}

Ensemble from_start(Ensemble ensemble) {
  for (double& time : ensemble.times) {
    time -= ensemble.start;
  }
  ensemble.start = 0;
  return ensemble;
}

void validate(const Ensemble& ensemble) {
  std::visit([](const auto& start) { check_start(start); }, ensemble.initial);
  if (ensemble.transitions.empty()) {
    require_times(ensemble);
  }
  if (!std::isfinite(ensemble.start)) {
    throw InputError(fmt::format("start is {}", ensemble.start), "start", "give a finite time");
  }
  check_times(ensemble.times, ensemble.start);
  check_stops(ensemble.stop_at);
  for (const Transition& transition : ensemble.transitions) {
    check_state(transition.from, "transitions");
    check_state(transition.to, "transitions");
    check_time(transition.time, 0, "transitions");
  }
}

void validate_for_sampling(const Ensemble& ensemble) {
  require_times(ensemble);
  validate(ensemble);
  for (const auto& [key, count] : {std::pair{"trajectories", ensemble.trajectories},
                                   std::pair{"max_events", ensemble.max_events}}) {
    if (count == 0) {
      throw InputError(fmt::format("{} is 0", key), key, "give a count of at least 1");
    }
  }
}

}  // namespace tallywalk
