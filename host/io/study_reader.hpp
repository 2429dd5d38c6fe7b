// What the readers of all kinds of study share.
#pragma once

#include <filesystem>
#include <memory>

#include "host/io/study_document.hpp"
#include "host/io/value.hpp"
#include "tallywalk/inputs.hpp"

namespace tallywalk {

/// The top-level table of a study.
class StudyReader : public Value {
 public:
  /// Without `sampled`, the study is read for its reference alone.
  StudyReader(StudyDocument& document, bool sampled);

  /// As `allow`, with the keys of every study added. A kind's reader calls this first.
  void allow_keys(std::vector<std::string> keys);

  bool sampled() const { return sampled_; }
  /// The number of trajectories, chains or steps. For a reference alone it may be absent, and is 0.
  std::uint64_t sample_size(const std::string& name) const;
  std::uint64_t seed() const;
  Parameters parameters() const;
  /// The table that `data` names or lists, or null.
  std::shared_ptr<const DataTable> data();
  /// The file that `name` gives, relative to the study. Every input file is found through this.
  std::filesystem::path file(const Value& name);
  /// `read(file(name))`, which the points of a sweep share. It must not depend on the parameters.
  template <class Read>
  auto read_once(const Value& name, Read read) {
    return document_.inputs().read_once(file(name), read);
  }
  /// A number, or a formula in the parameters.
  double number_formula(const Value& value) const;
  /// A whole number, or a formula in the parameters that gives one.
  std::int64_t integer_formula(const Value& value) const;

  /// Notes a formula that the study uses although it is not written in it.
  void uses(const std::string& formula) { implied_formulas_ += " " + formula; }
  /// Notes on the parameters that no formula uses. Throws where one is sure to be a mistake.
  /// The `swept` ones are among the parameters; with `must_use`, each has to be used.
  std::vector<std::string> review_parameters(const std::vector<std::string>& swept = {},
                                             bool must_use = false) const;

 private:
  StudyDocument& document_;
  bool sampled_;
  std::vector<std::string> keys_;
  std::string implied_formulas_;
};

}  // namespace tallywalk
