// Several processes in one output folder, with and without locks, and what reaches the disk.
#include <dlfcn.h>
#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <cstdarg>
#include <future>
#include <latch>

#include "host/batch/file_descriptor.hpp"
#include "host/io/output_file.hpp"
#include "tallywalk/study_file.hpp"

namespace {

std::atomic<bool> locks_are_unsupported = false;
/// If it is set, it is called before each `fsync` on this thread.
thread_local std::function<void(const std::filesystem::path&)> before_sync;

}  // namespace

// The test program's own definitions take the place of the C library's.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int fcntl(int descriptor, int command, ...) {
  if (command == F_OFD_SETLK && locks_are_unsupported) {
    errno = ENOSYS;
    return -1;
  }
  va_list arguments;
  va_start(arguments, command);
  void* const argument = va_arg(arguments, void*);
  va_end(arguments);
  return reinterpret_cast<decltype(&fcntl)>(dlsym(RTLD_NEXT, "fcntl"))(descriptor, command,
                                                                       argument);
}

extern "C" int fsync(int descriptor) {
  if (before_sync) {
    before_sync(std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor)));
  }
  return reinterpret_cast<decltype(&fsync)>(dlsym(RTLD_NEXT, "fsync"))(descriptor);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace tallywalk {
namespace {

class SharedFolder : public testing::Test {
 protected:
  SharedFolder() { std::filesystem::create_directory(folder); }
  ~SharedFolder() override {
    locks_are_unsupported = false;
    before_sync = nullptr;
    std::filesystem::remove_all(folder);
  }

  std::filesystem::path folder = std::filesystem::canonical(testing::TempDir()) /
                                 ("tallywalk-shared-" + std::to_string(getpid()));
  StudyFile study =
      StudyFile::parse("kind = 'birth-death'\nbirth = '1'\ntimes = [1]\ntrajectories = 800");
};

TEST_F(SharedFolder, ShardsThatStartTogetherNeedNoLocks) {
  locks_are_unsupported = true;
  constexpr std::uint64_t count = 8;
  std::latch all_have_written(count);
  std::vector<std::future<void>> shards;
  shards.reserve(count);
  for (std::uint64_t index = 0; index < count; ++index) {
    shards.push_back(std::async(std::launch::async, [&, index] {
      // No shard renames its manifest until every one has written it.
      before_sync = [&](const std::filesystem::path& path) {
        if (path.filename().string().starts_with("tallywalk.json")) {
          all_have_written.arrive_and_wait();
        }
      };
      study.run_shard({index, count}, {.threads = 1}, {folder});
    }));
  }
  for (std::future<void>& shard : shards) {
    EXPECT_NO_THROW(shard.get());
  }
  EXPECT_EQ(merge_shards(folder).outcome().run->work, study.run().outcome().run->work);
}

TEST_F(SharedFolder, ARunWaitsForTheLockOfAProcessThatIsEnding) {
  FileDescriptor held(folder / "tallywalk.lock", O_RDWR | O_CREAT);
  struct flock first_shard = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 1, .l_len = 1};
  ASSERT_EQ(fcntl(held.get(), F_OFD_SETLK, &first_shard), 0);
  // Progress is reported while the run waits.
  bool has_waited = false;
  const auto release = [&](const Progress& /*progress*/) {
    has_waited = true;
    held = {};
    return true;
  };
  study.run({.threads = 1, .progress = release}, {folder});
  EXPECT_TRUE(has_waited);
}

TEST_F(SharedFolder, ACommitSyncsTheFileAndThenTheFolderThatNamesIt) {
  std::vector<std::pair<std::filesystem::path, bool>> syncs;
  before_sync = [&](const std::filesystem::path& path) {
    syncs.emplace_back(path, std::filesystem::exists(folder / "new/table.csv"));
  };
  make_folder(folder / "new/");
  OutputFile file(folder / "new/table.csv");
  file.commit();
  using testing::Pair;
  EXPECT_THAT(syncs, testing::ElementsAre(Pair(folder, false),
                                          Pair(folder / "new/table.csv.partial", false),
                                          Pair(folder / "new", true)));
}

}  // namespace
}  // namespace tallywalk
