// examples/consumer calls the same functions from C and Fortran.
#include <gmock/gmock.h>

#include <cmath>
#include <thread>

#include "tallywalk/tallywalk.h"
#include "tests/support/cells.hpp"

namespace tallywalk {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

class CInterface : public testing::Test {
 protected:
  ~CInterface() override {
    tallywalk_result_free(result);
    tallywalk_study_free(study);
  }

  tallywalk_status run(const std::string& keys, const tallywalk_options* options = nullptr) {
    const std::string text = "kind = 'birth-death'\n" + keys;
    EXPECT_EQ(tallywalk_study_parse(text.c_str(), nullptr, 0, &study), TALLYWALK_OK);
    return tallywalk_run(study, options, &result);
  }

  std::vector<double> numbers(const char* field) const {
    const double* values = nullptr;
    std::size_t count = 0;
    EXPECT_EQ(tallywalk_result_numbers(result, field, &values, &count), TALLYWALK_OK);
    return {values, values + count};
  }

  tallywalk_study* study = nullptr;
  tallywalk_result* result = nullptr;
};

TEST_F(CInterface, FieldsAreFoundByTheirPaths) {
  ASSERT_EQ(run("birth = 3\ninitial = 0\ntimes = [1, 2]\ntrajectories = 100"), TALLYWALK_OK);
  EXPECT_THAT(numbers("exact.mean"), ElementsAre(DoubleNear(3, 1e-12), DoubleNear(6, 1e-12)));
  EXPECT_THAT(numbers("exact.distribution.0.p.0"), ElementsAre(DoubleNear(std::exp(-3), 1e-14)));
  EXPECT_THAT(numbers("exact.quantiles.0.5"), ElementsAre(3, 6));
  std::size_t length = 0;
  EXPECT_EQ(tallywalk_result_length(result, "exact.distribution", &length), TALLYWALK_OK);
  EXPECT_EQ(length, 2);
  const char* text = nullptr;
  ASSERT_EQ(tallywalk_result_text(result, "", &text), TALLYWALK_OK);
  EXPECT_THAT(text, HasSubstr(R"("kind":"birth-death")"));
  ASSERT_EQ(tallywalk_result_summary(result, &text), TALLYWALK_OK);
  EXPECT_THAT(text, HasSubstr("grows"));

  const double* values = nullptr;
  for (const char* field : {"times.2", "times.-1", "times.1x", "kind", "exact", "kind.x", "0"}) {
    EXPECT_EQ(tallywalk_result_numbers(result, field, &values, &length), TALLYWALK_INPUT_ERROR);
  }
}

TEST_F(CInterface, EachThreadHasItsOwnLastError) {
  EXPECT_EQ(run("birth = 'n^2'\ntimes = [9]\ntrajectories = 9\nmax_events = 50"),
            TALLYWALK_RUN_ERROR);
  EXPECT_EQ(result, nullptr);
  std::jthread([] {
    tallywalk_result* none = nullptr;
    EXPECT_EQ(tallywalk_run(nullptr, nullptr, &none), TALLYWALK_INPUT_ERROR);
    EXPECT_THAT(tallywalk_last_error(), HasSubstr("study is null"));
  }).join();
  EXPECT_THAT(tallywalk_last_error(), HasSubstr("max_events"));
}

TEST_F(CInterface, ProgressCancels) {
  int calls = 0;
  const tallywalk_options options = {
      .progress = [](std::uint64_t, std::uint64_t, void* count) -> int {
        return ++*static_cast<int*>(count) < 2;
      },
      .context = &calls};
  EXPECT_EQ(
      run("birth = '1e6/(1 + n/1e9)'\ndeath = 'n'\ntimes = [9]\ntrajectories = 1e9", &options),
      TALLYWALK_CANCELLED);
  EXPECT_EQ(calls, 2);
}

TEST_F(CInterface, CellsGetThePopulationsOfCpp) {
  Patches expected(500);
  const auto expected_events = expected.advance_part(Patches::model(), 0, 500, 77);

  Patches patches(500);
  const char* names[] = {"lambda", "K", "mu"};
  const tallywalk_cell_model model = {
      .name = "logistic", .parameters = names, .parameter_count = 3, .seed = 5};
  const tallywalk_values values[] = {
      {patches.lambda.data()}, {patches.capacity.data()}, {.for_all = 0.4}};
  tallywalk_cells* cells = nullptr;
  std::uint64_t events = 0;
  ASSERT_EQ(tallywalk_cells_create(&model, &cells), TALLYWALK_OK);
  EXPECT_EQ(tallywalk_advance(cells, patches.populations.data(), 500, values, 3, 77, 7, 1, 1.75,
                              nullptr, &events),
            TALLYWALK_OK);
  EXPECT_EQ(patches.populations, expected.populations);
  EXPECT_EQ(events, expected_events);
  EXPECT_EQ(tallywalk_wait(cells, nullptr), TALLYWALK_INPUT_ERROR);
  tallywalk_cells_free(cells);
}

}  // namespace
}  // namespace tallywalk
