#include "host/io/output_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "tallywalk/errors.hpp"

namespace tallywalk {

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)),
      partial_(path_.string() + ".partial"),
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
}

void check_writing(bool succeeded, const std::filesystem::path& path) {
  if (!succeeded) {
    throw RunError(
        fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(errno)));
  }
}

void make_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    throw RunError(
        fmt::format("cannot create the folder {}: {}", folder.string(), error.message()));
  }
}

}  // namespace tallywalk
