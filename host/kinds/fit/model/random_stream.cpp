#include "host/kinds/fit/model/random_stream.hpp"

#include "kernels/random/one_lane.hpp"

namespace tallywalk {

double RandomStream::draw(Distribution distribution, const std::array<double, 3>& parameters) {
  using namespace kernels;
  // The pilots of other samplers use the low numbers of this purpose.
  auto stream = one_lane::Stream<OneLane>::open(key_, number_ | u64{1} << 63, Purpose::pilot);
  stream.counter.word[0] = blocks_read_;
  const auto [a, b, c] = parameters;
  const double value = one_lane::draw_from<Lane<double>>(distribution, stream, a, b, c).value;
  blocks_read_ = stream.counter.word[0].value;
  return value;
}

}  // namespace tallywalk
