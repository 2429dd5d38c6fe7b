#include "host/run/crew.hpp"

#include <omp.h>

#include <algorithm>

#include "host/base/heartbeat.hpp"
#include "kernels/cuda/devices.hpp"

namespace tallywalk {
namespace {

using namespace std::chrono_literals;

/// How long a range may go on after a stop, so that it can still be saved.
constexpr auto grace = 3 * tick;
/// A point that one core finishes in this time would not repay a GPU's copies and launches.
constexpr auto quick = 2ms;

}  // namespace

Crew::Crew(const Plan& plan, const Seats& seats, const Options& options, Desk& desk, bool shared)
    : plan_(plan), seats_(seats), options_(options), desk_(desk), shared_(shared) {}

void Crew::run() {
  // Saving and messages must not wait for a worker, nor may progress wait for a worker that waits
  // for another. So in those cases the caller's thread does nothing else.
  const int workers = static_cast<int>(seats_.devices.size());
  const int team = workers + (shared_ || plan_.saves || (options_.progress && workers > 1) ? 1 : 0);
  if (team == 1) {
    serve(0, 1);
  } else {
    // Inside another parallel region there may be fewer threads than asked for.
#pragma omp parallel num_threads(team)
    serve(omp_get_thread_num(), omp_get_num_threads());
  }
  if (error_) {
    std::rethrow_exception(error_);
  }
}

void Crew::serve(int thread, int team) noexcept {
  const int threads = std::min(team, static_cast<int>(seats_.devices.size()));
  threads_ = threads;
  if (const int seat = thread - (team - threads); seat >= 0) {
    try {
      work(seats_.devices[seat], thread == 0);
    } catch (...) {
      stop(std::current_exception());
    }
    const std::lock_guard lock(mutex_);
    ++retirees_;
    retired_.notify_all();
    changed_.notify_all();
  }
  if (thread == 0) {
    lead();
  }
}

void Crew::work(const Device& device, bool leader) {
  const kernels::GpuThrift thrift(seats_.threads_per_gpu);
  while (const auto shift = join(leader)) {
    OpenPoint& point = *(*shift)->point;
    const HeartbeatListener listener([&] {
      if (leader) {
        tend();
      }
      if (is_past(plan_.saves ? grace : 0ms)) {
        throw Cancelled();
      }
    });
    contribute(point, device);
    leave(*shift);
  }
}

std::optional<Crew::Shifts::iterator> Crew::join(bool leader) {
  while (true) {
    if (leader) {
      tend();
    }
    std::unique_lock lock(mutex_);
    if (stopping_) {
      return std::nullopt;
    }
    if (const auto shift = find_shift(); shift || desk_.is_done()) {
      return shift;
    }
    changed_.wait_for(lock, shared_ && leader ? 1ms : tick);
  }
}

std::optional<Crew::Shifts::iterator> Crew::find_shift() {
  const auto neediest = std::ranges::max_element(
      shifts_, {}, [](const Shift& shift) { return shift.point->unclaimed(); });
  const bool can_help = neediest != shifts_.end() && neediest->point->unclaimed() > 0;
  // A rank finishes what it has before it takes work that other ranks could do.
  const auto soon_needs_help = [](const Shift& shift) {
    return !shift.point->task().whole && !shift.point->is_prepared();
  };
  if (queue_.empty() && !(shared_ && (can_help || std::ranges::any_of(shifts_, soon_needs_help)))) {
    std::ranges::move(desk_.lease(), std::back_inserter(queue_));
    if (queue_.size() > 1) {
      changed_.notify_all();
    }
  }
  if (!queue_.empty()) {
    shifts_.push_front({std::make_shared<OpenPoint>(std::move(queue_.front()))});
    queue_.pop_front();
    ++open_;
    return shifts_.begin();
  }
  if (can_help) {
    ++neediest->threads;
    return neediest;
  }
  return std::nullopt;
}

void Crew::contribute(OpenPoint& point, const Device& device) {
  try {
    if (!point.is_prepared()) {
      point.prepare(plan_.make_job(point.task().point), plan_.saves);
      const std::lock_guard lock(mutex_);
      changed_.notify_all();
    }
    if (seats_.cpu_if_quick && point.job().same_on_all_hardware()) {
      sample(point, Device{}, true);
    }
    const bool suits = device.backend == Backend::cpu || point.job().runs_on_gpu();
    sample(point, suits ? device : Device{}, false);
  } catch (const DeviceError&) {
    throw;
  } catch (const Cancelled&) {
    if (!point.has_failed()) {
      throw;
    }
  } catch (const Error& error) {
    if (!plan_.fail) {
      throw;
    }
    point.fail(error);
  }
}

/// Ranges grow until one takes a tick, since nothing tells beforehand what a trajectory costs.
void Crew::sample(OpenPoint& point, const Device& device, bool only_if_quick) {
  if (point.unclaimed() == 0) {
    return;
  }
  if (device.backend == Backend::cuda) {
    used_gpu_ = true;
  }
  const HeartbeatListener listener([&] {
    if (point.has_failed()) {
      throw Cancelled();
    }
  });
  const Pulse pulse = heartbeat;
  const std::unique_ptr<Worker> worker = point.job().make_worker(device);
  Ranges held;
  const auto hand_in = [&] {
    if (!held.empty()) {
      point.hand_in({std::exchange(held, {}), worker->take()});
    }
  };
  Chore handing_in(hand_in_period);
  for (std::uint64_t wanted = worker->width(); !stopping_;) {
    const Range range = point.claim(wanted, worker->width(), divide_up(threads_, open_));
    if (range.size() == 0) {
      break;
    }
    if (point.is_apart(range)) {
      hand_in();
    }
    const auto start = Clock::now();
    worker->run(range, pulse);
    const std::chrono::duration<double> spent = Clock::now() - start;
    held.add(range);
    sampled_ += range.size();
    if (only_if_quick && spent * point.unclaimed() > quick * range.size()) {
      break;
    }
    if (spent < tick / 2 && range.size() >= wanted) {
      wanted *= spent < tick / 16 ? 8 : 2;
    }
    if (plan_.saves) {
      handing_in.if_due(hand_in);
    }
    pulse();
  }
  hand_in();
}

/// The last thread to leave a point has all of its counts.
void Crew::leave(Shifts::iterator shift) {
  std::unique_lock lock(mutex_);
  if (--shift->threads > 0 || stopping_) {
    return;
  }
  lock.unlock();
  conclude(*shift->point);
  lock.lock();
  const Shift ended = std::move(*shift);
  shifts_.erase(shift);
  --open_;
  lock.unlock();
}

void Crew::conclude(OpenPoint& point) {
  const Task& task = point.task();
  if (plan_.saves || !task.whole) {
    send_news(point);
  }
  Words record;
  if (point.has_failed()) {
    record = plan_.fail(task.point, point.error());
  } else if (task.whole && plan_.finish) {
    record = plan_.finish(task.point, point.job(), point.release());
  }
  desk_.deliver({task.id, true, {}, std::move(record)});
}

void Crew::send_news(OpenPoint& point) {
  point.send_news([&](Parts parts) { desk_.deliver({point.task().id, false, std::move(parts)}); });
}

void Crew::send_news() {
  std::unique_lock lock(mutex_);
  const Shifts shifts = shifts_;
  lock.unlock();
  for (const Shift& shift : shifts) {
    send_news(*shift.point);
  }
}

/// After a stop the desk is closed on time, even if a worker is deaf to it.
void Crew::lead() {
  std::unique_lock lock(mutex_);
  const auto is_over = [&] { return retirees_ == threads_ || is_past(grace + tick); };
  while (!retired_.wait_for(lock, shared_ ? 1ms : tick / 2, is_over)) {
    lock.unlock();
    tend();
    lock.lock();
  }
  std::exception_ptr error = error_;
  lock.unlock();
  try {
    desk_.close(*this, error);
  } catch (...) {
    // Whoever asked for the stop must hear that the work is not saved.
    stop(std::current_exception());
    lock.lock();
    error_ = std::current_exception();
  }
}

void Crew::tend() noexcept {
  try {
    if (desk_.tend(*this)) {
      const std::lock_guard lock(mutex_);
      changed_.notify_all();
    }
    if (options_.progress && !stopping_) {
      reporting_.if_due([&] {
        if (!options_.progress(desk_.progress(*this))) {
          throw Cancelled();
        }
      });
    }
  } catch (...) {
    stop(std::current_exception());
  }
}

void Crew::stop(std::exception_ptr error) {
  const std::lock_guard lock(mutex_);
  if (!stopping_) {
    stopped_ = Clock::now();
    error_ = std::move(error);
    stopping_ = true;
  }
  changed_.notify_all();
}

}  // namespace tallywalk
