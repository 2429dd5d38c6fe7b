#include "host/schedule/thread_team.hpp"

#include <fmt/format.h>
#include <omp.h>

#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

template <class Body>
void fork_and_join(int threads, Body body) {
#if defined(__SANITIZE_THREAD__)
  // ThreadSanitizer cannot see the barriers inside libgomp. The library asks OpenMP only to start
  // and join threads, so plain threads have exactly the same ordering.
  std::vector<std::jthread> others;
  for (int thread = 1; thread < threads; ++thread) {
    others.emplace_back(body, thread, threads);
  }
  body(0, threads);
#else
#pragma omp parallel num_threads(threads)
  body(omp_get_thread_num(), omp_get_num_threads());
#endif
}

}  // namespace

int thread_count(int asked) {
  if (asked < 0 || asked > max_threads) {
    throw InputError(fmt::format("{} threads were asked for", asked), "",
                     fmt::format("give from 1 to {}", max_threads));
  }
  return asked > 0 ? asked : omp_get_max_threads();
}

void ThreadTeam::run(int threads, const std::function<void(int, int)>& body) {
  const auto run_thread = [&](int thread, int team_size) noexcept {
    run_guarded([&] { body(thread, team_size); });
  };
  if (threads <= 1) {
    run_thread(0, 1);
  } else {
    const FloatingPointScope inherited{FloatingPointScope::AsCaller()};
    fork_and_join(threads, run_thread);
  }
  added_.clear();
  if (is_stopping_) {
    std::rethrow_exception(error());
  }
}

void ThreadTeam::add(std::function<void()> body) {
  const std::lock_guard lock(mutex_);
  added_.emplace_back([this, body = std::move(body)] { run_guarded(body); });
}

void ThreadTeam::run_guarded(const std::function<void()>& body) noexcept {
  const FloatingPointScope scope;
  try {
    body();
  } catch (...) {
    stop(std::current_exception());
  }
}

void ThreadTeam::stop(std::exception_ptr error) {
  const std::lock_guard lock(mutex_);
  if (!is_stopping_) {
    error_ = std::move(error);
    stopped_at_ = Clock::now();
    is_stopping_ = true;
  }
}

void ThreadTeam::replace_error(std::exception_ptr error) {
  stop(error);
  const std::lock_guard lock(mutex_);
  error_ = std::move(error);
}

std::exception_ptr ThreadTeam::error() const {
  const std::lock_guard lock(mutex_);
  return error_;
}

void ProgressReporter::report(const Progress& progress) const {
  // The callback may belong to another language's runtime, which sets modes of its own.
  const FloatingPointScope scope;
  if (!options_.progress(progress)) {
    throw Cancelled();
  }
}

ParallelLoop::ParallelLoop(std::uint64_t count, ChunkLimits limits, const Options& options)
    : count_(count),
      threads_(static_cast<int>(
          std::min<std::uint64_t>(thread_count(options.threads), count / limits.fewest + 1))),
      // About eight chunks a thread even out items of unequal cost.
      chunk_size_(threads_ == 1 ? limits.most
                                : std::clamp(count / 8 / threads_, limits.fewest, limits.most)),
      reports_progress_(options.progress),
      reporter_(options) {}

void ParallelLoop::run(const std::function<void()>& body) {
  team_.run(threads_, [this, &body](int thread, int /*team_size*/) {
    const bool reports = thread == 0 && reports_progress_;
    const CancellationCheck check([this, reports] {
      if (team_.is_stopping()) {
        throw Cancelled();
      }
      if (reports) {
        reporter_.poll([this] { return Progress{done_, count_}; });
      }
    });
    body();
    while (reports && done_ < count_) {
      std::this_thread::yield();
      check_cancellation();
    }
  });
}

}  // namespace tallywalk
