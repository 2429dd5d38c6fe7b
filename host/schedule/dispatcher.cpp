#include "host/schedule/dispatcher.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>

namespace tallywalk {
namespace {

constexpr std::chrono::milliseconds lease_period{250};
constexpr std::size_t most_tasks_leased = 4096;

void append(Parts& parts, Parts more) {
  std::ranges::move(more, std::back_inserter(parts));
}

}  // namespace

std::vector<Task> Dispatcher::lease(int rank, std::uint64_t width) {
  const std::lock_guard lock(mutex_);
  std::vector<Task> tasks;
  const bool alone = chunk_sizes_.size() == 1;
  const auto size = static_cast<double>(plan_.goal.count());
  if (!merge_tasks_.empty() && (rank == 0 || plan_.points > 1)) {
    tasks.push_back(issue(std::move(merge_tasks_.front())));
    merge_tasks_.pop_front();
    return tasks;
  }
  double wanted = alone ? size : next_chunk_size(rank, width);
  if (!splits_.empty() && !splits_.rbegin()->second.left.empty()) {
    lease_range(splits_.rbegin()->first, wanted, tasks);
    return tasks;
  }
  while (points_begun_ < plan_.points && tasks.size() < most_tasks_leased &&
         (tasks.empty() || wanted >= size)) {
    const bool many_points_left = plan_.points - points_begun_ > 2 * chunk_sizes_.size();
    const std::uint64_t point = point_at(points_begun_++);
    if (plan_.store != nullptr && plan_.store->has_finished(point)) {
      resumed_ += plan_.goal.count();
      continue;
    }
    Ranges left;
    Parts parts = recall(point, left);
    const bool any_rank_may_finish = plan_.points > 1;
    if (alone || (any_rank_may_finish && (many_points_left || wanted >= size || left.empty()))) {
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

/// A rank's chunks grow while it finishes them quickly, and shrink towards the end of the plan.
/// Chunks of one point may take longer as the run goes on, so their number is logarithmic in time.
double Dispatcher::next_chunk_size(int rank, std::uint64_t width) {
  const auto ranks = static_cast<double>(chunk_sizes_.size());
  const auto size = static_cast<double>(plan_.goal.count());
  double left = static_cast<double>(plan_.points - points_begun_) * size;
  const bool many_points_left = left > 2 * ranks * size;
  if (!splits_.empty()) {
    left += static_cast<double>(splits_.rbegin()->second.left.count());
  }
  if (left == 0) {
    return 0;
  }
  const double least = many_points_left
                           ? size
                           : std::min(static_cast<double>(width),
                                      std::ceil(static_cast<double>(plan_.points) * size / ranks));
  const auto now = Clock::now();
  const Clock::duration period = std::max<Clock::duration>(
      lease_period, many_points_left ? Clock::duration() : (now - start_) / 16);
  ChunkSize& chunk_size = chunk_sizes_[rank];
  const Clock::duration elapsed = now - std::exchange(chunk_size.leased_at, now);
  chunk_size.wanted *= elapsed < period / 8 && !many_points_left ? 8
                       : elapsed < period                        ? 2
                       : elapsed > 4 * period                    ? 0.5
                                                                 : 1;
  chunk_size.wanted = std::max(least, std::min(chunk_size.wanted, left / (2 * ranks)));
  return chunk_size.wanted;
}

Parts Dispatcher::recall(std::uint64_t point, Ranges& left) {
  Parts parts = plan_.store == nullptr ? Parts() : plan_.store->recall(point);
  left = plan_.goal.without(keep_usable(parts, plan_.exemplar->size()));
  resumed_ += plan_.goal.count() - left.count();
  return parts;
}

Task Dispatcher::issue(Task task) {
  task.id = next_id_++;
  leased_.emplace(task.id, Task{task.id, task.point, task.whole, {}, task.parts});
  return task;
}

void Dispatcher::lease_range(std::uint64_t point, double chunk_size, std::vector<Task>& tasks) {
  SplitPoint& split = splits_.at(point);
  if (split.left.empty()) {
    queue_merge_if_ready(point);
    return;
  }
  auto count = static_cast<std::uint64_t>(chunk_size);
  Ranges ranges;
  while (count > 0 && !split.left.empty()) {
    const Range range = split.left.take(count);
    ranges.add(range);
    count -= range.size();
  }
  ++split.running_tasks;
  tasks.push_back(issue({0, point, false, std::move(ranges), std::exchange(split.parts, {})}));
}

void Dispatcher::apply(TaskUpdate update) {
  const std::lock_guard lock(mutex_);
  const auto found = leased_.find(update.id);
  assert(found != leased_.end());
  if (!update.ended) {
    found->second.parts = std::move(update.parts);
    unsaved_ = true;
    return;
  }
  Task task = std::move(leased_.extract(found).mapped());
  if (task.whole) {
    complete(task.point, std::move(task.parts), std::move(update.record));
    return;
  }
  SplitPoint& split = splits_.at(task.point);
  --split.running_tasks;
  append(split.parts, std::move(task.parts));
  // A task that is part of a point has a record only if it failed.
  if (!update.record.empty() && !std::exchange(split.failed, true)) {
    split.left = {};
    complete(task.point, {}, std::move(update.record));
  }
  queue_merge_if_ready(task.point);
}

void Dispatcher::queue_merge_if_ready(std::uint64_t point) {
  if (SplitPoint& split = splits_.at(point); split.running_tasks == 0 && split.left.empty()) {
    if (!split.failed) {
      merge_tasks_.push_back({0, point, true, plan_.goal, std::move(split.parts)});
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
  return points_begun_ == plan_.points && leased_.empty() && splits_.empty() &&
         merge_tasks_.empty();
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
  for (const auto& [id, task] : leased_) {
    add(task.point, task.parts);
  }
  for (const auto& [point, split] : splits_) {
    add(point, split.parts);
  }
  for (const Task& task : merge_tasks_) {
    add(task.point, task.parts);
  }
  plan_.store->save(std::move(unfinished));
  unsaved_ = false;
}

}  // namespace tallywalk
