// Chooses how to sample a birth-death study, from the study alone.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/kinds/birth_death/model/ensemble.hpp"
#include "host/kinds/birth_death/sampling/sampler.hpp"

namespace tallywalk {
namespace {

/// One direct draw costs about as much as this many events.
constexpr double events_per_draw = 50;

/// Returns a state of `stop_at` that the process could reach and leave again between two
/// observations.
std::optional<std::int64_t> missable_stop(const LinearRates& rates, const Ensemble& ensemble) {
  const bool one_way = rates.mu == 0 || rates.lambda + rates.a == 0;
  for (const std::int64_t state : ensemble.stop_at) {
    if (!one_way && (state > 0 || rates.a > 0)) {
      return state;
    }
  }
  return std::nullopt;
}

/// Returns the mean number of events, which is the integral of (lambda + mu) M(t) + a, where M' = g
/// M + a for g = lambda - mu.
double expected_events(const LinearRates& rates, const Ensemble& ensemble) {
  const double horizon = ensemble.times.back();
  const double x = (rates.lambda - rates.mu) * horizon;
  const double from_start = x == 0 ? 1 : std::expm1(x) / x;
  const double from_arrivals = std::abs(x) < 1e-6 ? 0.5 : (from_start - 1) / x;
  const double start = mean_start(ensemble.initial);
  const double mean =
      (start > 0 ? start * from_start : 0) + (rates.a > 0 ? rates.a * horizon * from_arrivals : 0);
  return ((rates.lambda + rates.mu) * mean + rates.a) * horizon;
}

bool direct_is_better(const LinearRates& rates, const Ensemble& ensemble) {
  // Direct draws count no events, so they could not honour a limit that was lowered on purpose.
  if (ensemble.paths > 0 || ensemble.max_events < Ensemble{}.max_events ||
      missable_stop(rates, ensemble)) {
    return false;
  }
  const auto draws = std::ranges::count_if(ensemble.times, [](double time) { return time > 0; });
  return expected_events(rates, ensemble) > events_per_draw * static_cast<double>(draws);
}

void require_direct(const std::optional<LinearRates>& rates, const Ensemble& ensemble) {
  const char* hint = "set method = \"events\", or leave method out";
  if (!rates) {
    throw InputError(
        "the method direct needs linear rates: birth lambda*n + a and death mu*n, "
        "with constants that are not negative",
        "method", hint);
  }
  if (const auto state = missable_stop(*rates, ensemble)) {
    throw InputError(fmt::format("the method direct sees only the observation times, and would "
                                 "miss visits to stop_at = {} between them",
                                 *state),
                     "method", hint);
  }
}

}  // namespace

std::unique_ptr<PopulationSampler> choose_sampler(const Process& process, const Ensemble& ensemble,
                                                  kernels::StreamKey key) {
  const std::optional<LinearRates> rates = process.linear();
  if (ensemble.method == Method::direct) {
    require_direct(rates, ensemble);
    return make_direct_sampler(*rates, ensemble, key);
  }
  if (ensemble.method == Method::automatic && rates && direct_is_better(*rates, ensemble)) {
    return make_direct_sampler(*rates, ensemble, key);
  }
  if (process.depends_on_time()) {
    return make_thinning_sampler(process, ensemble, key);
  }
  return make_event_sampler(process, ensemble, key);
}

}  // namespace tallywalk
