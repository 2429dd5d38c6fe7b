#include "host/batch/checkpoint.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <sstream>

#include "host/base/cancellation.hpp"
#include "host/batch/label.hpp"
#include "host/io/output_file.hpp"

namespace tallywalk {
namespace {

[[noreturn]] void refuse(const std::filesystem::path& path, const std::string& why) {
  throw InputError(fmt::format("cannot use the checkpoint {}: {}", path.string(), why), "",
                   "restore it from a copy, or pass --overwrite to begin again");
}

}  // namespace

CheckpointHead Checkpoint::read_head(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw RunError(
        fmt::format("cannot read {}: {}", path.string(), std::generic_category().message(errno)));
  }
  std::ostringstream bytes;
  bytes << file.rdbuf();
  try {
    return CheckpointHead::read(bytes.view());
  } catch (const InputError& error) {
    refuse(path, error.message());
  }
}

Checkpoint::Checkpoint(std::filesystem::path path, std::string label, std::uint64_t size)
    : path_(std::move(path)), size_(size) {
  if (std::filesystem::exists(path_)) {
    head_ = read_head(path_);
    if (const std::string objection = compatibility(head_.label, label).objection;
        !objection.empty()) {
      refuse(path_, "it holds " + objection);
    }
    try {
      index_points();
    } catch (const InputError& error) {
      refuse(points_path(path_), error.message());
    }
  }
  head_.label = std::move(label);
  own_seconds_ = head_.seconds;
  if (head_.sizes.empty() || head_.sizes.back() < size) {
    head_.sizes.push_back(size);
    head_.finished = false;
  }
}

Words Checkpoint::read_words(std::uint64_t offset, std::uint64_t count) const {
  WordReader::expect(count <= (head_.points_bytes - offset) / 8);
  Words words(count);
  for (std::uint64_t done = 0; done < 8 * count;) {
    const ssize_t got = pread(points_.get(), reinterpret_cast<char*>(words.data()) + done,
                              8 * count - done, static_cast<off_t>(offset + done));
    if (got < 0) {
      throw RunError(fmt::format("cannot read {}: {}", points_path(path_).string(),
                                 std::generic_category().message(errno)));
    }
    WordReader::expect(got > 0);
    done += got;
  }
  return words;
}

Words Checkpoint::entry_at(std::uint64_t offset) const {
  return read_words(offset, read_words(offset, 1).front());
}

void Checkpoint::index_points() {
  if (head_.points_bytes == 0) {
    return;
  }
  points_ = FileDescriptor(points_path(path_), O_RDONLY);
  if (!points_) {
    throw InputError(std::generic_category().message(errno));
  }
  WordReader::expect(head_.points_bytes <= std::filesystem::file_size(points_path(path_)));
  std::uint64_t sum = 0;
  for (std::uint64_t offset = 0; offset < head_.points_bytes;) {
    const Words words = entry_at(offset);
    index(FinishedPoint::read(words), offset);
    sum += words.back();
    offset += 8 * words.size();
    check_cancellation();
  }
  WordReader::expect(sum == head_.points_checksum);
}

void Checkpoint::index(const FinishedPoint& entry, std::uint64_t offset) {
  slots_.resize(std::max<std::size_t>(slots_.size(), entry.point + 1));
  slots_[entry.point] = {offset, 1, entry.size == size_ ? 1U : 0U};
  for (const Part& part : entry.parts) {
    drawn_by_ = entry.size == size_ ? std::min(drawn_by_, part.drawn_by) : drawn_by_;
  }
}

bool Checkpoint::has_finished(std::uint64_t point) const {
  return point < slots_.size() && slots_[point].is_current == 1;
}

void Checkpoint::keep_versions_apart(int version, Ranges goal) {
  least_version_ = version;
  goal_ = std::move(goal);
}

Parts Checkpoint::recall(std::uint64_t point) {
  Parts older;
  Parts current;
  for (Part& part : stored_parts(point)) {
    (part.drawn_by < least_version_ ? older : current).push_back(std::move(part));
  }
  if (older.empty()) {
    return current;
  }
  const bool is_finished = goal_.without(keep_usable(older, size_)).empty();
  has_restarted_ |= !is_finished;
  return is_finished ? older : current;
}

Parts Checkpoint::stored_parts(std::uint64_t point) const {
  if (const auto found = head_.parts.find(point); found != head_.parts.end()) {
    return found->second;
  }
  if (point < slots_.size() && slots_[point].exists == 1) {
    return FinishedPoint::read(entry_at(slots_[point].offset)).parts;
  }
  return {};
}

Words Checkpoint::record(std::uint64_t point) const {
  constexpr std::size_t skipped = FinishedPoint::words_before_record;
  const std::uint64_t offset = slots_.at(point).offset;
  return read_words(offset + 8 * skipped, read_words(offset, skipped).back());
}

void Checkpoint::append(const FinishedPoint& entry) {
  const std::filesystem::path path = points_path(path_);
  if (!is_writing_) {
    FileDescriptor file(path, O_RDWR | O_CREAT);
    check_writing(file && ftruncate(file.get(), static_cast<off_t>(head_.points_bytes)) == 0, path);
    points_ = std::move(file);
    is_writing_ = true;
  }
  const Words words = entry.words();
  const std::string_view bytes = bytes_of(words);
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t put = pwrite(points_.get(), bytes.data() + done, bytes.size() - done,
                               static_cast<off_t>(head_.points_bytes + done));
    check_writing(put > 0, path);
    done += put;
  }
  index(entry, head_.points_bytes);
  head_.points_bytes += bytes.size();
  head_.points_checksum += words.back();
  head_.parts.erase(entry.point);
}

void Checkpoint::keep(std::uint64_t point, Parts parts, const Words& record) {
  if (record.empty()) {
    head_.parts[point] = std::move(parts);
  } else {
    append({point, size_, record, std::move(parts)});
  }
}

void Checkpoint::save(std::map<std::uint64_t, Parts> unfinished) {
  for (auto& [point, parts] : unfinished) {
    head_.parts[point] = std::move(parts);
  }
  if (is_writing_) {
    check_writing(fdatasync(points_.get()) == 0, points_path(path_));
  }
  head_.seconds = earlier_seconds() + std::chrono::duration<double>(Clock::now() - start_).count();
  OutputFile file(path_);
  file.write(bytes_of(head_.words()));
  file.commit();
}

void Checkpoint::finish() {
  if (!std::exchange(head_.finished, true)) {
    save({});
  }
}

void Checkpoint::merge_shard(Checkpoint& shard) {
  shard_seconds_ += shard.own_seconds_;
  for (std::uint64_t point = 0; point < shard.slots_.size(); ++point) {
    const Slot theirs = shard.slots_[point];
    const bool is_new = point >= slots_.size() || slots_[point].exists == 0;
    if (theirs.exists == 1 && !has_finished(point) &&
        (theirs.is_current == 1 || (is_new && !head_.parts.contains(point)))) {
      append(FinishedPoint::read(shard.entry_at(theirs.offset)));
      head_.finished = false;
      check_cancellation();
    }
  }
  for (auto& [point, theirs] : shard.head_.parts) {
    if (!has_finished(point)) {
      if (!head_.parts.contains(point)) {
        head_.parts.emplace(point, stored_parts(point));
      }
      // Parts that repeat others are dropped when the point is opened.
      std::ranges::move(theirs, std::back_inserter(head_.parts[point]));
    }
  }
}

}  // namespace tallywalk
