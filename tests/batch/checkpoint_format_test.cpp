#include "host/batch/checkpoint_format.hpp"

#include <gtest/gtest.h>

#include "host/batch/label.hpp"
#include "tests/support/properties.hpp"

namespace tallywalk {
namespace {

TEST(CheckpointFormat, ItsChecksumIsCrc64Xz) {
  EXPECT_EQ(checksum("123456789"), 0x995DC9BBDF1939FA);
}

/// The checksum is mended after the damage, so that the reader gets to see it.
TEST(CheckpointFormat, AnyWordsAreReadOrRefused) {
  const Words sound =
      CheckpointHead{.label = "{}", .sizes = {9}, .parts = {{3, {{Ranges({0, 4}), 7, {1, 2}}}}}}
          .words();
  EXPECT_EQ(CheckpointHead::read(bytes_of(sound)).words(), sound);
  expect_always([&](std::size_t place, std::uint64_t word, bool small) {
    Words words(sound.begin(), sound.end() - 1);
    words[place % words.size()] = small ? word % 16 : word;
    words.push_back(checksum(bytes_of(words)));
    try {
      RC_ASSERT(CheckpointHead::read(bytes_of(words)).words().size() <= words.size());
    } catch (const InputError&) {
      RC_ASSERT(words != sound);
    }
  });
}

}  // namespace
}  // namespace tallywalk
