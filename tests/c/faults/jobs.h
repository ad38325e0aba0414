/* One of each kind of job, on a generated table, for tests that disturb them. */
#pragma once

#include "taut.h"
#include "testing.h"

#include <stdio.h>

typedef enum {
    FIT,
    EVALUATE,
    COMPARE,
    FORECAST,
    FORECAST_OF_ROWS,
    INSPECT,
    PREDICT,
    SCORE
} Command;

typedef struct {
    const char *name;
    Command command;
    const char *formulas[3]; /* for PREDICT and SCORE, of the model */
    taut_options options;
} Example;

/* Runs `test` once for each example, which is its state. */
int test_each_example(const char *group, CMUnitTestFunction test);

/* A temporary CSV file, with a title line, quoted line ends, missing cells and a late new level.
 * Its rows also form three series `s` in the time `t`, and the last of them lacks its target. */
FILE *generate_table(int rows);

taut_status open_table(FILE *table, taut_source **source, taut_error *error);

/* An example that is ready to run. */
typedef struct {
    const Example *example;
    taut_options options;
    FILE *table;
    taut_source *source;
    size_t units;
    taut_source *future; /* for FORECAST_OF_ROWS */
    taut_result *fitted; /* holds the model to apply */
} Bench;

Bench bench_new(const Example *example, int rows, size_t units);
void bench_free(Bench *bench);

/* Opens the source anew, so that it remembers nothing. */
void bench_reopen(Bench *bench);

/* Predictions, held-out ones included, go to `out`. */
taut_status bench_run(const Bench *bench, taut_writer out, taut_result **result, taut_error *error);

/* A fingerprint of output, however it was cut into writes. */
typedef uint64_t Digest;

taut_writer digest_writer(Digest *digest);

/* Takes a job's outcome, and digests its JSON if there is any. */
taut_status digest_and_free(taut_status status, taut_result *result, Digest *digest,
                            taut_error *error);

/* Digests the predictions and the result's JSON. */
taut_status bench_digest(const Bench *bench, Digest *digest, taut_error *error);

/* The same for a run that must succeed. */
Digest bench_answer(const Bench *bench);
