#include "host/schedule/open_point.hpp"

#include <algorithm>

namespace tallywalk {

void OpenPoint::prepare(std::shared_ptr<const Job> job, bool extensible) {
  job_ = std::move(job);
  if (extensible) {
    apart_from_ = job_->size() - job_->size() % job_->grain();
  }
  left_ = aligned(task_.ranges, *job_).without(keep_usable(task_.parts, *job_));
  for (const Part& part : std::exchange(task_.parts, {})) {
    if (!part.ranges.empty()) {
      hand_in(Counted::load(part, *job_));
    }
  }
  size_ = left_.count();
  prepared_ = true;
  unclaimed_ = size_;
}

Range OpenPoint::claim(std::uint64_t wanted, std::uint64_t width, std::uint64_t sharers) {
  const std::lock_guard lock(claims_mutex_);
  if (left_.empty()) {
    return {};
  }
  const std::uint64_t left = unclaimed_;
  const std::uint64_t least = std::min(width, divide_up(size_, sharers));
  const std::uint64_t fair = sharers == 1 ? left : std::max(least, left / (2 * sharers));
  std::uint64_t count = divide_up(std::min(wanted, fair), job_->grain()) * job_->grain();
  if (const Range next = left_.list().front(); !is_apart(next)) {
    count = std::min(count, apart_from_ - next.begin);
  }
  const Range range = left_.take(count);
  unclaimed_ -= range.size();
  return range;
}

void OpenPoint::hand_in(Counted counted) {
  const std::lock_guard lock(counts_mutex_);
  Counted& total = is_apart(counted.ranges.list().front()) ? last_block_ : body_;
  total.absorb(std::move(counted));
  changed_ = true;
}

void OpenPoint::flush(const std::function<void(Parts)>& send) {
  const std::lock_guard lock(counts_mutex_);
  if (prepared_ && std::exchange(changed_, false)) {
    Parts parts;
    body_.save(parts, *job_);
    last_block_.save(parts, *job_);
    send(std::move(parts));
  }
}

Counted OpenPoint::release() {
  const std::lock_guard lock(counts_mutex_);
  changed_ = false;
  body_.absorb(std::exchange(last_block_, {}));
  return std::exchange(body_, {});
}

void OpenPoint::fail(const Error& error) {
  const std::lock_guard lock(claims_mutex_);
  if (!error_) {
    error_ = error;
  }
  left_ = {};
  unclaimed_ = 0;
  failed_ = true;
}

}  // namespace tallywalk
