// Scalar draws from a Philox stream, for the parts of a fit that run on the host.
#pragma once

#include <array>
#include <cstdint>

#include "host/formula/draw_statement.hpp"
#include "kernels/random/stream.hpp"

namespace tallywalk {

class RandomStream {
 public:
  /// Opens the stream with this number. The chains of a study never read it.
  RandomStream(kernels::StreamKey key, std::uint64_t number) : key_(key), number_(number) {}

  double draw(Distribution distribution, const std::array<double, 3>& parameters);
  double uniform() { return draw(Distribution::uniform, {0, 1}); }
  double normal() { return draw(Distribution::normal, {0, 1}); }

 private:
  kernels::StreamKey key_;
  std::uint64_t number_;
  std::uint32_t blocks_read_ = 0;
};

}  // namespace tallywalk
