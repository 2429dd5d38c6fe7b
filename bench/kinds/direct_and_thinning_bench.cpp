// The direct method, in draws a second, and thinning, in events a second.
#include "bench/support.hpp"

namespace tallywalk {
namespace {

/// A year of days, each with its own rate.
std::shared_ptr<const DataTable> year_of_rates() {
  DataTable table{{"day", "rate"}, {{}, {}}};
  for (int day = 0; day < 365; ++day) {
    table.columns[0].push_back(day);
    table.columns[1].push_back(1 + day * 7 % 11);
  }
  return std::make_shared<DataTable>(table);
}

void add(const char* name, Method method, const BirthDeath& model, std::int64_t initial,
         double horizon, std::uint64_t trajectories) {
  Ensemble ensemble{.initial = initial, .method = method};
  for (int k = 1; k <= 10; ++k) {
    ensemble.times.push_back(horizon * k / 10);
  }
  add_sampler(name, [=](std::uint64_t scale) {
    BirthDeathStudy study{model, ensemble};
    study.ensemble.trajectories = trajectories * scale;
    return study;
  });
}

const bool registered = [] {
  add("direct/ten", Method::direct, {"n", "0.9*n"}, 10, 5, 300'000);
  add("direct/hundred", Method::direct, {"n", "0.9*n"}, 100, 5, 200'000);
  add("direct/billion", Method::direct, {"n", "0.9*n"}, 1'000'000'000, 5, 200'000);
  add("direct/immigration", Method::direct, {"10", "0.1*n"}, 0, 50, 300'000);
  const BirthDeath seasons = {"n*(1 + 0.8*sin(2*pi*t))", "0.9*n"};
  add("thinning/seasons", Method::events, seasons, 10, 5, 100'000);
  add("thinning/seasons_large", Method::events, seasons, 1000, 5, 2000);
  add("thinning/logistic", Method::events, {"0.8*n*max(0, 1 - n/(1000 + 200*sin(t)))", "0.4*n"}, 50,
      20, 4000);
  add("thinning/timetable", Method::events,
      {"sum(rate*(t >= day)*(t < day + 1))", "0.5*n", {}, year_of_rates()}, 0, 365, 5000);
  return true;
}();

}  // namespace
}  // namespace tallywalk
