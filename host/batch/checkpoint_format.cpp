#include "host/batch/checkpoint_format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "host/batch/label.hpp"
#include "tallywalk/sweep.hpp"

namespace tallywalk {
namespace {

static_assert(std::endian::native == std::endian::little);

/// "TALLYWLK" as a word.
constexpr std::uint64_t magic = 0x4B4C57594C4C4154;

Words with_checksum(Words words) {
  words.push_back(checksum(bytes_of(words)));
  return words;
}

WordReader verified(std::span<const std::uint64_t> words) {
  WordReader::expect(!words.empty());
  const auto body = words.first(words.size() - 1);
  WordReader::expect(checksum(bytes_of(body)) == words.back());
  return WordReader(body);
}

std::uint64_t read_point(WordReader& words) {
  const std::uint64_t point = words.word();
  WordReader::expect(point < max_sweep_points);
  return point;
}

}  // namespace

Words CheckpointHead::words() const {
  Words words = {magic, checkpoint_format};
  append_text(words, label);
  append_list(words, sizes);
  words.insert(words.end(), {finished ? 1U : 0U, std::bit_cast<std::uint64_t>(seconds),
                             points_bytes, points_checksum, parts.size()});
  for (const auto& [point, its_parts] : parts) {
    words.push_back(point);
    append_parts(words, its_parts);
  }
  return with_checksum(std::move(words));
}

CheckpointHead CheckpointHead::read(std::string_view bytes) {
  WordReader::expect(bytes.size() % 8 == 0);
  Words all(bytes.size() / 8);
  bytes.copy(reinterpret_cast<char*>(all.data()), bytes.size());
  WordReader words = verified(all);
  WordReader::expect(words.word() == magic);
  if (const std::uint64_t format = words.word(); format != checkpoint_format) {
    throw InputError(fmt::format("it has format {}, which needs a newer tallywalk", format));
  }
  CheckpointHead head{std::string(words.text())};
  const auto sizes = words.list();
  WordReader::expect(!sizes.empty() && std::ranges::is_sorted(sizes));
  head.sizes.assign(sizes.begin(), sizes.end());
  head.finished = words.word() != 0;
  head.seconds = std::bit_cast<double>(words.word());
  head.points_bytes = words.word();
  head.points_checksum = words.word();
  for (std::uint64_t left = words.length(); left > 0; --left) {
    const std::uint64_t point = read_point(words);
    head.parts[point] = read_parts(words);
  }
  WordReader::expect(words.finished());
  return head;
}

Words FinishedPoint::words() const {
  Words words = {0, point, size};
  append_list(words, record);
  append_parts(words, parts);
  words.front() = words.size() + 1;
  return with_checksum(std::move(words));
}

FinishedPoint FinishedPoint::read(std::span<const std::uint64_t> all) {
  WordReader words = verified(all);
  WordReader::expect(words.word() == all.size());
  FinishedPoint entry{read_point(words), words.word()};
  const auto record = words.list();
  entry.record.assign(record.begin(), record.end());
  entry.parts = read_parts(words);
  WordReader::expect(words.finished());
  return entry;
}

}  // namespace tallywalk
