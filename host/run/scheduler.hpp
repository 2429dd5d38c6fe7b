// Shares a job's trajectories out among threads or GPUs, and merges their tallies.
#pragma once

#include "host/run/job.hpp"

namespace tallywalk {

struct Sampled {
  std::unique_ptr<Tally> tally;
  RunInfo info;
};

/// Runs the whole job. The first error on any thread stops the others, and is thrown here.
Sampled sample_job(const Job& job, const Options& options);

}  // namespace tallywalk
