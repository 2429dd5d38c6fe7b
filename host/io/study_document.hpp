// The keys and values of a study, and where each was written.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "host/io/input_files.hpp"
#include "host/io/json_fwd.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {

inline constexpr std::size_t max_study_bytes = 16 << 20;

/// A parsed study file. A copy has its own values, which reading fills with defaults.
class StudyDocument {
 public:
  /// Parses TOML. `path` names it in messages, and other files are found beside it.
  StudyDocument(const std::string& text, const std::filesystem::path& path);
  StudyDocument(const StudyDocument& other);
  StudyDocument& operator=(const StudyDocument&) = delete;
  ~StudyDocument();

  /// Applies KEY=VALUE. A value that is no TOML is taken as text.
  void set(const std::string& assignment);
  bool was_set(const std::string& key) const;

  const std::filesystem::path& path() const { return path_; }
  Json& values() { return *values_; }
  const Json& values() const { return *values_; }
  std::filesystem::path resolve(const std::string& file) const {
    return path_.parent_path() / file;
  }

  /// The input files, which the document's copies share.
  InputFiles& inputs() const { return *inputs_; }
  /// Makes the document and its later copies read their files afresh.
  void forget_inputs() { inputs_ = std::make_shared<InputFiles>(); }

  /// Adds the location of the error's key, or of the nearest table around it.
  void locate(Error& error) const;

  /// Runs `action`, and locates any error that it throws.
  template <class Action>
  auto locating_errors(Action action) const {
    try {
      return action();
    } catch (Error& error) {
      locate(error);
      throw;
    }
  }

  /// The line on which a key was written. Line 0 stands for an override.
  struct SourceLocation {
    std::size_t line;
    std::string text;
  };
  using SourceLocations = std::map<std::string, SourceLocation>;

 private:
  std::filesystem::path path_;
  std::unique_ptr<Json> values_;
  std::shared_ptr<const SourceLocations> locations_;
  std::shared_ptr<InputFiles> inputs_ = std::make_shared<InputFiles>();
};

}  // namespace tallywalk
