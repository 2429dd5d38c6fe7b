// The declaration of a key of study files.
#pragma once

#include <string>
#include <vector>

namespace tallywalk {

/// A top-level key. Each kind of study lists its own, and any other key is refused.
struct Key {
  /// The form of the value, which is checked before the kind's reader runs. A `formula` is text or
  /// a number. A `mixed` value has several forms, which the reader tells apart.
  enum Type { count, boolean, text, choice, formula, mixed };

  std::string name;
  Type type;
  /// What the key means, as a phrase that follows "NAME is". The hints of errors quote it.
  std::string help;
  /// The default, as JSON. It is empty if the key is required, or if the run chooses the value.
  std::string fallback = {};
  /// A value in TOML, which the hint offers when a required key is missing.
  std::string example = {};
  /// The words that a `choice` may be, in any case.
  std::vector<std::string> choices = {};
  /// The default of version 0.1.0 as JSON, if it differs from today's. Folders of later versions
  /// record their own defaults.
  std::string first_fallback = {};
};

using Keys = std::vector<Key>;

inline Keys operator+(Keys first, const Keys& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The keys that every kind of study has, but for `kind` itself.
const Keys& common_keys();

}  // namespace tallywalk
