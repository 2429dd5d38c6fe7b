// Keeps users' text from being read as HTML or SVG.
#pragma once

#include <string>
#include <string_view>

namespace tallywalk {

inline std::string escaped(std::string_view text) {
  std::string markup;
  for (const char letter : text) {
    const bool special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    markup += special ? std::string("&#").append(std::to_string(letter)).append(";")
                      : std::string(1, letter);
  }
  return markup;
}

}  // namespace tallywalk
