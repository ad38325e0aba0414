/* Taut: linear regression, and an honest estimate of how well it predicts.
 *
 * Open a source, run a job on it, read the result:
 *
 *     taut_error error;
 *     taut_source *sales = NULL;
 *     taut_result *result = NULL;
 *     taut_options options = {.time = "Date"};
 *     if (taut_source_open("sales.csv", &options, &sales, &error) ||
 *         taut_evaluate(sales, "Sales ~ Temperature", &options, &result, &error))
 *         fprintf(stderr, "%s\n", error.message);
 *     else
 *         printf("%g\n", taut_result_metrics(result, TAUT_TEST)->rmse);
 *     taut_result_free(result);
 *     taut_source_free(sales);
 *
 * What holds throughout:
 *
 * - A call that can fail returns a status, which is 0 on success. On failure it fills the caller's
 *   `error` and sets its output handle to NULL.
 * - Every `_free` function accepts NULL. Pointers read from a handle live as long as the handle.
 * - Text is UTF-8. A number that is undefined is NaN.
 * - The library never prints, exits, installs signal handlers or changes its inputs. It ignores the
 *   locale and the time zone, keeps no global state, and its threads end before a call returns.
 * - A source serves one call at a time. Models and results may be read from many threads at once.
 * - With one kernel set, results have identical bits on any number of threads. Different kernel
 *   sets agree to rounding.
 *
 * Not promised: a stable binary interface before version 1. Structs may gain fields, so initialise
 * them by field name and recompile for each release.
 */
#ifndef TAUT_H
#define TAUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define TAUT_VERSION "0.1.0"

/* The version of the library that is running. */
const char *taut_version(void);

/* The kernel set in use: "avx512", "avx2" or "baseline". It is the best that the CPU has, unless
 * the environment variable TAUT_KERNEL names a lesser one. */
const char *taut_kernel_name(void);

/* ---- Errors --------------------------------------------------------------------------------- */

typedef enum {
    TAUT_OK,
    TAUT_BAD_DATA,
    TAUT_BAD_FORMULA,
    TAUT_BAD_MODEL,
    TAUT_BAD_USAGE, /* an option's value, or a combination of options */
    TAUT_IO_ERROR,
    TAUT_NO_MEMORY,
    TAUT_CANCELLED,
} taut_status;

typedef struct {
    taut_status status;
    int64_t line;       /* of a file, or the row of a table, from 1; 0 if none is at fault */
    int64_t column;     /* from 1; 0 if none is at fault */
    char message[1024]; /* the place and the cause */
    char hint[512];     /* the way out; may be empty */
} taut_error;

/* ---- Options -------------------------------------------------------------------------------- */

/* Told how much of a pass over the rows is done, from 0 to 1, on the thread that made the call.
 * Returning false cancels the call. */
typedef bool taut_progress(void *context, int pass, double share);

/* Receives output in order. Returns 0, or an errno value to fail the call. */
typedef struct {
    int (*write)(void *context, const char *bytes, size_t length);
    void *context;
} taut_writer;

enum { TAUT_MOST_NA_TOKENS = 32 };

/* The command's options, under the same names and with the same spelling of values. Zero means the
 * default, and so does a NULL pointer to the whole struct. Strings are borrowed for the call.
 * taut_fit, taut_score and taut_predict make no split, and ignore its options. */
typedef struct {
    /* The fit */
    const char *loss;    /* "squared" or "absolute"; taut_compare takes two: "squared,quantile" */
    double quantile;     /* between 0 and 1: fit this quantile of the target */
    const char *weights; /* a column */
    const char *solver;  /* "exact" or "gd" */
    const char *coef;    /* "20,20,-5": judge these coefficients and fit nothing */

    /* Inference */
    const char *se; /* "classical", "hc1", "hc3", "cluster:COLUMN", "nid", "bootstrap", "none" */
    double level;   /* of intervals; 0.95 by default */
    bool diagnostics;

    /* The split: at most one of time, group, random, last and test_source */
    const char *time;  /* a column */
    const char *group; /* a column */
    bool random;
    bool last;
    struct taut_source *test_source;
    const char *test;      /* "20%", "0.2", a row count, or a span such as "28d" */
    const char *test_from; /* the first time value to hold out */
    double gap;            /* days for dates, otherwise the key's units */
    const char *folds;     /* a count, or "loo" */
    uint64_t seed;         /* of the bootstrap too */

    /* Judging */
    bool curve;
    const char *by;       /* a column */
    const char *metric;   /* "rmse", "mae" or "check" */
    bool refit;           /* after scoring, fit the model again on all rows */
    bool charts;          /* keep some rows, for the charts that draw them */
    taut_writer held_out; /* if set, receives taut_evaluate's held-out predictions as CSV */

    /* Predicting */
    bool interval;    /* adds each prediction's low and high end, at `level` */
    const char *keep; /* columns to copy to CSV output: "COLUMN,..." or "all" */
    bool verbatim;    /* no apostrophe before copied text that a spreadsheet would run */

    /* Reading. `where` applies to each job, the others when a file is opened. */
    const char *where;                   /* keeps the rows for which this holds: "Sales > 0" */
    const char *delimiter;               /* a character, or "tab" */
    const char *decimal;                 /* "." or "," */
    const char *na[TAUT_MOST_NA_TOKENS]; /* more words for a missing cell, up to the first NULL */
    const char *date_format;             /* as for strptime */
    const char *encoding;                /* as for iconv */
    const char *skip;                    /* a count of lines; by default the header is looked for */
    bool no_header;

    /* The machine */
    int threads; /* by default, the CPUs that this process may use */
    taut_progress *progress;
    void *progress_context;
} taut_options;

/* Sets an option from text, for front ends. `name` is a field's name, with - or _. A flag takes
 * NULL. `value` is borrowed for as long as `options` is used. */
taut_status taut_options_set(taut_options *options, const char *name, const char *value,
                             taut_error *error);

/* ---- Sources -------------------------------------------------------------------------------- */

/* A table that can be read many times. */
typedef struct taut_source taut_source;

/* A CSV file, which may be compressed with gzip. */
taut_status taut_source_open(const char *path, const taut_options *options, taut_source **source,
                             taut_error *error);

/* The same from an open file or pipe, which stays the caller's. Messages call it `name`. */
taut_status taut_source_open_fd(int fd, const char *name, const taut_options *options,
                                taut_source **source, taut_error *error);

typedef enum {
    TAUT_FLOAT64, /* NaN is missing */
    TAUT_FLOAT32,
    TAUT_INT64,
    TAUT_INT32,
    TAUT_INT16,
    TAUT_INT8,
    TAUT_UINT64,
    TAUT_UINT32,
    TAUT_UINT16,
    TAUT_UINT8,
    TAUT_STRING, /* const char *; NULL and "" are missing */
} taut_element;

struct ArrowArrayStream;

/* One column in the caller's memory. */
typedef struct {
    const char *name;
    const void *data;
    taut_element element;
    ptrdiff_t stride;          /* bytes from a row to the next; 0 for adjacent elements */
    const uint8_t *missing;    /* optional: a byte for each row, not 0 where the cell is missing */
    const char *const *labels; /* optional: makes integers stand for text; negative is missing */
    size_t label_count;
    double ticks_per_day; /* optional: makes the column dates, counted in ticks from 1970-01-01 */
    /* Instead of all but `name`: an Arrow stream of this column's cells. It is read to its end, and
     * stays the caller's to release. */
    struct ArrowArrayStream *stream;
} taut_array;

/* Columns in memory. Their data is not copied, and must outlive the source unchanged. */
taut_status taut_source_from_arrays(const taut_array *columns, size_t column_count, size_t rows,
                                    taut_source **source, taut_error *error);

/* Record batches, through the Arrow C stream interface. The source takes the stream over, even on
 * failure, and holds its batches without copying them. */
taut_status taut_source_from_arrow(struct ArrowArrayStream *stream, taut_source **source,
                                   taut_error *error);

void taut_source_free(taut_source *source);

/* ---- Jobs ----------------------------------------------------------------------------------- */

typedef struct taut_result taut_result;
typedef struct taut_model taut_model;

/* Fits `formula` on every usable row. */
taut_status taut_fit(taut_source *source, const char *formula, const taut_options *options,
                     taut_result **result, taut_error *error);

typedef struct {
    const taut_array *columns; /* the features, then the target; x1, x2, ... and y if unnamed */
    size_t column_count;
    size_t rows;
    const taut_array *weights; /* optional */
    bool no_intercept;
} taut_problem;

/* Fits arrays where they lie, with no formula. A missing cell is an error. */
taut_status taut_fit_arrays(const taut_problem *problem, const taut_options *options,
                            taut_result **result, taut_error *error);

/* Splits the rows, fits on the training rows, and scores the others against a baseline. */
taut_status taut_evaluate(taut_source *source, const char *formula, const taut_options *options,
                          taut_result **result, taut_error *error);

/* Evaluates each formula under each loss, on the same rows and split. `formulas` ends with NULL. */
taut_status taut_compare(taut_source *source, const char *const *formulas,
                         const taut_options *options, taut_result **result, taut_error *error);

/* Measures a model's error on rows that have the target. */
taut_status taut_score(const taut_model *model, taut_source *source, const taut_options *options,
                       taut_result **result, taut_error *error);

/* Describes how a source reads, with each column's correlation to `target` unless that is NULL. */
taut_status taut_inspect(taut_source *source, const char *target, const taut_options *options,
                         taut_result **result, taut_error *error);

typedef enum {
    TAUT_AS_CSV,     /* a header, then a line for each row, with NA where there is no prediction */
    TAUT_AS_DOUBLES, /* a native double for each row, or three with `interval`; NaN for NA */
} taut_encoding;

typedef struct {
    taut_encoding encoding;
    taut_writer writer; /* called in row order, one call at a time, from any of the job's threads */
} taut_destination;

/* Writes one prediction for each row of `source`. The result holds row counts and notes. */
taut_status taut_predict(const taut_model *model, taut_source *source, const taut_options *options,
                         taut_destination destination, taut_result **result, taut_error *error);

/* ---- Results -------------------------------------------------------------------------------- */

/* Every field of an aliased column is NaN. */
typedef struct {
    const char *name;
    double estimate;
    double std_error;
    double statistic; /* t */
    double p_value;
    double low, high;    /* the confidence interval */
    double standardized; /* estimate * sd(column) / sd(target) */
} taut_coefficient;

typedef struct {
    int64_t rows;     /* that were scored */
    int64_t unscored; /* for want of a level that the fit had seen */
    double mse, rmse, mae;
    double check;               /* the mean check loss of a quantile fit */
    double r2;                  /* about these rows' own mean */
    double skill;               /* 1 - loss / the baseline's loss, on held-out rows */
    double rmse_low, rmse_high; /* an interval for the held-out RMSE */
    double coverage;            /* the share of held-out rows inside their prediction intervals */
} taut_metrics;

/* The proof that a quantile fit is exact, checked on every row. */
typedef struct {
    bool optimal;
    bool unique;              /* no other coefficients fit as well */
    double objective;         /* twice the sum of the check loss */
    int64_t above, on, below; /* rows, by their side of the fit */
} taut_certificate;

/* Something that the user should know. `code` is stable; the wording of `message` is not. */
typedef struct {
    const char *code;
    const char *message;
} taut_note;

typedef enum { TAUT_TRAIN, TAUT_TEST, TAUT_BASELINE } taut_part;

/* These return NULL for what does not apply. TAUT_JSON holds everything else in a result. */
const taut_coefficient *taut_result_coefficients(const taut_result *result, size_t *count);
const taut_metrics *taut_result_metrics(const taut_result *result, taut_part part);
const taut_certificate *taut_result_certificate(const taut_result *result);
const taut_note *taut_result_notes(const taut_result *result, size_t *count);
const taut_model *taut_result_model(const taut_result *result);

/* A comparison's evaluations, best first; NULL past the last. They belong to `result`. */
const taut_result *taut_result_ranked(const taut_result *result, size_t rank);

typedef enum {
    TAUT_TEXT,          /* for a terminal, without the notes */
    TAUT_COLOURED_TEXT, /* the same with ANSI colours */
    TAUT_JSON,
    TAUT_HTML,        /* a self-contained report */
    TAUT_HTML_TABLES, /* a fragment, for notebooks */
} taut_format;

taut_status taut_result_write(const taut_result *result, taut_format format, taut_writer writer,
                              taut_error *error);

/* The report's charts, one by one: a name fit for a file (NULL past the last), and the SVG. */
const char *taut_result_chart_name(const taut_result *result, size_t index);
taut_status taut_result_chart(const taut_result *result, size_t index, taut_writer writer,
                              taut_error *error);

void taut_result_free(taut_result *result);

/* ---- Saved models --------------------------------------------------------------------------- */

/* A model is versioned JSON that holds no rows of data. Saving replaces `path` atomically. */
taut_status taut_model_save(const taut_model *model, const char *path, taut_error *error);
taut_status taut_model_load(const char *path, taut_model **model, taut_error *error);

/* The same text, to a writer and from memory. */
taut_status taut_model_write(const taut_model *model, taut_writer writer, taut_error *error);
taut_status taut_model_read(const char *json, size_t length, taut_model **model, taut_error *error);

const taut_coefficient *taut_model_coefficients(const taut_model *model, size_t *count);

/* For a model that was loaded or read. One from a result belongs to that result. */
void taut_model_free(taut_model *model);

/* ---- Output files --------------------------------------------------------------------------- */

/* A file that appears whole or not at all. Begin it, write through its writer, and commit: `path`
 * is untouched until then, and freeing the file without a commit discards what was written. */
typedef struct taut_file taut_file;

taut_status taut_file_begin(const char *path, taut_file **file, taut_error *error);
taut_writer taut_file_writer(taut_file *file);
taut_status taut_file_commit(taut_file *file, taut_error *error);
void taut_file_free(taut_file *file);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
