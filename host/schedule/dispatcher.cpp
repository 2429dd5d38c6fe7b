#include "host/schedule/dispatcher.hpp"

#include <algorithm>
#include <cmath>

namespace tallywalk {
namespace {

constexpr std::chrono::milliseconds lease_period{250};
constexpr std::size_t most_tasks_leased = 4096;

void append(Parts& parts, Parts more) {
  std::ranges::move(more, std::back_inserter(parts));
}

}  // namespace

std::vector<Task> Dispatcher::lease(int pool, std::uint64_t width) {
  const std::lock_guard lock(mutex_);
  std::vector<Task> tasks;
  const bool alone = chunk_sizes_.size() == 1;
  const auto size = static_cast<double>(plan_.goal.count());
  if (!gathered_.empty() && (pool == 0 || plan_.points > 1)) {
    tasks.push_back(issue(std::move(gathered_.front())));
    gathered_.pop_front();
    return tasks;
  }
  double wanted = alone ? size : portion(pool, width);
  if (!splits_.empty() && !splits_.rbegin()->second.left.empty()) {
    lease_range(splits_.rbegin()->first, wanted, tasks);
    return tasks;
  }
  while (begun_ < plan_.points && tasks.size() < most_tasks_leased &&
         (tasks.empty() || wanted >= size)) {
    const bool plenty = plan_.points - begun_ > 2 * chunk_sizes_.size();
    const std::uint64_t point = point_at(begun_++);
    if (plan_.store != nullptr && plan_.store->has_finished(point)) {
      resumed_ += plan_.goal.count();
      continue;
    }
    Ranges left;
    Parts parts = recall(point, left);
    const bool anywhere = plan_.points > 1;
    if (alone || (anywhere && (plenty || wanted >= size || left.empty()))) {
      tasks.push_back(issue({0, point, true, plan_.goal, std::move(parts)}));
      wanted -= size;
    } else {
      splits_[point] = {std::move(left), std::move(parts)};
      lease_range(point, wanted, tasks);
      break;
    }
  }
  return tasks;
}

/// A crew's portion doubles while it comes back soon, and shrinks towards the end of the plan.
/// Ranges of one point may take longer as the run goes on, which keeps their number logarithmic in
/// time.
double Dispatcher::portion(int pool, std::uint64_t width) {
  const auto pools = static_cast<double>(chunk_sizes_.size());
  const auto size = static_cast<double>(plan_.goal.count());
  double left = static_cast<double>(plan_.points - begun_) * size;
  const bool plenty = left > 2 * pools * size;
  if (!splits_.empty()) {
    left += static_cast<double>(splits_.rbegin()->second.left.count());
  }
  if (left == 0) {
    return 0;
  }
  const double least = plenty
                           ? size
                           : std::min(static_cast<double>(width),
                                      std::ceil(static_cast<double>(plan_.points) * size / pools));
  const auto now = Clock::now();
  const Clock::duration period =
      std::max<Clock::duration>(lease_period, plenty ? Clock::duration() : (now - start_) / 16);
  ChunkSize& chunk_size = chunk_sizes_[pool];
  const Clock::duration away = now - std::exchange(chunk_size.served, now);
  chunk_size.wanted *= away < period / 8 && !plenty ? 8
                       : away < period              ? 2
                       : away > 4 * period          ? 0.5
                                                    : 1;
  chunk_size.wanted = std::max(least, std::min(chunk_size.wanted, left / (2 * pools)));
  return chunk_size.wanted;
}

Parts Dispatcher::recall(std::uint64_t point, Ranges& left) {
  Parts parts = plan_.store == nullptr ? Parts() : plan_.store->recall(point);
  left = plan_.goal.without(keep_usable(parts, plan_.exemplar->size()));
  resumed_ += plan_.goal.count() - left.count();
  return parts;
}

Task Dispatcher::issue(Task task) {
  task.id = issued_++;
  out_.emplace(task.id, Task{task.id, task.point, task.whole, {}, task.parts});
  return task;
}

void Dispatcher::lease_range(std::uint64_t point, double portion, std::vector<Task>& tasks) {
  Split& split = splits_.at(point);
  if (split.left.empty()) {
    settle(point);
    return;
  }
  auto count = static_cast<std::uint64_t>(portion);
  Ranges ranges;
  while (count > 0 && !split.left.empty()) {
    const Range range = split.left.take(count);
    ranges.add(range);
    count -= range.size();
  }
  ++split.tasks;
  tasks.push_back(issue({0, point, false, std::move(ranges), std::exchange(split.parts, {})}));
}

void Dispatcher::deliver(Delivery delivery) {
  const std::lock_guard lock(mutex_);
  const auto found = out_.find(delivery.id);
  if (!delivery.ended) {
    found->second.parts = std::move(delivery.parts);
    unsaved_ = true;
    return;
  }
  Task task = std::move(out_.extract(found).mapped());
  if (task.whole) {
    complete(task.point, std::move(task.parts), std::move(delivery.record));
    return;
  }
  Split& split = splits_.at(task.point);
  --split.tasks;
  append(split.parts, std::move(task.parts));
  // Only a failure gives a record before the end.
  if (!delivery.record.empty() && !std::exchange(split.failed, true)) {
    split.left = {};
    complete(task.point, {}, std::move(delivery.record));
  }
  settle(task.point);
}

void Dispatcher::settle(std::uint64_t point) {
  if (Split& split = splits_.at(point); split.tasks == 0 && split.left.empty()) {
    if (!split.failed) {
      gathered_.push_back({0, point, true, plan_.goal, std::move(split.parts)});
    }
    splits_.erase(point);
  }
}

void Dispatcher::complete(std::uint64_t point, Parts parts, Words record) {
  if (plan_.store != nullptr) {
    plan_.store->keep(point, std::move(parts), record);
    unsaved_ = true;
  }
  if (plan_.receive) {
    plan_.receive(point, std::move(record));
  }
}

bool Dispatcher::is_done() const {
  const std::lock_guard lock(mutex_);
  return begun_ == plan_.points && out_.empty() && splits_.empty() && gathered_.empty();
}

std::uint64_t Dispatcher::resumed() const {
  const std::lock_guard lock(mutex_);
  return resumed_;
}

void Dispatcher::save() {
  const std::lock_guard lock(mutex_);
  if (plan_.store == nullptr || !unsaved_) {
    return;
  }
  std::map<std::uint64_t, Parts> unfinished;
  const auto add = [&](std::uint64_t point, const Parts& parts) {
    if (!parts.empty() && !plan_.store->has_finished(point)) {
      append(unfinished[point], parts);
    }
  };
  for (const auto& [id, task] : out_) {
    add(task.point, task.parts);
  }
  for (const auto& [point, split] : splits_) {
    add(point, split.parts);
  }
  for (const Task& task : gathered_) {
    add(task.point, task.parts);
  }
  plan_.store->save(std::move(unfinished));
  unsaved_ = false;
}

}  // namespace tallywalk
