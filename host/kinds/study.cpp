#include "tallywalk/study.hpp"

#include "host/kinds/jobs.hpp"
#include "host/schedule/scheduler.hpp"

namespace tallywalk {

std::unique_ptr<Job> make_job(const Study& study, kernels::SweepPoint point) {
  return std::visit([&](const auto& kind) { return make_job(kind, point); }, study);
}

std::optional<Result> run_study(const Study& study, const Options& options, Communicator* ranks) {
  std::unique_ptr<Job> job;
  run_collectively(ranks, [&] { cancellable(options, [&] { job = make_job(study); }); });
  return run_to_result(plan_of(*job), options, ranks);
}

Result run(const Study& study, const Options& options) {
  return *run_study(study, options, nullptr);
}

Result exact(const Study& study) {
  return std::visit([](const auto& kind) -> Result { return solve_study(kind); }, study);
}

Outcome& outcome(Result& result) {
  return std::visit([](Outcome& base) -> Outcome& { return base; }, result);
}

const Outcome& outcome(const Result& result) {
  return *std::visit([](const Outcome& base) { return &base; }, result);
}

}  // namespace tallywalk
