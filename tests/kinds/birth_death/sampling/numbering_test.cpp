#include "tests/support/numbering.hpp"

namespace tallywalk {
namespace {

TEST(Numbering, EverySamplerCrossesTwoToThe32) {
  expect_numbers_to_cross_two_to_the_32({});
}

}  // namespace
}  // namespace tallywalk
