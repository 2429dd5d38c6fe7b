// Birth-death studies that exercise each path of the direct method and of thinning.
#pragma once

#include <memory>

#include "tests/support/ensembles.hpp"

namespace tallywalk {

inline BirthDeathStudy directly(BirthDeathStudy study) {
  study.ensemble.method = Method::direct;
  return study;
}

inline BirthDeathStudy stopping_at(std::vector<std::int64_t> states, BirthDeathStudy study) {
  study.ensemble.stop_at = std::move(states);
  return study;
}

/// Returns studies with linear rates. They name the method `events`, and are small enough for it.
inline std::map<std::string, BirthDeathStudy> linear_ensembles(std::uint64_t size) {
  return {
      {"growing", by_events("0.5*n + 0.2", "0.3*n", 5, {0, 0.5, 1, 4}, size)},
      {"critical", by_events("n", "n", 100, {0.001, 1}, size)},
      {"nearly critical", by_events("(1 + 1e-13)*n + 3", "n", 0, {1, 2}, size)},
      {"dying", stopping_at({0}, by_events("0.5*n", "2*n", PoissonStart{60}, {0.1, 2, 900}, size))},
      {"immigration and death",
       by_events("80", "n", WeightedStart{{0, 150}, {1, 2}}, {0.2, 1}, size)},
      {"births to a stop", stopping_at({30}, by_events("n", "0", 2, {1, 3}, size))},
      {"deaths to a stop", stopping_at({5, 50}, by_events("0", "n", 40, {1, 2}, size))},
  };
}

/// A birth rate that changes every unit of time, for `rows` of them.
inline BirthDeathStudy with_timetable(int rows, BirthDeathStudy study) {
  DataTable table{{"from", "rate"}, {{}, {}}};
  for (int row = 0; row < rows; ++row) {
    table.columns[0].push_back(row);
    table.columns[1].push_back(row * 7 % 5);
  }
  study.model.data = std::make_shared<DataTable>(table);
  return study;
}

inline std::map<std::string, BirthDeathStudy> timed_ensembles(std::uint64_t size) {
  BirthDeathStudy listed = by_events("", "n*(1 + cos(3*t))", 1, {1, 2}, size);
  listed.model.birth = std::vector<double>{4, 3, 0.5, 6, 0};
  return {
      {"seasons", by_events("n*(1 + sin(2*pi*t))", "0.9*n", 10, {0, 0.3, 1, 3}, size)},
      {"pulse", by_events("5e9*(t > 2)*(t < 2 + 1e-9)", "0.1*n", 0, {1, 10}, size)},
      {"pulse in some states",
       by_events("2 + 1e3*(n == 5)*(abs(t - 1) < 1e-3)", "0", 2, {2}, size)},
      {"timetable", with_timetable(9, by_events("sum(rate*(t >= from)*(t < from + 1))*(2 + n/9)",
                                                "0.3*n", PoissonStart{30}, {2, 4.5, 10}, size))},
      {"up through bands", by_events("n*t", "0.1*n", 3, {1, 2.8}, size)},
      {"down through bands", by_events("1", "n*t", 150, {1, 3}, size)},
      {"rounded root", by_events("(0.3*n - 0.3*n^2/41)*(2 + sin(t))", "0.01*n", 30, {2, 9}, size)},
      {"two stops",
       stopping_at({0, 40}, by_events("n*exp(-t)", "9*n/(40 - n)", 25, {0.3, 1}, size))},
      {"list", listed},
      {"many times", by_events("n*(1 + sin(2*pi*t))", "1.2*n", 3, uneven_times(90), size)},
  };
}

}  // namespace tallywalk
