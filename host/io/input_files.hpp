// The files that a study reads, which the points of a sweep share.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <typeindex>

namespace tallywalk {

/// The paths of a study's input files, and a cache of their parsed contents. It is thread-safe.
class InputFiles {
 public:
  /// The path of each file, by its name in the study.
  using Paths = std::map<std::string, std::filesystem::path>;

  void add(const std::string& name, const std::filesystem::path& path) {
    const std::lock_guard lock(mutex_);
    paths_.try_emplace(name, path);
  }

  Paths paths() const {
    const std::lock_guard lock(mutex_);
    return paths_;
  }

  /// Calls `read(path)` the first time, and returns the same contents from then on.
  template <class Read>
  auto read_once(const std::filesystem::path& path, Read read) {
    using Content = decltype(read(path));
    const std::lock_guard lock(mutex_);
    std::shared_ptr<const void>& content = contents_[{path, typeid(Content)}];
    if (!content) {
      content = std::make_shared<const Content>(read(path));
    }
    return std::static_pointer_cast<const Content>(content);
  }

 private:
  mutable std::mutex mutex_;
  Paths paths_;
  std::map<std::pair<std::filesystem::path, std::type_index>, std::shared_ptr<const void>>
      contents_;
};

}  // namespace tallywalk
