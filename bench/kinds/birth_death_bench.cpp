// The event sampler, on the standard workloads and on awkward shapes.
#include "bench/support.hpp"

namespace tallywalk {
namespace {

struct Workload {
  const char* name;
  const char* birth;
  const char* death;
  Start initial;
  double horizon;
  int intervals;
  std::uint64_t trajectories;
};

BirthDeathStudy study_of(const Workload& workload, std::uint64_t scale) {
  std::vector<double> times;
  for (int k = 0; k <= workload.intervals; ++k) {
    times.push_back(workload.horizon * k / workload.intervals);
  }
  return {{workload.birth, workload.death},
          {.initial = workload.initial,
           .times = times,
           .trajectories = workload.trajectories * scale,
           .method = Method::events}};
}

const bool registered = [] {
  for (const Workload& workload : std::initializer_list<Workload>{
           {"linear", "n", "0.9*n", 10, 5, 10, 1'000'000},
           {"linear_tenth", "n", "0.9*n", 10, 5, 10, 100'000},
           {"immigration", "10", "0.1*n", 0, 50, 10, 150'000},
           {"logistic", "0.8*n*(1 - n/1000)", "0.4*n", 50, 20, 10, 25'000},
           {"ricker_tabled", "0.8*n*exp(-n/720)", "0.4*n", 50, 20, 10, 25'000},
           {"queue_tabled", "3.5", "min(n, 4)", 0, 100, 10, 150'000},
           {"random_start", "n", "0.9*n", PoissonStart{10}, 5, 10, 1'000'000},
           {"short", "n", "0.9*n", 10, 0.1, 1, 10'000'000},
           {"most_die_at_once", "n", "n", 1, 200, 10, 300'000},
           {"hundred_times", "n", "0.9*n", 10, 5, 100, 300'000},
           {"twenty_times", "n", "0.9*n", 10, 5, 20, 300'000},
           {"thousand_times", "n", "0.9*n", 10, 5, 1000, 300'000},
           {"queue_at_most_times", "0.95", "1", 0, 1000, 100'000, 20'000},
           {"wide_law", "n", "0", 1, 10, 10, 5'000},
           {"few_long", "1000", "n", 1000, 5000, 10, 4},
       }) {
    add_sampler(std::string("events/") + workload.name,
                [workload](std::uint64_t scale) { return study_of(workload, scale); });
  }
  return true;
}();

}  // namespace
}  // namespace tallywalk
