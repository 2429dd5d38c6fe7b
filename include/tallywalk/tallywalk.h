/* The C interface of tallywalk. Nothing here prints, exits or throws.
 *
 * A function that can fail returns a status, and then leaves a handle that it was to make null.
 * Threads may share a study or a host's cells; a result serves one thread at a time. */
#ifndef TALLYWALK_H
#define TALLYWALK_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming) */

/* The values are the command line's exit statuses. */
typedef enum {
  TALLYWALK_OK = 0,
  /* A device or disk failed, memory ran out, or a limit was reached. */
  TALLYWALK_RUN_ERROR = 1,
  TALLYWALK_INPUT_ERROR = 2,
  TALLYWALK_CANCELLED = 130
} tallywalk_status;

enum { TALLYWALK_BACKEND_AUTO = 0, TALLYWALK_BACKEND_CPU = 1, TALLYWALK_BACKEND_CUDA = 2 };

typedef struct tallywalk_study tallywalk_study;
typedef struct tallywalk_result tallywalk_result;
typedef struct tallywalk_cells tallywalk_cells;

/* All zeros, or a null pointer, gives the defaults. */
typedef struct {
  int backend;
  /* 0 means all that the process may use. */
  int threads;
  /* Called on the caller's thread about ten times a second. Returning 0 cancels. */
  int (*progress)(uint64_t done, uint64_t total, void* context);
  void* context;
} tallywalk_options;

/* The rates of the caller's cells: a built-in model's `name`, or `birth` and `death`. */
typedef struct {
  const char* name;
  const char* birth;
  const char* death;
  /* Their values come with each call, in this order. */
  const char* const* parameters;
  size_t parameter_count;
  uint64_t seed;
  /* For a cell in one time step. 0 means 1e8. */
  uint64_t max_events;
} tallywalk_cell_model;

/* A parameter's value in each cell or, if `by_cell` is null, in all of them. */
typedef struct {
  const double* by_cell;
  double for_all;
} tallywalk_values;

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

const char* tallywalk_version(void);
/* The message of this thread's last failure. It lasts until the next. */
const char* tallywalk_last_error(void);
/* For bindings to other languages: makes `message` the last error, as one of bad input. */
tallywalk_status tallywalk_refuse(const char* message);

/* Reads a study file, or its text. Each override is KEY=VALUE, as in "parameters.mu=0.5". */
tallywalk_status tallywalk_study_load(const char* path, const char* const* overrides,
                                      size_t override_count, tallywalk_study** study);
tallywalk_status tallywalk_study_parse(const char* text, const char* const* overrides,
                                       size_t override_count, tallywalk_study** study);
void tallywalk_study_free(tallywalk_study* study);

/* Samples, computes the exact reference, and compares them: see "verdict.status" in the result. */
tallywalk_status tallywalk_run(const tallywalk_study* study, const tallywalk_options* options,
                               tallywalk_result** result);
/* The reference alone. */
tallywalk_status tallywalk_exact(const tallywalk_study* study, const tallywalk_options* options,
                                 tallywalk_result** result);

/* A field is named as in the JSON, with list entries from 0: "empirical.distribution.3.counts".
 * What these four give belongs to the result, and lasts as long.
 *
 * A number is an array of one, a matrix comes row by row, and an undefined number is NaN. */
tallywalk_status tallywalk_result_numbers(tallywalk_result* result, const char* field,
                                          const double** values, size_t* count);
/* A field that is no text comes as JSON, so "" gives the whole result. */
tallywalk_status tallywalk_result_text(tallywalk_result* result, const char* field,
                                       const char** text);
/* The number of entries in a list. */
tallywalk_status tallywalk_result_length(tallywalk_result* result, const char* field,
                                         size_t* length);
/* For people. */
tallywalk_status tallywalk_result_summary(tallywalk_result* result, const char** text);
/* Writes the JSON, the tables and the report. Replacing another study's needs `overwrite`. */
tallywalk_status tallywalk_result_write(const tallywalk_result* result, const char* folder,
                                        int overwrite);
void tallywalk_result_free(tallywalk_result* result);

tallywalk_status tallywalk_cells_create(const tallywalk_cell_model* model, tallywalk_cells** cells);
/* Makes the cells take device arrays from now on, and work in `stream`, a cudaStream_t of the
 * current device. They then serve one thread at a time. */
tallywalk_status tallywalk_cells_use_stream(tallywalk_cells* cells, void* stream);
void tallywalk_cells_free(tallywalk_cells* cells);

/* Moves `count` populations from t0 to t1, in place. `first_cell` is the number of the first in
 * the whole domain, and no two calls on one cell may share a `step`. `events` may be null.
 * After a failure, each cell has its old or its new population. */
tallywalk_status tallywalk_advance(tallywalk_cells* cells, int64_t* populations, size_t count,
                                   const tallywalk_values* parameters, size_t parameter_count,
                                   uint64_t first_cell, uint64_t step, double t0, double t1,
                                   const tallywalk_options* options, uint64_t* events);
/* The two halves of tallywalk_advance in a stream. Errors in cells come from the second. */
tallywalk_status tallywalk_enqueue(tallywalk_cells* cells, int64_t* populations, size_t count,
                                   const tallywalk_values* parameters, size_t parameter_count,
                                   uint64_t first_cell, uint64_t step, double t0, double t1);
tallywalk_status tallywalk_wait(tallywalk_cells* cells, uint64_t* events);

#ifdef __cplusplus
}
#endif

#endif
