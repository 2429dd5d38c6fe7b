#include "host/kinds/birth_death/sampling/event_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/kinds/birth_death/model/ensemble.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// The step by sojourns is the faster one up to this many events an observation.
constexpr double most_events_for_sojourns = 8;
constexpr std::size_t least_times_for_sojourns = 16;

/// Tells whether a trajectory that followed its mean drift would have fewer events than `limit`.
bool has_few_events(const Process& process, const Ensemble& ensemble, double limit) {
  constexpr int steps = 32;
  const double step = ensemble.times.back() / steps;
  double n = mean_start(ensemble.initial);
  double events = 0;
  for (int k = 0; k < steps && events < limit; ++k) {
    const Rates rates = process.rates(std::llround(std::max(n, 0.0)));
    if (!rates.valid()) {
      break;
    }
    events += (rates.birth + rates.death) * step;
    n += (rates.birth - rates.death) * step;
  }
  return events < limit;
}

}  // namespace

void refuse_more_events(const Ensemble& ensemble, double time, std::int64_t n) {
  const bool at_most = ensemble.max_events >= most_drawn_events;
  throw RunError(fmt::format("a trajectory reached {} = {} by t = {:g}, with a population of {}",
                             at_most ? "the highest max_events" : "the limit max_events",
                             std::min(ensemble.max_events, most_drawn_events), time, n),
                 "max_events",
                 fmt::format("if the population runs away, shorten times or set stop_at{}",
                             at_most ? "" : "; otherwise raise max_events"));
}

EventTables::EventTables(const Process& process, const Ensemble& ensemble, kernels::StreamKey key)
    : process_(process),
      ensemble_(ensemble),
      rates_(process, ensemble.times),
      start_(start_weights(ensemble.initial)) {
  plan_.key = key;
  plan_.max_events = static_cast<std::uint32_t>(std::min(ensemble.max_events, most_drawn_events));
  set_starts();
  set_intervals();
}

void EventTables::set_starts() {
  // Polynomials need the origin at 0, so it moves only for a huge population.
  origin_ = start_.states.back() <= farthest_offset / 2 ? 0 : start_.mode;
  for (const std::int64_t state : start_.states) {
    if (std::abs(state - origin_) >= farthest_offset) {
      throw InputError(fmt::format("initial has the states {} and {}, which are too far apart to "
                                   "draw events for in one study",
                                   origin_, state),
                       "initial", "run a study for each");
    }
    start_states_.push_back(static_cast<std::int32_t>(state - origin_));
  }
  plan_.start = start_.view();
  plan_.start_states = start_states_.data();
  plan_.only_start = start_states_.front();
}

void EventTables::set_intervals() {
  const std::vector<double>& times = ensemble_.times;
  double before = 0;
  for (const double time : times) {
    intervals_.push_back(
        static_cast<float>((time - before) / rates_.time_unit() / std::numbers::ln2));
    before = time;
  }
  // A fixed start needs no observing at t = 0.
  plan_.first_observation = start_.states.size() == 1 && times.size() > 1 && times[0] == 0 ? 1 : 0;
  plan_.observations = static_cast<int>(times.size());
  const float last = intervals_.back();
  if (std::all_of(intervals_.begin() + 1, intervals_.end(), [&](float x) { return x == last; })) {
    plan_.spacing = last;
  }
  plan_.by_sojourns =
      std::isnormal(plan_.spacing) && times.size() >= least_times_for_sojourns &&
      has_few_events(process_, ensemble_, most_events_for_sojourns * plan_.observations);
  intervals_.resize(std::max<std::size_t>(times.size() + 1, kernels::short_table));
  plan_.intervals = intervals_.data();
  plan_.first_interval = intervals_[plan_.first_observation];
}

double EventTables::duration(double ticks) const {
  return ticks * std::numbers::ln2 * rates_.time_unit();
}

void EventTables::check(const kernels::TrajectoryState& trajectory) const {
  const std::int64_t n = origin_ + trajectory.state;
  if (trajectory.events >= plan_.max_events) {
    const int next = std::min(trajectory.observation, plan_.observations - 1);
    refuse_more_events(ensemble_, ensemble_.times[next], n);
  }
  if (std::abs(trajectory.state) >= farthest_offset) {
    throw RunError(fmt::format("a population reached {}, and the limit for drawing events is {} "
                               "away from {}",
                               n, farthest_offset, origin_),
                   "times", "shorten times or set stop_at");
  }
  if (!rates_.at(n).valid) {
    rates_.refuse(n);
  }
}

}  // namespace tallywalk
