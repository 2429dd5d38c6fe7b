// JSON that is written in pieces, against that of nlohmann-json.
#include "host/io/json_stream.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "host/io/json.hpp"

namespace tallywalk {
namespace {

TEST(JsonStream, WritesTheTextOfTheLibraryInPieces) {
  const Json json = {
      {"reals", {0.1, -0.0, 3.0, 1e-7, 1e-4, 1e14, 1e15, 1.5e300, NAN, INFINITY, -INFINITY}},
      {"a \"key\"\n", {{"empty", Json::array()}, {"none", Json::object()}, {"top", INFINITY}}},
      {"mixed", {-7, ~0UL, true, nullptr, "</b>\xff", {1, {2.5}}}},
      {"long", std::vector<double>(100'000, 0.25)}};
  std::string text;
  std::size_t longest = 0;
  write_json(json, [&](std::string_view piece) {
    text += piece;
    longest = std::max(longest, piece.size());
  });
  EXPECT_EQ(text, json_text(json));
  EXPECT_LT(longest, text.size() / 4);
}

}  // namespace
}  // namespace tallywalk
