#include "host/schedule/scheduler.hpp"

#include <cassert>

#include "host/base/cancellation.hpp"
#include "host/schedule/task_sources.hpp"

namespace tallywalk {

RunInfo run_plan(const Plan& plan, const Options& options, Communicator* ranks) {
  const auto start = Clock::now();
  const RankInfo rank_info = rank_info_of(ranks);
  const Processors processors = find_processors(plan, options, ranks);
  BackendChoice choice(plan, processors, options.backend);
  RunInfo info;
  run_collectively(ranks, [&] {
    if (rank_info.rank > 0) {
      WorkerRank source(plan, processors.width, *ranks);
      ThreadPool(plan, processors, choice, options, source).run();
      return;
    }
    Coordinator source(plan, processors.width, ranks);
    ThreadPool pool(plan, processors, choice, options, source);
    pool.run();
    const bool is_open = processors.gpus && processors.gpus->is_open();
    const bool on_gpu = pool.used_gpu() || options.backend == Backend::cuda;
    info = {.backend = on_gpu ? "cuda" : "cpu",
            .device = on_gpu ? processors.gpus->get().devices.front().name : cpu().name,
            .threads = pool.threads() + source.other_threads(),
            .method = plan.exemplar->method(),
            .seconds = seconds_since(start),
            .note = is_open ? processors.gpus->get().note : ""};
  });
  return info;
}

Plan plan_of(const Job& job) {
  const auto unowned = [&job](std::uint64_t /*point*/) {
    return std::shared_ptr<const Job>(std::shared_ptr<const Job>(), &job);
  };
  return {.goal = Ranges({0, job.size()}), .exemplar = unowned(0), .make_job = unowned};
}

std::optional<Result> run_to_result(Plan plan, const Options& options, Communicator* ranks) {
  std::optional<Result> result;
  std::uint64_t work = 0;
  int version = 1;
  std::chrono::duration<double> finishing{};
  plan.finish = [&](std::uint64_t /*point*/, const Job& job, const LoadedPart& part) {
    const auto start = Clock::now();
    result = result_of(job, *part.tally);
    version = std::min(job.version(), part.tally->drawn_by);
    work = part.tally->work;
    finishing = Clock::now() - start;
    return Words();
  };
  RunInfo info = run_plan(plan, options, ranks);
  if (result) {
    info.work = work;
    info.sampler_version = version;
    info.seconds -= finishing.count();
    outcome(*result).run = std::move(info);
  }
  return result;
}

Sampled sample_job(const Job& job, const Options& options, std::optional<Range> range) {
  Sampled sampled;
  Plan plan = plan_of(job);
  if (range) {
    assert(range->size() > 0);
    plan.goal = Ranges(*range);
  }
  plan.finish = [&](std::uint64_t /*point*/, const Job& /*job*/, LoadedPart part) {
    sampled.tally = std::move(part.tally);
    return Words();
  };
  sampled.info = run_plan(plan, options);
  sampled.info.work = sampled.tally->work;
  return sampled;
}

void cancellable(const Options& options, const std::function<void()>& action) {
  ProgressReporter reporter(options);
  const CancellationCheck check([&] { reporter.poll([] { return Progress(); }); });
  ThreadTeam team;
  bool has_helpers = false;
  SharedWork shared([&] {
    for (int left = std::exchange(has_helpers, true) ? 0 : thread_count(options.threads) - 1;
         left > 0; --left) {
      team.add([&] { shared.run_once([] {}); });
    }
  });
  team.run(1, [&](int /*thread*/, int /*team_size*/) { shared.run_once(action); });
}

}  // namespace tallywalk
