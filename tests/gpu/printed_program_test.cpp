// Printed gradient programs, compiled by NVRTC, against the interpreter.
#include "config.hpp"

#if TALLYWALK_CUDA
#include <fmt/format.h>

#include <cmath>

#include "host/formula/compile.hpp"
#include "host/formula/cuda_source.hpp"
#include "host/formula/graph.hpp"
#include "host/formula/log_space.hpp"
#include "kernels/cuda/compiled_kernel.cuh"
#include "kernels/cuda/compiler.hpp"
#include "tests/support/gpu.hpp"

namespace tallywalk {
namespace {

using GpuPrograms = GpuTest;

/// A logistic regression on three columns with an effect for each group, and a log-sum-exp.
Formula grouped_regression(int groups, int rows) {
  Graph graph;
  const auto column = [&](Op op, const auto& cell) {
    std::vector<double> cells(rows);
    for (int row = 0; row < rows; ++row) {
      cells[row] = cell(row);
    }
    return graph.apply(op, {}, graph.add_column(cells));
  };
  Expression predictor = column(Op::indexed, [&](int row) { return 3 + row * 5 % groups; });
  for (int k = 0; k < 3; ++k) {
    predictor = predictor + graph.variable(k) * column(Op::column, [&](int row) {
                              return std::sin(row * (k + 1));
                            });
  }
  const auto sum = [&](Expression term) { return graph.apply(Op::sum, {term}, term->row_column); };
  const Expression odds = call(Op::exp, predictor);
  return in_log_space(graph.formula(sum(call(Op::log, odds + 1)) + call(Op::log, sum(odds))), {});
}

TEST_F(GpuPrograms, GiveTheGradientOfTheInterpreter) {
  constexpr int variables = 3 + 7;
  // These threads share the rows, and each must end with the whole gradient.
  constexpr int team = 4;
  for (const bool single : {false, true}) {
    const kernels::Program program =
        lower_gradient(grouped_regression(7, 100), variables, {.single_precision = single});
    std::vector<double> point(variables);
    std::vector<double> block;
    for (int k = 0; k < variables; ++k) {
      block.insert(block.end(), kernels::block_step, point[k] = std::cos(k));
    }
    kernels::Interpreter interpreter;
    interpreter.run(program, block.data(), kernels::block_step, 1);

    std::vector<double> data;
    const std::string source = fmt::format(
        R"(namespace tallywalk::kernels::one_lane {{ {}
        extern "C" __global__ void run(const Lane<double>* in, const double* data, Lane<double>* out) {{
          gradient(in, data, out + threadIdx.x * {}, RowTeam<{}>());
        }}}})",
        print_function("gradient", program, data), variables + 1, team);
    const kernels::GpuStream stream(0);
    kernels::GpuArray<double> inputs(stream);
    kernels::GpuArray<double> tables(stream);
    kernels::GpuArray<double> results(stream);
    inputs.upload(point);
    tables.upload(data);
    results.resize(team * (variables + 1));
    const kernels::CompiledKernel kernel(kernels::KernelSource(source), "run");
    kernel.launch(1, team, stream, inputs.data(), tables.data(), results.data());
    const std::vector<double> got = results.download(results.size());
    for (int k = 0; k < std::ssize(got); ++k) {
      EXPECT_NEAR(got[k], *interpreter.values(program.results[k % (variables + 1)]),
                  single ? 1e-5 : 1e-12)
          << k;
    }
  }
}

}  // namespace
}  // namespace tallywalk
#endif
