#include "host/run/scheduler.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "host/run/devices.hpp"

namespace tallywalk {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds tick{100};

std::uint64_t divide_up(std::uint64_t count, std::uint64_t by) {
  return count / by + (count % by == 0 ? 0 : 1);
}

/// The threads that work on one job, and what they share.
class Crew {
 public:
  Crew(const Job& job, const Options& options, std::size_t size)
      : job_(job), options_(options), size_(size) {}

  /// One thread's whole life. The leader is the caller's thread, which alone reports progress.
  void serve(const Device& device, bool leader) noexcept {
    try {
      const Pulse pulse = [&] { heed(leader); };
      work(*job_.make_worker(device), pulse);
      while (leader && !wait_for_all()) {
        pulse();
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!failed_.exchange(true)) {
        error_ = std::current_exception();
      }
      changed_.notify_all();
    }
  }

  std::unique_ptr<Tally> result() {
    if (error_) {
      std::rethrow_exception(error_);
    }
    return std::move(total_);
  }

 private:
  /// Ranges grow until one takes a tick, since nothing tells beforehand what a trajectory costs.
  void work(Worker& worker, const Pulse& pulse) {
    std::uint64_t wanted = worker.width();
    while (true) {
      const Range range = claim(wanted, worker.width());
      if (range.size() == 0) {
        break;
      }
      const auto start = Clock::now();
      worker.run(range, pulse);
      if (const auto spent = Clock::now() - start; spent < tick / 2 && range.size() >= wanted) {
        wanted *= spent < tick / 16 ? 8 : 2;
      }
      done_ += range.size();
      pulse();
    }
    hand_in(worker.take());
  }

  /// Ranges shrink towards the end, so that all workers finish together.
  Range claim(std::uint64_t wanted, std::uint64_t width) {
    const std::lock_guard lock(mutex_);
    const std::uint64_t left = job_.size() - next_;
    const std::uint64_t least = std::min(width, divide_up(job_.size(), size_));
    const std::uint64_t fair = size_ == 1 ? left : std::max(least, left / (2 * size_));
    const std::uint64_t grains = divide_up(std::min(wanted, fair), job_.grain());
    const std::uint64_t begin = next_;
    next_ += std::min(left, grains * job_.grain());
    return {begin, next_};
  }

  void hand_in(std::unique_ptr<Tally> tally) {
    const std::lock_guard lock(mutex_);
    if (total_) {
      total_->merge(*tally);
      total_->work += tally->work;
    } else {
      total_ = std::move(tally);
    }
    changed_.notify_all();
  }

  bool wait_for_all() {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, tick, [&] { return failed_ || done_ == job_.size(); });
  }

  void heed(bool leader) {
    if (failed_) {
      throw Cancelled();
    }
    if (leader && options_.progress && Clock::now() - reported_ >= tick) {
      reported_ = Clock::now();
      if (!options_.progress({done_, job_.size()})) {
        throw Cancelled();
      }
    }
  }

  const Job& job_;
  const Options& options_;
  std::size_t size_;
  Clock::time_point reported_ = Clock::now();
  std::atomic<std::uint64_t> done_ = 0;
  std::atomic<bool> failed_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t next_ = 0;
  std::unique_ptr<Tally> total_;
  std::exception_ptr error_;
};

}  // namespace

Sampled sample_job(const Job& job, const Options& options) {
  const auto start = Clock::now();
  std::vector<Device> devices = choose_devices(options, job.runs_on_gpu());
  devices.resize(std::min<std::uint64_t>(devices.size(), divide_up(job.size(), job.grain())));
  Crew crew(job, options, devices.size());
  // Inside another parallel region there may be fewer threads than asked for. They do all the work.
  int threads = 0;
#pragma omp parallel num_threads(static_cast<int>(devices.size())) reduction(+ : threads)
  {
    ++threads;
    crew.serve(devices[omp_get_thread_num()], omp_get_thread_num() == 0);
  }
  std::unique_ptr<Tally> tally = crew.result();
  const RunInfo info{.backend = devices[0].backend == Backend::cuda ? "cuda" : "cpu",
                     .device = devices[0].name,
                     .threads = threads,
                     .method = job.method(),
                     .seconds = std::chrono::duration<double>(Clock::now() - start).count(),
                     .work = tally->work};
  return {std::move(tally), info};
}

}  // namespace tallywalk
