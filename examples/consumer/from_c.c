/* A study, an error, and a grid of populations, through the C interface. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tallywalk/tallywalk.h>

static void check(int holds, const char* claim) {
  printf("%s: %s\n", holds ? "ok" : "FAILED", claim);
  if (!holds) {
    puts(tallywalk_last_error());
    exit(1);
  }
}

static int near(double value, double expected, double margin) {
  return value > expected - margin && value < expected + margin;
}

static void run_a_study(void) {
  const char* text =
      "kind = 'birth-death'\n"
      "model = 'poisson'\n"
      "times = [1, 2]\n"
      "trajectories = 1e5\n";
  const char* overrides[] = {"parameters.lambda=3"};
  tallywalk_study* study;
  tallywalk_result* result;
  const double* mean;
  size_t count;
  const char* verdict;

  check(tallywalk_study_parse(text, overrides, 1, &study) == TALLYWALK_OK, "the study is read");
  check(tallywalk_run(study, NULL, &result) == TALLYWALK_OK, "it runs");
  check(tallywalk_result_numbers(result, "empirical.mean", &mean, &count) == TALLYWALK_OK &&
            count == 2 && near(mean[1], 6, 0.04),
        "arrivals at rate 3 average 6 by t = 2");
  check(tallywalk_result_text(result, "verdict.status", &verdict) == TALLYWALK_OK &&
            strcmp(verdict, "agrees") == 0,
        "the samples follow the exact law");
  check(
      tallywalk_result_numbers(result, "empirical.maen", &mean, &count) == TALLYWALK_INPUT_ERROR &&
          strstr(tallywalk_last_error(), "mean") != NULL,
      "a misspelt field is an error that suggests the right one");
  tallywalk_result_free(result);
  tallywalk_study_free(study);
}

static void advance_a_grid(void) {
  enum { size = 10000 };
  static int64_t populations[size];
  static double arrivals[size];
  const char* names[] = {"a", "mu"};
  const tallywalk_cell_model model = {
      .birth = "a", .death = "mu*n", .parameters = names, .parameter_count = 2, .seed = 1};
  const tallywalk_values values[] = {{.by_cell = arrivals}, {.for_all = 2}};
  tallywalk_cells* cells;
  tallywalk_status status = tallywalk_cells_create(&model, &cells);
  double total[2] = {0, 0};

  for (int k = 0; k < size; ++k) {
    arrivals[k] = k % 2 == 0 ? 2 : 20;
  }
  for (int step = 0; step < 10 && status == TALLYWALK_OK; ++step) {
    status =
        tallywalk_advance(cells, populations, size, values, 2, 0, step, step, step + 1, NULL, NULL);
  }
  for (int k = 0; k < size; ++k) {
    total[k % 2] += (double)populations[k];
  }
  check(status == TALLYWALK_OK && near(total[0] / 5000, 1, 0.07) && near(total[1] / 5000, 10, 0.22),
        "each cell settles around its own a/mu");
  tallywalk_cells_free(cells);
}

int main(void) {
  run_a_study();
  advance_a_grid();
  return 0;
}
