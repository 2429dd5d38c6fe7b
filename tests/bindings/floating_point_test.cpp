// The library under a caller that traps every exception, rounds upwards and flushes subnormals.
#include <fpu_control.h>
#include <gmock/gmock.h>
#include <omp.h>

#include <cfenv>
#include <thread>

#include "tallywalk/cell_step.hpp"
#include "tallywalk/tallywalk.h"
#include "tallywalk/tallywalk.hpp"
#include "tests/support/cells.hpp"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace tallywalk {
namespace {

#if defined(__x86_64__)
unsigned control_register() {
  return _mm_getcsr();
}
void flush_subnormals() {
  _mm_setcsr(control_register() | 0x8040);
}
#else
unsigned control_register() {
  fpu_control_t modes = 0;
  _FPU_GETCW(modes);
  return modes;
}
void flush_subnormals() {
  _FPU_SETCW(control_register() | 1U << 24);
}
#endif

/// Even an inexact result traps, so any arithmetic outside a `FloatingPointScope` ends the test.
/// Most ARM processors have no traps.
void make_hostile() {
  std::feclearexcept(FE_ALL_EXCEPT);
  std::fesetround(FE_UPWARD);
  flush_subnormals();
  feenableexcept(FE_ALL_EXCEPT);
}

std::array<int, 4> environment() {
  return {static_cast<int>(control_register()), fegetexcept(), std::fegetround(),
          std::fetestexcept(FE_ALL_EXCEPT)};
}

/// Expects `call` to give the same on a hostile thread as on this one, and to leave both that
/// thread's environment and those of its new OpenMP threads as they were.
template <class Call>
void expect_unaffected(const char* name, Call call) {
  SCOPED_TRACE(name);
  const auto usual = call();
  std::optional<decltype(call())> hostile;
  std::vector<std::array<int, 4>> environments(4);
  std::jthread([&] {
    make_hostile();
    environments[3] = environment();
    hostile = call();
#pragma omp parallel num_threads(3)
    environments[omp_get_thread_num()] = environment();
  }).join();
  EXPECT_EQ(hostile, usual);
  EXPECT_THAT(environments, testing::Each(environments[3]));
}

const Options on_three_threads = {.backend = Backend::cpu, .threads = 3};

/// Removes the one number that depends on timing.
std::string without_seconds(const std::string& json) {
  return json.substr(0, json.find("\"seconds\"")) +
         json.substr(json.find("\"work\"", json.find("\"seconds\"")));
}

TEST(FloatingPoint, StudiesOfEveryKindGiveTheSameNumbers) {
  const std::vector<std::string> few_chains = {"chains=64", "steps=50"};
  const std::vector<std::string> few = {"trajectories=500"};
  for (const auto& [example, sizes] : {std::pair{"examples/extinction.toml", few},
                                       {"examples/seasons.toml", few},
                                       {"examples/billion.toml", few},
                                       {"examples/lazy-walk.toml", few_chains},
                                       {"examples/gamma-hastings.toml", few_chains},
                                       {"examples/correlated-pair.toml", few_chains}}) {
    expect_unaffected(example, [&] {
      const Report report = StudyFile::load(example, sizes).run(on_three_threads);
      return std::tuple(without_seconds(report.json()), report.summary().empty(),
                        report.html().empty());
    });
  }
}

TEST(FloatingPoint, TypedCallsGiveTheSameNumbers) {
  const BirthDeath process = {"0.3*n", "1e-310*1e300*1e10*n"};
  const Ensemble ensemble = {.initial = 2, .times = {0.7}, .trajectories = 500};
  expect_unaffected("birth-death", [&] {
    const BirthDeathSample sample = simulate(process, ensemble, on_three_threads);
    return std::tuple(sample.variance, compare(sample, solve(process, ensemble)).p_value,
                      Engine(process, ensemble).simulate().variance);
  });
  expect_unaffected("pieces", [&] {
    const PreparedStudy study(BirthDeathStudy{process, ensemble});
    const Result result = study.finish(study.merge(study.sample(0, 99), study.sample(99, 500)));
    return outcome(result).verdict->p_value;
  });
  expect_unaffected("sweep", [&] {
    const auto at = [&](const Parameters& swept) {
      return Study(BirthDeathStudy{{"a", "n", swept}, ensemble});
    };
    return run(SweepStudy{Sweep::grid({{"a", {0.1, 0.3}}}), at}, on_three_threads).notes;
  });
  const auto chain = std::get<FiniteChainResult>(
      StudyFile::load("examples/lazy-walk.toml", {"chains=64"}).run(on_three_threads).result());
  expect_unaffected("finite chain", [&] {
    return std::tuple(compare(*chain.empirical, chain.exact).p_value,
                      assess_convergence(*chain.empirical, chain.exact).distance,
                      chain.exact.step(std::vector{0.1, 0.2, 0.3, 0.4}));
  });
  expect_unaffected("draws", [] {
    const Draws draws{{"x"}, 2, 4, {{0.1, 0.7, 0.3, 0.9, 0.2, 0.5, 0.8, 0.4}}};
    return diagnose(draws).notes;
  });
}

TEST(FloatingPoint, CellsGetTheSamePopulations) {
  const Patches start(1000);
  expect_unaffected("advance", [&] {
    Patches patches = start;
    patches.advance_part(Patches::model(), 0, 1000, 0, 3);
    return patches.populations;
  });
  expect_unaffected("the header's step", [] {
    const CellStep step(1, 0, 2.5);
    const auto rates = [](double n) { return RatePair{n / 3, n / 1.7}; };
    std::vector<std::int64_t> populations(300);
    for (std::size_t cell = 0; cell < populations.size(); ++cell) {
      populations[cell] = step.advance(cell, 3, rates).population;
    }
    return populations;
  });
}

TEST(FloatingPoint, TheCallersFlagsSurviveAndAnErrorRestoresItsModes) {
  std::jthread([] {
    std::feclearexcept(FE_ALL_EXCEPT);
    std::feraiseexcept(FE_UNDERFLOW | FE_INVALID);
    std::fesetround(FE_DOWNWARD);
    const auto before = environment();
    tallywalk_study* study = nullptr;
    EXPECT_EQ(tallywalk_study_parse("kind = 1e999", nullptr, 0, &study), TALLYWALK_INPUT_ERROR);
    EXPECT_THROW(simulate({"log(n - 1)/0.3", "1"}, {.times = {9}, .trajectories = 9}), InputError);
    EXPECT_EQ(environment(), before);
  }).join();
}

TEST(FloatingPoint, TheScopeUndoesFlagsOfBothUnits) {
  expect_unaffected("flags", [] {
    const FloatingPointScope scope;
    std::feraiseexcept(FE_ALL_EXCEPT);
    return std::fegetround();
  });
}

}  // namespace
}  // namespace tallywalk
