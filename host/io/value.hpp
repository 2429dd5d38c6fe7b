// Typed access to the values of a study. A value of the wrong form is an `InputError` on its key.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/json_fwd.hpp"

namespace tallywalk {

/// A view of one value of a study, which writes back what it understood: defaults, 1e6 as a whole
/// number, and a choice in lower case. Adding a default to a table invalidates the views of its
/// other entries.
class Value {
 public:
  Value(Json& json, std::string key) : json_(&json), key_(std::move(key)) {}

  const std::string& key() const { return key_; }
  bool is_number() const;
  bool is_text() const;
  bool is_list() const;
  bool is_table() const;

  /// The number may be infinite, but not NaN.
  double number() const;
  std::int64_t integer() const;
  /// A whole number that is not negative.
  std::uint64_t count() const;
  bool boolean() const;
  std::string text() const;
  /// The text of a formula, which may have been written as a number.
  std::string formula() const;
  /// The text of a name in which case does not matter.
  std::string lower_case() const;
  /// Whether the value is the lower-case `word`, written in any case.
  bool is(std::string_view word) const;
  /// The index of the text among the lower-case `choices`, whatever its own case.
  std::size_t choice(const std::vector<std::string>& choices) const;

  std::vector<Value> list() const;
  std::vector<double> numbers() const;
  std::vector<std::string> texts() const;
  /// The points of a number, a list, { from, to, count, log } or { from, to }, with at most `limit`
  /// points.
  std::vector<double> grid(std::size_t limit) const;

  /// A table's keys, in the order written.
  std::vector<std::string> names() const;
  /// Refuses any other key, and suggests the nearest of these.
  void allow(const std::vector<std::string>& known) const;
  bool has(const std::string& name) const;
  std::optional<Value> find(const std::string& name) const;
  /// The entry `name`. If it is missing, the error's hint offers `example` as its value.
  Value require(const std::string& name, const std::string& example) const;
  /// The entry `name`. If it is missing, it is added with the value `fallback`, which is JSON text.
  Value get(const std::string& name, const std::string& fallback) const;

  /// Throws "KEY has VALUE where `expected` belongs".
  [[noreturn]] void fail(const std::string& expected, const std::string& hint = {}) const;

  /// The same view, whose errors have the hint "KEY is `help`" unless they have a better one.
  Value explained(std::string_view help) const;

 private:
  std::string key_of(const std::string& name) const;

  Json* json_;
  std::string key_;
  std::string_view help_;
};

}  // namespace tallywalk
