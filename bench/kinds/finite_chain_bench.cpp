// Finite chains: the samplers on standard and awkward shapes, the references, and the readers.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "bench/support.hpp"
#include "host/io/data_table.hpp"
#include "host/kinds/finite_chain/input/matrix_file.hpp"
#include "host/kinds/finite_chain/reference/long_run.hpp"
#include "tests/support/chain_shapes.hpp"

namespace tallywalk {
namespace {

using MakeChain = std::function<FiniteChain()>;

/// Two peaks under a dense proposal that is not symmetric.
FiniteChain two_peaks() {
  return on_integers(256, "log(exp(-(theta - 65)^2/450) + exp(-(theta - 181)^2/800)/2)",
                     dense_chain(256).matrix);
}

FiniteChain bell(std::size_t states, DiscreteProposal proposal) {
  return on_integers(states, fmt::format("-(theta/{})^2", 0.3 * static_cast<double>(states)),
                     std::move(proposal));
}

void add_chains(const std::string& name, const MakeChain& make, std::uint64_t chains,
                std::uint64_t steps) {
  add_sampler("chains/" + name, [=](std::uint64_t scale) {
    return FiniteChainStudy{make(), {.chains = chains * scale, .steps = steps}};
  });
}

template <class Make, class Use>
void add_timing(const std::string& name, const Make& make, Use use) {
  benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) {
    const auto input = make();
    for ([[maybe_unused]] auto iteration : state) {
      benchmark::DoNotOptimize(use(input));
    }
  })->Unit(benchmark::kMillisecond);
}

void add_samplers() {
  add_chains("four_state", lazy_walk, 1 << 18, 2000);
  add_chains("four_state_tenth", lazy_walk, (1 << 18) / 10, 2000);
  add_chains("discrete_mh", two_peaks, 1 << 17, 2000);
  add_chains("many_short", lazy_walk, 20'000'000, 10);
  add_chains("many_short_mh", two_peaks, 10'000'000, 10);
  for (const std::uint64_t chains : {1, 8, 20}) {
    add_chains(fmt::format("long_{}", chains), lazy_walk, chains, 100'000'000 / chains);
    add_chains(fmt::format("long_mh_{}", chains), two_peaks, chains, 100'000'000 / chains);
  }
  for (const std::uint32_t states : {8, 30, 1000}) {
    add_chains(fmt::format("dense_{}", states), [=] { return dense_chain(states); }, 1 << 16, 2000);
  }
  for (const std::uint32_t states : {8, 100}) {
    add_sampler(fmt::format("chains/every_step_{}", states), [=](std::uint64_t scale) {
      std::vector<std::uint64_t> times(200);
      std::iota(times.begin(), times.end(), 1);
      return FiniteChainStudy{dense_chain(states), {.chains = scale << 18, .times = times}};
    });
  }
  add_chains("sparse_10000", [] { return scattered_chain(10'000); }, 1 << 16, 2000);
  add_chains("sparse_million", [] { return scattered_chain(1'000'000); }, 1 << 15, 2000);
  add_chains("neighbours_1000", [] { return bell(1000, Neighbours{3}); }, 1 << 17, 2000);
  add_chains("neighbours_million", [] { return bell(1'000'000, Neighbours{50}); }, 1 << 18, 2000);
  add_chains("uniform_million", [] { return bell(1'000'000, AnyState{}); }, 1 << 18, 2000);
}

void add_references() {
  const auto stationary = [](const FiniteChain& chain) {
    FiniteChainExact exact;
    add_classes(Transitions(std::make_shared<ChainModel>(make_chain_model(chain, {}))), exact);
    return exact.classes.size();
  };
  for (const std::uint32_t states : {200, 2000}) {
    add_timing(
        fmt::format("chain_stationary/dense_{}", states),
        [=] { return FiniteChain(dense_chain(states)); }, stationary);
  }
  for (const std::uint32_t states : {10'000, 100'003}) {
    add_timing(
        fmt::format("chain_stationary/sparse_{}", states),
        [=] { return FiniteChain(scattered_chain(states)); }, stationary);
  }
  const auto whole = [](const FiniteChain& chain) {
    return solve(chain, {.warmup = 200, .steps = 1000}).error_bound;
  };
  for (const auto& [name, make] : std::initializer_list<std::pair<const char*, MakeChain>>{
           {"four_state", lazy_walk},
           {"discrete_mh", two_peaks},
           {"dense_2000", [] { return dense_chain(2000); }},
           {"neighbours_1000", [] { return bell(1000, Neighbours{3}); }},
           {"neighbours_million", [] { return bell(1'000'000, Neighbours{50}); }},
           {"uniform_100000", [] { return bell(100'000, AnyState{}); }},
           {"uniform_million", [] { return bell(1'000'000, AnyState{}); }}}) {
    add_timing(std::string("chain_reference/") + name, make, whole);
  }
}

/// `rows` lines, each of which `line` writes.
template <class Line>
std::string text_of(std::string header, std::size_t rows, Line line) {
  for (std::size_t row = 0; row < rows; ++row) {
    header += line(row) + "\n";
  }
  return header;
}

void add_readers() {
  for (const std::size_t rows : {100'000, 1'000'000}) {
    const auto draw = [](std::size_t k) {
      return fmt::format("{},{},{}", k / 1000, k % 1000, std::sin(k));
    };
    add_timing(
        fmt::format("read/data_{}", rows), [=] { return text_of("chain,draw,x\n", rows, draw); },
        [](const std::string& text) { return data_table(Table(text, "draws.csv")).rows(); });
    const std::string banner =
        fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {0}\n", rows);
    const auto entry = [=](std::size_t k) {
      return fmt::format("{} {} {}", k + 1, rows - k, std::abs(std::sin(k)));
    };
    add_timing(
        fmt::format("read/matrix_market_{}", rows), [=] { return text_of(banner, rows, entry); },
        [](const std::string& text) { return parse_matrix_market(text, "walk.mtx").size; });
  }
  const auto row = [](std::size_t k) {
    return fmt::to_string(fmt::join(std::vector(1000, std::abs(std::sin(k + 1))), ","));
  };
  add_timing(
      "read/matrix_csv_1000", [=] { return text_of("", 1000, row); },
      [](const std::string& text) { return matrix_in_table(Table(text, "walk.csv")).size; });
}

const bool registered = [] {
  add_samplers();
  add_references();
  add_readers();
  return true;
}();

}  // namespace
}  // namespace tallywalk
