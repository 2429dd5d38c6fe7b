#include "host/kinds/mcmc/sampling/evaluate_points.hpp"

#include <algorithm>

#include "host/base/cancellation.hpp"

namespace tallywalk {

using kernels::block_points;

std::vector<double> evaluate_points(const kernels::Program& program, std::span<const double> points,
                                    std::size_t count) {
  const std::size_t variables = points.size() / count;
  std::vector<double> block(variables * block_points);
  std::vector<double> results(program.results.size() * count);
  kernels::Interpreter interpreter;
  for (std::size_t first = 0; first < count; first += block_points) {
    const std::size_t size = std::min<std::size_t>(count - first, block_points);
    for (std::size_t k = 0; k < variables; ++k) {
      std::copy_n(&points[k * count + first], size, &block[k * block_points]);
    }
    interpreter.run(program, block.data(), block_points, static_cast<int>(size));
    for (std::size_t k = 0; k < program.results.size(); ++k) {
      std::copy_n(interpreter.values(program.results[k]), size, &results[k * count + first]);
    }
    check_cancellation();
  }
  return results;
}

std::vector<double> evaluate_points(const kernels::TargetDensity& density,
                                    std::span<const double> points, std::size_t count) {
  if (!density.function) {
    return evaluate_points(density.program, points, count);
  }
  std::vector<double> values(count);
  for (std::size_t first = 0; first < count; first += kernels::block_step) {
    const std::size_t size = std::min<std::size_t>(count - first, kernels::block_step);
    density.function({&points[first], size, count}, {&values[first], size});
    check_cancellation();
  }
  return values;
}

}  // namespace tallywalk
