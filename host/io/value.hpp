// Typed access to the values of a study. A value of the wrong form is an `InputError` on its key.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/io/json_fwd.hpp"

namespace tallywalk {

/// A view that writes back what it understood: defaults, and 1e6 as a whole number. Adding a
/// default to a table ends the life of the views of its other entries.
class Value {
 public:
  Value(Json& json, std::string key) : json_(&json), key_(std::move(key)) {}

  const std::string& key() const { return key_; }
  bool is_number() const;
  bool is_text() const;
  bool is_list() const;
  bool is_table() const;

  /// May be infinite, but not NaN.
  double number() const;
  std::int64_t integer() const;
  /// A whole number that is not negative.
  std::uint64_t count() const;
  bool boolean() const;
  std::string text() const;
  /// Text, or a number as text.
  std::string formula() const;
  /// The place of the text among `choices`.
  std::size_t choice(const std::vector<std::string>& choices) const;

  std::vector<Value> list() const;
  std::vector<double> numbers() const;
  std::vector<std::string> texts() const;
  /// A number, a list, { from, to, count, log } or { from, to }, with at most `limit` points.
  std::vector<double> grid(std::size_t limit) const;

  /// A table's keys, in the order written.
  std::vector<std::string> names() const;
  /// Refuses any other key, and suggests the nearest of these.
  void allow(const std::vector<std::string>& known) const;
  bool has(const std::string& name) const;
  std::optional<Value> find(const std::string& name) const;
  /// If the key is missing, the error's hint offers `example` as its value.
  Value require(const std::string& name, const std::string& example) const;
  /// If the key is missing, it is added with the value `fallback`, which is JSON text.
  Value get(const std::string& name, const std::string& fallback) const;

  /// Throws "KEY has VALUE where `expected` belongs".
  [[noreturn]] void fail(const std::string& expected, const std::string& hint = {}) const;

 private:
  std::string key_of(const std::string& name) const;

  Json* json_;
  std::string key_;
};

}  // namespace tallywalk
