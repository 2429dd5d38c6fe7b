// Shares a plan out among threads, GPUs and ranks.
#pragma once

#include "host/schedule/communicator.hpp"
#include "host/schedule/plan.hpp"

namespace tallywalk {

/// Every rank calls this with the same plan. The first error on any thread or rank stops the
/// others, and is thrown on all. The caller fills in `RunInfo::work`.
RunInfo run_plan(const Plan& plan, const Options& options, Communicator* ranks = nullptr);

/// Makes a plan for all of one job, which must outlive the plan.
Plan plan_of(const Job& job);

/// Runs a plan of one point, and finishes it. Only rank 0 gets the result.
std::optional<Result> run_to_result(Plan plan, const Options& options, Communicator* ranks);

/// The tally of a run that has not been finished into a result.
struct Sampled {
  std::unique_ptr<Tally> tally;
  RunInfo info;
};

/// Runs the whole job, or a range of it that is not empty.
Sampled sample_job(const Job& job, const Options& options, std::optional<Range> range = {});

/// Runs `action` on this thread, where the progress callback can cancel it at any
/// `check_cancellation`. Its first `for_each_shared` starts the other threads that it may use.
void cancellable(const Options& options, const std::function<void()>& action);

}  // namespace tallywalk
