#include "host/batch/checkpoint_format.hpp"
#include "host/batch/label.hpp"
#include "host/batch/point_record.hpp"
#include "host/kinds/kinds.hpp"
#include "tests/fuzz/target.hpp"

namespace tallywalk {
namespace {

void load(const Parts& parts) {
  static const auto job =
      make_job(Study(BirthDeathStudy{{"n", "n"}, {.times = {1}, .trajectories = 1000}}));
  for (const Part& part : parts) {
    LoadedPart::load(part, *job).merge(LoadedPart::load(part, *job));
  }
}

}  // namespace

/// The last word is made the right checksum, or no mutation would get past it.
void fuzz(std::string_view bytes) {
  try_to([&] { CheckpointHead::read(bytes); });
  Words words(bytes.size() / 8);
  if (words.empty()) {
    return;
  }
  bytes.copy(reinterpret_cast<char*>(words.data()), 8 * words.size());
  words.back() = checksum(bytes_of(std::span(words).first(words.size() - 1)));
  try_to([&] { PointRecord::read(words); });
  try_to([&] { load({{.tally = words}}); });
  try_to([&] { load(FinishedPoint::read(words).parts); });
  for (const auto& [point, parts] : CheckpointHead::read(bytes_of(words)).parts) {
    load(parts);
  }
}

}  // namespace tallywalk
