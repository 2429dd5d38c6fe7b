#include "host/io/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// Puts on the disk the entry that names `path` in its folder.
void sync_entry(const std::filesystem::path& path) {
  const std::filesystem::path parent = path.has_parent_path() ? path.parent_path() : ".";
  const int folder = open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // A folder may be writable but not readable, and some file systems cannot sync one.
  if (folder >= 0) {
    const int error = fsync(folder) == 0 ? 0 : errno;
    close(folder);
    errno = error;
    check_writing(error == 0 || error == EINVAL || error == ENOTSUP, path);
  }
}

}  // namespace

OutputFile::OutputFile(std::filesystem::path path, const std::string& writer)
    : path_(std::move(path)),
      partial_(path_.string() + (writer.empty() ? "" : ".") + writer + ".partial"),
      file_(std::fopen(partial_.c_str(), "wbe")) {
  check_writing(file_ != nullptr, path_);
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) {
    std::fclose(file_);
  }
  std::error_code already_renamed;
  std::filesystem::remove(partial_, already_renamed);
}

void OutputFile::write(std::string_view text) {
  check_writing(std::fwrite(text.data(), 1, text.size(), file_) == text.size(), path_);
}

void OutputFile::close() {
  if (file_ != nullptr) {
    check_writing(std::fflush(file_) == 0 && fsync(fileno(file_)) == 0, path_);
    check_writing(std::fclose(std::exchange(file_, nullptr)) == 0, path_);
  }
}

void OutputFile::commit() {
  close();
  check_writing(std::rename(partial_.c_str(), path_.c_str()) == 0, path_);
  sync_entry(path_);
}

void check_writing(bool succeeded, const std::filesystem::path& path) {
  if (!succeeded) {
    throw RunError(
        fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(errno)));
  }
}

void make_folder(const std::filesystem::path& folder) {
  std::error_code error;
  if (std::filesystem::create_directories(folder, error)) {
    sync_entry(folder.has_filename() ? folder : folder.parent_path());
  }
  if (error) {
    throw RunError(
        fmt::format("cannot create the folder {}: {}", folder.string(), error.message()));
  }
}

}  // namespace tallywalk
