#include "host/batch/folder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <thread>

#include "host/base/cancellation.hpp"

namespace tallywalk {
namespace {

namespace fs = std::filesystem;

constexpr const char* manifest_name = "tallywalk.json";
constexpr const char* result_name = "result.json";
constexpr const char* overwrite_hint = "choose another folder, or pass --overwrite to replace them";

// A process locks bytes of the lock file. It holds the first only while it reads and writes the
// manifest. After that comes one byte for each shard, and a run without shards holds them all.
constexpr std::uint64_t manifest_byte = 0;
constexpr std::uint64_t first_shard_byte = 1;
/// Every shard of a job array may be queueing for the manifest.
constexpr std::chrono::seconds manifest_wait{300};
/// A process that was killed keeps its locks until the driver has released its GPU.
constexpr std::chrono::seconds shard_wait{3};

std::string checkpoint_name(const std::optional<Shard>& shard) {
  return shard ? fmt::format("tallywalk-{}-of-{}.checkpoint", shard->index, shard->count)
               : "tallywalk.checkpoint";
}

/// The shards that have a checkpoint in the folder, in order.
std::vector<Shard> shards_in(const fs::path& folder) {
  std::vector<Shard> shards;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    Shard shard;
    std::istringstream words(name);
    words.ignore(std::string_view("tallywalk-").size()) >> shard.index;
    words.ignore(std::string_view("-of-").size()) >> shard.count;
    if (name == checkpoint_name(shard) && shard.index < shard.count && shard.count <= max_shards) {
      shards.push_back(shard);
    }
  }
  std::ranges::sort(shards, {}, &Shard::index);
  return shards;
}

std::optional<Manifest> read_manifest(const fs::path& folder) {
  const std::ifstream file(folder / manifest_name);
  if (!file) {
    return std::nullopt;
  }
  std::ostringstream text;
  text << file.rdbuf();
  Manifest manifest = Manifest::parse(text.str());
  std::erase_if(manifest.files, [&](const std::string& name) {
    return fs::path(name).filename() != name || !fs::is_regular_file(folder / name);
  });
  return manifest;
}

void remove_checkpoint(const fs::path& path) {
  fs::remove(path);
  fs::remove(Checkpoint::points_path(path));
}

/// Writes numbers as a job array takes them, as in "0,4-7".
std::string listed(const Ranges& numbers) {
  std::vector<std::string> runs;
  for (const Range run : numbers.list()) {
    runs.push_back(run.size() == 1 ? std::to_string(run.begin)
                                   : fmt::format("{}-{}", run.begin, run.end - 1));
  }
  return fmt::format("{}", fmt::join(runs, ","));
}

}  // namespace

Folder::Folder(fs::path path, Manifest manifest, std::vector<fs::path> inputs, bool overwrite,
               std::optional<Shard> shard)
    : path_(std::move(path)),
      manifest_(std::move(manifest)),
      inputs_(std::move(inputs)),
      overwrite_(overwrite),
      shard_(shard) {
  make_folder(path_);
  lock_ = FileDescriptor(path_ / "tallywalk.lock", O_RDWR | O_CREAT);
  check_writing(static_cast<bool>(lock_), path_);
  lock(manifest_byte, 1);
  lock(first_shard_byte + (shard ? shard->index : 0), shard ? 1 : max_shards);
  check_ownership();
  try_lock(manifest_byte, 1, F_UNLCK);
}

/// The lock belongs to this opening of the file, so it also keeps out other threads, and it ends
/// with the process.
bool Folder::try_lock(std::uint64_t first, std::uint64_t count, short type) const {
  struct flock region = {.l_type = type,
                         .l_whence = SEEK_SET,
                         .l_start = static_cast<off_t>(first),
                         .l_len = static_cast<off_t>(count)};
  // Any other error comes from a file system without locks, as Lustre may be mounted.
  return count == 0 || fcntl(lock_.get(), F_OFD_SETLK, &region) == 0 ||
         (errno != EAGAIN && errno != EACCES);
}

void Folder::lock(std::uint64_t first, std::uint64_t count) const {
  const auto deadline = Clock::now() + (first == manifest_byte ? manifest_wait : shard_wait);
  while (!try_lock(first, count)) {
    if (Clock::now() >= deadline) {
      throw InputError(fmt::format("another process is using {}", path_.string()), "",
                       "wait until it ends, or choose another folder");
    }
    std::this_thread::sleep_for(tick / 10);
    check_cancellation();
  }
}

void Folder::check_ownership() {
  const std::optional<Manifest> theirs = read_manifest(path_);
  Compatibility stored = theirs ? compatibility(theirs->label, manifest_.label) : Compatibility();
  manifest_.files = theirs ? theirs->files : std::vector<std::string>();
  const std::vector<Shard> shards =
      shard_ || !stored.same_size ? shards_in(path_) : std::vector<Shard>();
  if (shard_ && !shards.empty() && shards.front().count != shard_->count &&
      stored.objection.empty()) {
    stored.objection = fmt::format("this study in {} shards", shards.front().count);
  }
  const bool has_work = !manifest_.files.empty() || !shards.empty() ||
                        fs::exists(path_ / checkpoint_name({})) ||
                        (theirs && theirs->label.empty());
  if (!stored.objection.empty() && has_work && !overwrite_) {
    throw InputError(fmt::format("{} holds {}", path_.string(), stored.objection), "",
                     overwrite_hint);
  }
  for (const char* name : {result_name, "report.html"}) {
    check_name(name);
  }
  if (!stored.objection.empty() || stored.is_reference) {
    // No shard of the other study may be running.
    lock(first_shard_byte, max_shards);
    remove_work(std::exchange(manifest_.files, {}));
    if (shard_) {
      try_lock(first_shard_byte, shard_->index, F_UNLCK);
      try_lock(first_shard_byte + shard_->index + 1, max_shards, F_UNLCK);
    }
  }
  // An older result may hold figures that only its own sampler can compute, such as a tuned step.
  if (stored.is_older && fs::exists(path_ / result_name)) {
    fs::copy_file(path_ / result_name, path_ / "earlier-result.json",
                  fs::copy_options::skip_existing);
  }
  if (!stored.same_size || !stored.objection.empty() || !shard_) {
    write_manifest();
  }
}

void Folder::remove_work(const std::vector<std::string>& files) const {
  for (const std::string& name : files) {
    if (!is_input(name)) {
      fs::remove(path_ / name);
    }
  }
  remove_checkpoint(path_ / checkpoint_name({}));
  for (const Shard& shard : shards_in(path_)) {
    remove_checkpoint(path_ / checkpoint_name(shard));
  }
}

bool Folder::is_input(const std::string& name) const {
  return std::ranges::any_of(inputs_, [&](const fs::path& input) {
    std::error_code absent;
    return fs::equivalent(input, path_ / name, absent);
  });
}

void Folder::check_name(const std::string& name) const {
  const std::string path = path_ / name;
  WordReader::expect(fs::path(name).filename() == name);
  if (is_input(name)) {
    throw InputError(fmt::format("the results would replace {}, which the study reads", path), "",
                     "choose another folder");
  }
  if (!overwrite_ && fs::exists(path) && std::ranges::count(manifest_.files, name) == 0) {
    throw InputError(fmt::format("the results would replace {}, which is not this study's", path),
                     "", "move that file, or pass --overwrite to replace it");
  }
}

void Folder::write_manifest() const {
  // On a file system without locks, several shards write the same manifest at once.
  OutputFile file(path_ / manifest_name, shard_ ? std::to_string(shard_->index) : "");
  file.write(manifest_.json());
  file.commit();
}

std::shared_ptr<Checkpoint> Folder::open(const std::optional<Shard>& shard,
                                         std::uint64_t size) const {
  const fs::path path = path_ / checkpoint_name(shard);
  try {
    return std::make_shared<Checkpoint>(path, manifest_.label, size);
  } catch (const InputError&) {
    if (!overwrite_) {
      throw;
    }
  }
  remove_checkpoint(path);
  return std::make_shared<Checkpoint>(path, manifest_.label, size);
}

std::shared_ptr<Checkpoint> Folder::open_checkpoint(std::uint64_t size) const {
  std::shared_ptr<Checkpoint> checkpoint = open(shard_, size);
  if (!shard_) {
    for (const Shard& shard : shards_in(path_)) {
      checkpoint->merge_shard(*open(shard, size));
    }
  }
  return checkpoint;
}

OutputFile& Folder::file(const std::string& name) {
  auto found = staged_.find(name);
  if (found == staged_.end()) {
    check_name(name);
    found = staged_.try_emplace(name, path_ / name).first;
  }
  return found->second;
}

/// result.json is removed first and renamed last, so the tables beside it are always its own.
void Folder::publish() {
  const std::vector<std::string> earlier = manifest_.files;
  std::vector<std::string> names;
  for (auto& [name, file] : staged_) {
    file.close();
    names.push_back(name);
    if (std::ranges::count(earlier, name) == 0) {
      manifest_.files.push_back(name);
    }
  }
  write_manifest();
  fs::remove(path_ / result_name);
  for (const std::string& name : earlier) {
    if (!staged_.contains(name) && !is_input(name)) {
      fs::remove(path_ / name);
    }
  }
  for (auto& [name, file] : staged_) {
    if (name != result_name) {
      file.commit();
    }
  }
  staged_.at(result_name).commit();
  if (manifest_.files.size() > names.size()) {
    manifest_.files = std::move(names);
    write_manifest();
  }
}

std::string Folder::stored_label(const fs::path& path) {
  return read_manifest(path).value_or(Manifest()).label;
}

Manifest Folder::check_shards(const fs::path& path) {
  const std::optional<Manifest> manifest = read_manifest(path);
  const std::vector<Shard> shards = manifest ? shards_in(path) : std::vector<Shard>();
  if (shards.empty()) {
    throw InputError(fmt::format("there are no shards in {}", path.string()), "",
                     "make them with: tallywalk run STUDY --out DIR --shard I/K");
  }
  if (manifest->label.empty()) {
    throw InputError(fmt::format("{} is damaged", (path / manifest_name).string()));
  }
  const std::uint64_t count = shards.front().count;
  Ranges finished;
  for (const Shard& shard : shards) {
    const CheckpointHead head = Checkpoint::read_head(path / checkpoint_name(shard));
    if (head.finished && shard.count == count &&
        compatibility(head.label, manifest->label).same_size) {
      finished.add({shard.index, shard.index + 1});
    }
    check_cancellation();
  }
  if (const Ranges missing = Ranges({0, count}).without(finished); !missing.empty()) {
    throw InputError(fmt::format("of the {} shards in {}, these are missing or unfinished: {}",
                                 count, path.string(), listed(missing)),
                     "", fmt::format("run each with --shard I/{}, and merge again", count));
  }
  return *manifest;
}

}  // namespace tallywalk
