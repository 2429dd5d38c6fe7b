// The study that most tests of sweeps and folders run.
#pragma once

#include <string>

#include "tallywalk/sweep.hpp"

namespace tallywalk {

inline const std::string linear = R"(kind = "birth-death"
birth = "lambda*n"
death = "mu*n"
initial = 10
times = [0.5, 1]
trajectories = 3001
parameters = { lambda = 1, mu = 0.9 }
)";
inline const std::string linear_grid = linear + "sweep = { mu = [0.5, 1, 1.5], lambda = [1, 2] }\n";

inline SweepStudy linear_sweep(Sweep sweep) {
  return {std::move(sweep), [](const Parameters& swept) {
            return BirthDeathStudy{{"lambda*n", "mu*n", swept},
                                   {.initial = 10, .times = {1}, .trajectories = 2000}};
          }};
}

}  // namespace tallywalk
