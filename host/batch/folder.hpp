// The output folder of a study: whose it is, who is using it, and which files in it are ours.
#pragma once

#include <map>
#include <memory>

#include "host/batch/checkpoint.hpp"
#include "host/batch/label.hpp"
#include "host/io/output_file.hpp"
#include "tallywalk/study_file.hpp"

namespace tallywalk {

/// Holds the folder's lock, or that of one shard in it, for as long as it lives.
class Folder {
 public:
  /// Throws an `InputError` if another process is using the folder, or if it holds work that cannot
  /// go into the manifest's study. With `overwrite` such work is removed instead. The study's
  /// `inputs` are never replaced.
  Folder(std::filesystem::path path, Manifest manifest, std::vector<std::filesystem::path> inputs,
         bool overwrite, std::optional<Shard> shard = {});

  /// Opens the shard's checkpoint, or else the whole study's with the work of any shards added.
  std::shared_ptr<Checkpoint> open_checkpoint(std::uint64_t size) const;

  /// A file of the results, which is created on first use. None is visible before `publish`.
  OutputFile& file(const std::string& name);
  /// Replaces the earlier results.
  void publish();

  /// The label of the work in a folder, or empty text if it has none.
  static std::string stored_label(const std::filesystem::path& path);
  /// The manifest of a folder whose shards are all finished. Otherwise throws an `InputError`.
  static Manifest check_shards(const std::filesystem::path& path);

 private:
  void check_ownership();
  void remove_work(const std::vector<std::string>& files) const;
  bool is_input(const std::string& name) const;
  void check_name(const std::string& name) const;
  void write_manifest() const;
  bool try_lock(std::uint64_t first, std::uint64_t count, short type = F_WRLCK) const;
  void lock(std::uint64_t first, std::uint64_t count) const;
  std::shared_ptr<Checkpoint> open(const std::optional<Shard>& shard, std::uint64_t size) const;

  std::filesystem::path path_;
  Manifest manifest_;
  std::vector<std::filesystem::path> inputs_;
  bool overwrite_;
  std::optional<Shard> shard_;
  FileDescriptor lock_;
  std::map<std::string, OutputFile> staged_;
};

inline constexpr std::uint64_t max_shards = 100'000;

}  // namespace tallywalk
