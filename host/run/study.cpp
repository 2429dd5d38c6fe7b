#include "tallywalk/study.hpp"

#include "host/run/kinds.hpp"
#include "host/run/scheduler.hpp"

namespace tallywalk {

std::unique_ptr<Job> make_job(const Study& study, kernels::SweepPoint point) {
  return std::visit([&](const auto& kind) { return make_job(kind, point); }, study);
}

Result run(const Study& study, const Options& options) {
  const std::unique_ptr<Job> job = make_job(study);
  const Sampled sampled = sample_job(*job, options);
  Result result = job->finish(*sampled.tally);
  outcome(result).run = sampled.info;
  return result;
}

Result exact(const Study& study) {
  return std::visit([](const auto& kind) -> Result { return solve_study(kind); }, study);
}

Outcome& outcome(Result& result) {
  return std::visit([](Outcome& base) -> Outcome& { return base; }, result);
}

const Outcome& outcome(const Result& result) {
  return std::visit([](const Outcome& base) -> const Outcome& { return base; }, result);
}

}  // namespace tallywalk
