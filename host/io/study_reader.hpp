// What the readers of all kinds of study share.
#pragma once

#include <filesystem>
#include <memory>
#include <set>

#include "host/io/key.hpp"
#include "host/io/study_document.hpp"
#include "host/io/value.hpp"
#include "tallywalk/inputs.hpp"

namespace tallywalk {

/// Reads a table that a study gives as a list of cells under each column's name.
DataTable inline_data(const Value& columns);

/// The top-level table of a study, read by the declarations of its keys.
class StudyReader : public Value {
 public:
  /// The kind's `keys` must outlive the reader. Without `sampled`, the study is read for its
  /// reference alone.
  StudyReader(StudyDocument& document, const Keys& keys, bool sampled);

  /// Refuses any key that is not declared, and any value that does not have its key's type.
  void check_keys() const;

  /// The value of a declared key, if the study has it.
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it only adds the help to errors.
  std::optional<Value> find(const std::string& name) const;
  /// The value of a declared key. If it is missing, its default is filled in.
  Value get(const std::string& name) const;
  /// The value of a declared key that the study must have.
  Value require(const std::string& name) const;
  /// The index of a key's value, or of its default, among its declared choices.
  std::size_t choice(const std::string& name) const;
  // This takes a default that depends on other keys.
  using Value::get;

  bool sampled() const { return sampled_; }
  /// The number of trajectories, chains or steps. For a reference alone it may be absent, and is 0.
  std::uint64_t sample_size(const std::string& name) const;
  std::uint64_t seed() const;
  /// The values under [parameters], with those that are formulas worked out.
  const Parameters& parameters() const;
  /// Adds a model's own parameters, which the study's override and the study's formulas may use.
  void provide(Parameters defaults);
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

  /// Records a formula that the study uses although it is not written in it.
  void uses(const std::string& formula) { implied_formulas_ += " " + formula; }
  /// Returns notes on the parameters that no formula uses, and throws where one is sure to be a
  /// mistake. The `swept` names are among the parameters; with `must_use`, each has to be used.
  std::vector<std::string> review_parameters(const std::vector<std::string>& swept = {},
                                             bool must_use = false) const;
  /// The parameters that the study's formulas use, directly or through other parameters.
  std::set<std::string> used_parameters() const;

 private:
  const Key* declared(const std::string& name) const;

  StudyDocument& document_;
  const Keys& keys_;
  bool sampled_;
  std::string implied_formulas_;
  Parameters provided_;
  mutable std::optional<Parameters> parameters_;
};

}  // namespace tallywalk
