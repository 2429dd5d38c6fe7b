// Reads a study file, and the study at each point of its sweep.
#pragma once

#include <set>

#include "host/io/study_document.hpp"
#include "tallywalk/study_file.hpp"

namespace tallywalk {

struct Kind;

/// Values as JSON text, by key, which take the place of today's defaults.
using Defaults = std::map<std::string, std::string>;

/// A study as it was given, from which it can be read again.
struct StudySource {
  StudySource(std::string given_text, const std::filesystem::path& path,
              std::vector<std::string> given_overrides);

  std::string text;
  std::vector<std::string> overrides;
  StudyDocument document;
};

/// A study as it was understood.
struct ResolvedStudy {
  const Kind* kind = nullptr;
  /// The document has its defaults filled in.
  std::shared_ptr<const StudyDocument> document;
  std::shared_ptr<const Sweep> sweep;
  bool sampled = true;
  std::vector<std::string> notes = {};
  /// The keys that the study left out, and whose defaults were filled in.
  std::vector<std::string> defaulted = {};
  /// For a sweep, the parameters that the study's formulas use.
  std::set<std::string> used_parameters = {};
};

/// One reading of a study's input files. Its errors are not yet located.
class StudyReading {
 public:
  StudyReading(const StudySource& source, bool sampled, const Defaults& defaults = {});

  /// The sweep, or null if the study has none.
  const Sweep* sweep() const { return sweep_.get(); }
  /// The value of the key `reference`.
  bool with_reference() const { return with_reference_; }
  /// Reads the study at one point. Any thread may call this.
  Study study_at(std::uint64_t point) const;
  /// All parameters at a valid point, with their formulas worked out.
  Parameters parameters_at(std::uint64_t point) const;
  /// Fills in the defaults and reviews the parameters, by reading a `point` that is valid.
  ResolvedStudy resolve(std::uint64_t point) const;

 private:
  StudyDocument document_at(std::uint64_t point) const;

  const StudyDocument& written_;
  bool sampled_;
  bool with_reference_ = true;
  /// The document without its sweep, from which that of each point is made.
  StudyDocument base_;
  std::shared_ptr<const Sweep> sweep_;
  std::vector<std::string> sweep_notes_;
};

}  // namespace tallywalk
