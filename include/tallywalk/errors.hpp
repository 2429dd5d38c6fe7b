// The exceptions that the library throws.
#pragma once

#include <exception>
#include <string>

namespace tallywalk {

/// What went wrong, the study key that it concerns, and what to do about it.
class Error : public std::exception {
 public:
  /// `message` is a clause without a full stop. `key` may be dotted, as in "parameters.mu".
  explicit Error(std::string message, std::string key = {}, std::string hint = {});

  /// The whole text: place, message, the offending line and the hint.
  const char* what() const noexcept override { return text_.c_str(); }
  const std::string& message() const { return message_; }
  const std::string& key() const { return key_; }
  const std::string& hint() const { return hint_; }

  /// Adds a place such as "study.toml:3" and the text found there, unless the error has a place.
  void locate(const std::string& place, const std::string& excerpt = {});

 private:
  std::string message_;
  std::string key_;
  std::string hint_;
  std::string text_;
  bool located_ = false;
};

/// The study, a file or an argument is wrong.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A valid study could not be finished: a device or disk failed, or a limit was reached.
class RunError : public Error {
 public:
  using Error::Error;
};

/// A GPU failed. Unlike other errors at one point of a sweep, this ends the whole run.
class DeviceError : public RunError {
 public:
  using RunError::RunError;
};

/// The progress callback asked to stop.
class Cancelled : public Error {
 public:
  Cancelled() : Error("interrupted") {}
};

}  // namespace tallywalk
