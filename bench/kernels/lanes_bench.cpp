// The elementary functions and the distributions on the CPU's widest vectors, in values a second.
#include <benchmark/benchmark.h>

#include <array>
#include <string>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/kernels/lanes_bench.cpp"
#include <hwy/foreach_target.h>

#include "kernels/random/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {
namespace {

constexpr int values = 1024;

void count_values(benchmark::State& state) {
  state.counters["per_second"] = {values, benchmark::Counter::kIsIterationInvariantRate};
}

void time_draws(benchmark::State& state, Family family, double a, double b) {
  using L = CpuLanes<1>;
  auto stream = Stream<L>::open({1}, 0, Purpose::steps);
  std::array<double, values> draws{};
  for ([[maybe_unused]] auto iteration : state) {
    for (int k = 0; k < values; k += L::count) {
      store(draw_from<On<L, double>>(family, stream, a, b), &draws[k]);
    }
    benchmark::DoNotOptimize(draws);
  }
  count_values(state);
}

/// Four normals from each block, as the samplers draw them.
void time_quick_normals(benchmark::State& state) {
  using L = CpuLanes<4>;
  auto stream = Stream<L>::open({1}, 0, Purpose::steps);
  std::array<float, values> draws{};
  for ([[maybe_unused]] auto iteration : state) {
    for (int k = 0; k < values; k += 4 * L::count) {
      const Block<L> block = stream.next();
      for (int word = 0; word < 4; word += 2) {
        const NormalPair<L> pair = quick_normal_pair(block.word[word], block.word[word + 1]);
        store(pair.first, &draws[k + word * L::count]);
        store(pair.second, &draws[k + (word + 1) * L::count]);
      }
    }
    benchmark::DoNotOptimize(draws);
  }
  count_values(state);
}

}  // namespace
}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "host/formula/compile.hpp"
#include "host/formula/parse.hpp"

namespace tallywalk::kernels {
namespace {

HWY_EXPORT(time_draws);
HWY_EXPORT(time_quick_normals);

void add_draws(const std::string& name, Family family, double a, double b = 0) {
  benchmark::RegisterBenchmark(("draw/" + name).c_str(), [=](benchmark::State& state) {
    HWY_DYNAMIC_DISPATCH(time_draws)(state, family, a, b);
  });
}

/// Through the interpreter, for x from 0.3 to 19.2.
void time_function(benchmark::State& state, const std::string& text) {
  const Program program = lower_formulas(std::array{parse_formula(text, {{"x"}}, "function")});
  std::array<double, block_points> x{};
  for (int k = 0; k < block_points; ++k) {
    x[k] = 0.3 * (k + 1);
  }
  Interpreter interpreter;
  for ([[maybe_unused]] auto iteration : state) {
    interpreter.run(program, x.data(), block_points, block_points);
  }
  state.counters["per_second"] = {block_points, benchmark::Counter::kIsIterationInvariantRate};
}

const bool registered = [] {
  for (const std::string text : {"log(x)", "log1p(x)", "exp(x)", "sin(x)", "lgamma(x)", "x^0.3"}) {
    benchmark::RegisterBenchmark(("function/" + text).c_str(), time_function, text);
  }
  benchmark::RegisterBenchmark("draw/quick_normal", [](benchmark::State& state) {
    HWY_DYNAMIC_DISPATCH(time_quick_normals)(state);
  });
  add_draws("normal", Family::normal, 0, 1);
  add_draws("exponential", Family::exponential, 1);
  add_draws("gamma(0.3)", Family::gamma, 0.3, 1);
  add_draws("gamma(5)", Family::gamma, 5, 1);
  add_draws("beta(2,5)", Family::beta, 2, 5);
  add_draws("poisson(3)", Family::poisson, 3);
  add_draws("poisson(47)", Family::poisson, 47);
  add_draws("poisson(48)", Family::poisson, 48);
  add_draws("poisson(1e9)", Family::poisson, 1e9);
  add_draws("binomial(20,0.3)", Family::binomial, 20, 0.3);
  add_draws("binomial(1e9,0.3)", Family::binomial, 1e9, 0.3);
  return true;
}();

}  // namespace
}  // namespace tallywalk::kernels
#endif
