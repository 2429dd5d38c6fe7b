#include "tallywalk/errors.hpp"

#include <utility>

namespace tallywalk {
namespace {

std::string indented(const std::string& label, const std::string& text) {
  return text.empty() ? "" : "\n  " + label + text;
}

}  // namespace

Error::Error(std::string message, std::string key, std::string hint)
    : message_(std::move(message)),
      key_(std::move(key)),
      hint_(std::move(hint)),
      text_(message_ + indented("hint: ", hint_)) {}

void Error::locate(const std::string& place, const std::string& excerpt) {
  if (!std::exchange(located_, true)) {
    text_ = place + ": " + message_ + indented("", excerpt) + indented("hint: ", hint_);
  }
}

}  // namespace tallywalk
