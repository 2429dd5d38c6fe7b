#include "host/schedule/running_task.hpp"

#include <algorithm>
#include <cassert>

namespace tallywalk {

void RunningTask::prepare(std::shared_ptr<const Job> job) {
  job_ = std::move(job);
  left_ = task_.ranges.without(keep_usable(task_.parts, job_->size()));
  for (const Part& part : std::exchange(task_.parts, {})) {
    if (!part.ranges.empty()) {
      submit(LoadedPart::load(part, *job_));
    }
  }
  size_ = left_.count();
  prepared_ = true;
  unclaimed_ = size_;
}

Range RunningTask::claim(std::uint64_t wanted, std::uint64_t width, std::uint64_t sharers) {
  assert(prepared_);
  const std::lock_guard lock(claims_mutex_);
  if (left_.empty()) {
    return {};
  }
  const std::uint64_t left = unclaimed_;
  const std::uint64_t least = std::min(width, divide_up(size_, sharers));
  const std::uint64_t fair = sharers == 1 ? left : std::max(least, left / (2 * sharers));
  const Range range = left_.take(std::min(wanted, fair));
  unclaimed_ -= range.size();
  return range;
}

void RunningTask::unclaim(const Ranges& ranges) {
  const std::lock_guard lock(claims_mutex_);
  if (!failed_) {
    left_.add(ranges);
    unclaimed_ += ranges.count();
  }
}

void RunningTask::submit(LoadedPart part) {
  const std::lock_guard lock(total_mutex_);
  total_.merge(std::move(part));
  changed_ = true;
}

void RunningTask::flush(const std::function<void(Parts)>& send) {
  const std::lock_guard lock(total_mutex_);
  if (prepared_ && std::exchange(changed_, false)) {
    Parts parts;
    total_.save(parts);
    send(std::move(parts));
  }
}

LoadedPart RunningTask::release() {
  const std::lock_guard lock(total_mutex_);
  changed_ = false;
  return std::exchange(total_, {});
}

void RunningTask::fail(const Error& error) {
  const std::lock_guard lock(claims_mutex_);
  if (!error_) {
    error_ = error;
  }
  left_ = {};
  unclaimed_ = 0;
  failed_ = true;
}

}  // namespace tallywalk
