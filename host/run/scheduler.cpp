#include "host/run/scheduler.hpp"

#include "host/base/heartbeat.hpp"
#include "host/run/desks.hpp"

namespace tallywalk {

RunInfo run_plan(const Plan& plan, const Options& options, Peers* ranks) {
  const auto start = Clock::now();
  const Place place = place_among(ranks);
  Seats seats;
  together(ranks, [&] { seats = choose_seats(plan, options, place); });
  RunInfo info;
  together(ranks, [&] {
    if (place.rank > 0) {
      BranchDesk desk(plan, seats.width, *ranks);
      Crew(plan, seats, options, desk, true).run();
      return;
    }
    HeadDesk desk(plan, seats.width, ranks);
    Crew crew(plan, seats, options, desk, place.ranks > 1);
    crew.run();
    const Device device = seats.cpu_if_quick && !crew.used_gpu() ? cpu() : seats.devices.front();
    info = {.backend = device.backend == Backend::cuda ? "cuda" : "cpu",
            .device = device.name,
            .threads = crew.threads() + desk.other_threads(),
            .method = plan.exemplar->method(),
            .seconds = std::chrono::duration<double>(Clock::now() - start).count()};
  });
  return info;
}

Plan plan_of(const Job& job) {
  const auto unowned = [&job](std::uint64_t /*point*/) {
    return std::shared_ptr<const Job>(std::shared_ptr<const Job>(), &job);
  };
  return {.goal = Ranges({0, job.size()}), .exemplar = unowned(0), .make_job = unowned};
}

std::optional<Result> run_to_result(Plan plan, const Options& options, Peers* ranks) {
  std::optional<Result> result;
  std::uint64_t work = 0;
  std::chrono::duration<double> finishing{};
  plan.finish = [&](std::uint64_t /*point*/, const Job& job, const Counted& counted) {
    const auto start = Clock::now();
    result = job.finish(*counted.tally);
    work = counted.tally->work;
    finishing = Clock::now() - start;
    return Words();
  };
  RunInfo info = run_plan(plan, options, ranks);
  if (result) {
    info.work = work;
    info.seconds -= finishing.count();
    outcome(*result).run = std::move(info);
  }
  return result;
}

Sampled sample_job(const Job& job, const Options& options, std::optional<Range> range) {
  Sampled sampled;
  Plan plan = plan_of(job);
  if (range) {
    plan.goal = Ranges(*range);
  }
  plan.finish = [&](std::uint64_t /*point*/, const Job& /*job*/, Counted counted) {
    sampled.tally = std::move(counted.tally);
    return Words();
  };
  sampled.info = run_plan(plan, options);
  sampled.info.work = sampled.tally->work;
  return sampled;
}

void cancellable(const Options& options, const std::function<void()>& action) {
  Chore reporting(tick);
  const HeartbeatListener listener([&] {
    reporting.if_due([&] {
      if (options.progress && !options.progress({})) {
        throw Cancelled();
      }
    });
  });
  action();
}

}  // namespace tallywalk
