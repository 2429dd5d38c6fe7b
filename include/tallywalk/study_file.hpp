// Studies written in TOML, and their results as JSON, text and tables.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "tallywalk/study.hpp"

namespace tallywalk {

class StudyDocument;

/// A result, together with the study as it was understood.
class Report {
 public:
  Report(Result result, std::shared_ptr<const StudyDocument> study);

  const Result& result() const { return result_; }
  std::string json() const;
  /// For people at a terminal.
  std::string summary() const;
  /// Writes result.json and the tidy tables, each file whole or not at all.
  void write(const std::filesystem::path& folder) const;

 private:
  Result result_;
  std::shared_ptr<const StudyDocument> study_;
};

/// The errors of its functions name the file and the line.
class StudyFile {
 public:
  /// Each override is KEY=VALUE, as in "parameters.mu=0.5".
  static StudyFile load(const std::filesystem::path& path,
                        const std::vector<std::string>& overrides = {});
  /// Paths in `text` are relative to the working directory.
  static StudyFile parse(const std::string& text, const std::vector<std::string>& overrides = {});

  Report run(const Options& options = {}) const;
  Report exact() const;
  /// Throws an `InputError` if `folder` holds the result of another study.
  void check_folder(const std::filesystem::path& folder, bool sampled) const;

 private:
  explicit StudyFile(std::shared_ptr<const StudyDocument> document);

  std::shared_ptr<const StudyDocument> document_;
};

}  // namespace tallywalk
