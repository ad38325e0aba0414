/* Taut: linear regression, and an honest estimate of how well it predicts.
 *
 * A SOURCE is a table: a CSV file, or columns in memory. A JOB reads a source, under some OPTIONS,
 * and gives a RESULT. The result of a fit holds a MODEL, which can be saved, and can predict and
 * score other sources. This file takes them in that order, after errors and writers.
 *
 *     #include <stdio.h>
 *     #include <taut.h>
 *
 *     int main(void) {
 *         taut_options options = {.time = "Date", .test = "20%"};
 *         taut_source *sales = NULL;
 *         taut_result *result = NULL;
 *         taut_error error;
 *         bool failed = taut_source_open("ice-cream.csv", &options, &sales, &error) ||
 *                       taut_evaluate(sales, "Sales ~ Temperature", &options, &result, &error);
 *         if (failed)
 *             fprintf(stderr, "%s\n%s\n", error.message, error.hint);
 *         else
 *             printf("test RMSE %.1f\n", taut_result_metrics(result, TAUT_TEST)->rmse);
 *         taut_result_free(result);
 *         taut_source_free(sales);
 *         return failed;
 *     }
 *
 * Build it with: cc example.c $(pkg-config --cflags --libs taut)
 *
 * Errors
 * - A call that can fail returns a status, which is 0 on success. On failure it fills `error` and
 *   sets its output handle to NULL. `options` may be NULL; `error` and output pointers may not.
 * - Text is UTF-8. A number that is undefined is NaN.
 *
 * Ownership
 * - A handle that comes back through an output pointer is yours to free. Every `_free` function
 *   accepts NULL.
 * - A const pointer that a function returns belongs to the handle that it came from, and lives as
 *   long.
 * - Strings and structs that you pass are borrowed for the call alone, except where a function
 *   says otherwise. A result outlives the source, options and model that it was made from.
 *
 * Threads
 * - A source, or an output file, serves one call at a time. Results and models never change, so
 *   any number of threads may use one at once.
 * - A job's own threads end before it returns, so a program may fork between calls.
 * - With one kernel set, results have identical bits on any number of threads.
 *
 * The library never prints, exits, installs signal handlers or changes its inputs, and it ignores
 * the locale and the time zone. It reads two environment variables: TAUT_KERNEL and TMPDIR.
 *
 * Not promised
 * - A stable binary interface before version 1. Structs may gain fields, so initialise them by
 *   field name and recompile for each release.
 * - The same last digits from different kernel sets, machines or releases.
 * - The wording of messages, or the layout of text and HTML. Test statuses and notes' codes, and
 *   read the JSON.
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

#define TAUT_VERSION "0.3.0"

/* ---- Errors --------------------------------------------------------------------------------- */

typedef enum {
    TAUT_OK,
    TAUT_BAD_DATA,    /* a cell, a row, or a table that the job cannot be done on */
    TAUT_BAD_FORMULA, /* a formula, a condition, or the name of a column */
    TAUT_BAD_MODEL,   /* a damaged model, or one that cannot do what was asked */
    TAUT_BAD_USAGE,   /* an option's value, or a combination of options */
    TAUT_IO_ERROR,    /* a file, or your writer */
    TAUT_NO_MEMORY,
    TAUT_CANCELLED, /* by your progress function */
} taut_status;

/* Both texts are one line, for people. They spell options as the command does: --test-from. */
typedef struct {
    taut_status status;
    int64_t line;       /* of a file, or the row of a table, from 1; 0 if none is at fault */
    int64_t column;     /* from 1; 0 if none is at fault */
    char message[1024]; /* the place and the cause */
    char hint[512];     /* the way out; may be empty */
} taut_error;

/* Makes text safe for a terminal, in place, and returns its new length. Control characters, those
 * of direction too, become spaces, and bytes that are not UTF-8 question marks. */
size_t taut_make_printable(char *text, size_t length);

/* ---- Writers -------------------------------------------------------------------------------- */

/* All output goes through a writer, in order, in pieces of any length. `write` returns 0, or an
 * errno value to fail the call. A call that fails may have written a part of its output. */
typedef struct {
    int (*write)(void *context, const char *bytes, size_t length);
    void *context;
} taut_writer;

/* A file that appears whole or not at all. Begin it, write through its writer, and commit: `path`
 * is untouched until then, and freeing the file without a commit discards what was written. */
typedef struct taut_file taut_file;

taut_status taut_file_begin(const char *path, taut_file **file, taut_error *error);
taut_writer taut_file_writer(taut_file *file);
taut_status taut_file_commit(taut_file *file, taut_error *error);
void taut_file_free(taut_file *file);

/* Commits several together: after a failure or a signal, all of them have changed or none. Pipes
 * and terminals, which may wait and cannot be taken back, get their output after that. */
taut_status taut_files_commit(taut_file *const *files, size_t count, taut_error *error);

/* The process's descriptor that the path led to, as /dev/stdout does to 1; otherwise -1. */
int taut_file_descriptor(const taut_file *file);

/* ---- Sources -------------------------------------------------------------------------------- */

/* A table that any number of jobs can read, one after another. */
typedef struct taut_source taut_source;
typedef struct taut_options taut_options;

/* A CSV file, which may be compressed with gzip, or an .xlsx workbook. If `path` is a folder, or is
 * no file but a pattern such as sales/2025-??.csv, its files are one table, with columns matched by
 * name. Each job reads CSV files afresh, and fails if one has changed. Of `options`, those for
 * reading apply. */
taut_status taut_source_open(const char *path, const taut_options *options, taut_source **source,
                             taut_error *error);

/* One such file that is open, from its position on, or from a pipe, which is read to its end. You
 * may close `fd` as soon as this returns. Messages call it `name`. */
taut_status taut_source_open_fd(int fd, const char *name, const taut_options *options,
                                taut_source **source, taut_error *error);

/* Writes the paths of the files that taut_source_open reads for `path`, in order: one call of the
 * writer for each, with its terminator. */
taut_status taut_source_files(const char *path, taut_writer writer, taut_error *error);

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
struct taut_array;

/* Calendar functions such as weekday(), and comparisons with a date that names no zone, go by the
 * local clock. The first job that needs it calls `describe`, on its own thread, for the column's
 * moments as that clock shows them. They too must outlive the source. It returns 0, or an errno
 * value. */
typedef struct {
    int (*describe)(void *context, struct taut_array *local);
    void *context;
} taut_local_clock;

/* One column in the caller's memory. */
typedef struct taut_array {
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
    taut_local_clock local; /* optional, for dates in UTC */
    bool ordered; /* the order of `labels` is that of the levels, so the first is the reference */
    bool index;   /* the column labels the rows, so `.` in a formula leaves it out */
} taut_array;

/* Columns in memory. Their data is not copied, and must outlive the source unchanged. */
taut_status taut_source_from_arrays(const taut_array *columns, size_t column_count, size_t rows,
                                    taut_source **source, taut_error *error);

/* Record batches, through the Arrow C stream interface. The source takes the stream over, even on
 * failure, and holds its batches without copying them. The library has no rules of named
 * time zones, so what needs the local clock of such a column fails: see taut_local_clock. */
taut_status taut_source_from_arrow(struct ArrowArrayStream *stream, taut_source **source,
                                   taut_error *error);

/* A stretch of a table's rows, such as a row group of a Parquet file. */
typedef struct {
    const char *file; /* for messages, or NULL. The parts of one file are neighbours. */
    int64_t rows;
} taut_table_part;

typedef struct {
    size_t index; /* among the table's columns */
    bool local;   /* give its dates as the local clock shows them: see taut_local_clock */
} taut_part_column;

typedef struct {
    const char *name;          /* for messages, or NULL */
    const taut_source *sample; /* some rows in memory, which give the columns' names and types */
    const taut_table_part *parts;
    size_t part_count; /* at least 1 */
    /* Starts a stream of one part's record batches, which hold `columns` in that order. Several of
     * a job's threads call it at once, and each holds one batch at a time. Batches must end in the
     * same places whatever the columns, of which there may be none, or else at multiples of 512
     * rows. It returns 0 or an errno value, as the stream does; ECANCELED cancels the job. */
    int (*read)(void *context, size_t part, const taut_part_column *columns, size_t count,
                struct ArrowArrayStream *batches);
    void *context; /* must outlive the source */
    size_t
        column_bytes; /* what a stream holds for each column, by which jobs limit their threads */
} taut_parts;

/* A table that need not fit in memory, whose parts you supply whenever a job asks for them. */
taut_status taut_source_from_parts(const taut_parts *table, taut_source **source,
                                   taut_error *error);

/* The rows of a table in memory; -1 for a file, which has not been counted. */
int64_t taut_source_rows(const taut_source *source);

void taut_source_free(taut_source *source);

/* ---- Options -------------------------------------------------------------------------------- */

/* Told how much of a pass over the rows is done, from 0 to 1, on the thread that made the call.
 * Passes count from 1, and their number is not known in advance. Returning false cancels the job.
 */
typedef bool taut_progress(void *context, int pass, double share);

enum { TAUT_MOST_NA_TOKENS = 32, TAUT_MOST_HYPOTHESES = 32 };

enum { TAUT_PREDICTION_INTERVAL = 1, TAUT_MEAN_INTERVAL }; /* for one new row, or for their mean */

/* The command's options, under the same names and with the same spelling of values: `man taut`
 * describes each. Zero means the default. One struct can serve for opening a source and for the
 * jobs on it: a job ignores the options of other jobs, as taut_fit does those of the split. But
 * taut_compare refuses coef, curve, by and held_out, taut_evaluate metric, and taut_inspect where.
 */
struct taut_options {
    /* The fit */
    const char *loss;    /* "squared" or "absolute"; taut_compare takes two: "squared,quantile" */
    double quantile;     /* between 0 and 1: fit this quantile of the target */
    const char *weights; /* a column */
    const char *solver;  /* "exact" or "gd" */
    const char *coef;    /* "20,20,-5": judge these coefficients and fit nothing */
    bool impute;         /* fill in missing cells, from the fitted rows alone */

    /* Penalties */
    const char *penalty; /* "ridge", "lasso" or "elastic"; taut_compare takes a list, and "none" */
    double alpha;        /* the lasso's share of an elastic penalty; 0.5 by default */
    const char *lambda;  /* its strength: a number, or "min" or "1se" to tune it */

    /* Inference */
    /* "classical", "hc1", "hc3", "cluster:A", "cluster:A,B", "hac", "hac:LAGS", "nid",
     * "bootstrap" or "none" */
    const char *se;
    double level; /* of intervals; 0.95 by default */
    bool diagnostics;
    bool anova;
    bool covariance;
    const char *hypothesis[TAUT_MOST_HYPOTHESES]; /* "a = b, 2*c = 1", up to the first NULL */

    /* The split: at most one of time, group, random, last and test_source */
    const char *time;  /* a column */
    const char *group; /* a column */
    bool random;
    bool last;
    taut_source *test_source; /* --test-file */
    const char *test;         /* "20%", "0.2", a row count, or a span such as "28d" */
    const char *test_from;    /* the first time value to hold out */
    double gap;               /* days for dates, otherwise the key's units */
    const char *folds;        /* a count, or "loo" */
    uint64_t seed;            /* of the bootstrap too */

    /* Series. A span is "3h", "7d", "52w", "12m" (months), or a count of steps. */
    const char *series;  /* the columns that tell them apart: "COLUMN,..." */
    const char *horizon; /* a span: how far ahead the model must predict */
    const char *season;  /* a span, for the seasonal naive forecast */
    taut_source *future; /* the rows for taut_forecast to predict */
    const char *each;    /* "COLUMN,...": a separate fit for each level */
    bool original; /* errors and predictions of log(y), log1p(y) or sqrt(y) are in y's units */

    /* Judging */
    bool curve;
    const char *by;       /* a column, or an expression such as "weekday(Date)" */
    const char *metric;   /* "rmse", "mae" or "check" */
    bool refit;           /* after scoring, fit the model again on all rows */
    bool charts;          /* keep some rows, for the charts that draw them */
    bool all_levels;      /* text and notebook tables list every level of a long factor */
    bool will_save;       /* the model is to be kept, so note if it omits the latest rows */
    taut_writer held_out; /* if set, receives taut_evaluate's held-out predictions as CSV */

    /* Predicting */
    int interval; /* TAUT_PREDICTION_INTERVAL or TAUT_MEAN_INTERVAL: adds its ends, at `level` */
    const char *quantity; /* in place of each prediction: "residual" or "leverage" */
    const char *keep;     /* columns to copy to CSV output: "COLUMN,..." or "all" */
    bool verbatim;        /* no apostrophe before copied text that a spreadsheet would run */

    /* Reading. These apply when a file is opened. Give `where` to the job too. */
    const char *where;                   /* keeps the rows for which this holds: "Sales > 0" */
    const char *delimiter;               /* a character, or "tab" */
    const char *decimal;                 /* "." or "," */
    const char *na[TAUT_MOST_NA_TOKENS]; /* more words for a missing cell, up to the first NULL */
    const char *date_format;             /* as for strptime */
    const char *encoding;                /* as for iconv */
    const char *sheet;                   /* of a workbook: a name, or a number from 1 */
    const char *skip;                    /* a count of lines; by default the header is looked for */
    bool no_header;

    /* The machine */
    int threads; /* by default, the CPUs that this process may use */
    taut_progress *progress;
    void *progress_context;
};

/* ---- Options, for front ends ---------------------------------------------------------------- */

/* Sets an option from text. `name` is that of a flag, number or string above, with - or _. A flag
 * takes NULL, and `na` and `hypothesis` add to their lists. `value` is borrowed for as long as
 * `options` is used. */
taut_status taut_options_set(taut_options *options, const char *name, const char *value,
                             taut_error *error);

typedef enum {
    TAUT_JOB_FIT,
    TAUT_JOB_EVALUATE,
    TAUT_JOB_COMPARE,
    TAUT_JOB_FORECAST,
    TAUT_JOB_PREDICT,
    TAUT_JOB_SCORE,
    TAUT_JOB_INSPECT,
    TAUT_JOB_COUNT,
} taut_job;

const char *taut_job_name(taut_job job);

typedef enum {
    TAUT_OPTION_FLAG,
    TAUT_OPTION_SWITCH, /* one of its choices, counted from 1; without a value, the first */
    TAUT_OPTION_TEXT,
    TAUT_OPTION_LIST,           /* text: items between commas */
    TAUT_OPTION_COUNT,          /* text: a whole number, or a word */
    TAUT_OPTION_TIME,           /* text: a number, a date or a span */
    TAUT_OPTION_REPEATED,       /* text, any number of times */
    TAUT_OPTION_SHARE,          /* strictly between 0 and 1 */
    TAUT_OPTION_AMOUNT,         /* 0 or more */
    TAUT_OPTION_AMOUNT_OR_WORD, /* text */
    TAUT_OPTION_SEED,
    TAUT_OPTION_THREADS,
    TAUT_OPTION_INPUT,  /* a table, which the front end opens */
    TAUT_OPTION_OUTPUT, /* a path, which the front end writes */
} taut_option_type;

/* A row of the table that the command's parser and manual, and Python's keywords, are made from. */
typedef struct {
    const char *name; /* "test-from" */
    taut_option_type type;
    const char *value;   /* what help calls it; NULL for a flag */
    const char *help;    /* backticks mark what is typed */
    const char *group;   /* its heading in help */
    const char *choices; /* words to complete the value with, or NULL */
    const char *format;  /* of the file that an output is: "csv" */
    char letter;         /* of its short form, or 0 */
    bool command_only, not_in_command;

    /* A bit for each taut_job. Front ends refuse the option for any job that is not in `jobs`;
     * the library does so for those in `refused_by`. */
    unsigned jobs, refused_by;
    size_t offset, size; /* of its field in taut_options; no size if it has none */
} taut_option;

enum { TAUT_MOST_OPTIONS = 96 };

/* In the order of help; NULL past the last. */
const taut_option *taut_option_at(size_t index);

/* Fails, naming the jobs that do, unless `job` takes the option. */
taut_status taut_option_check(const taut_option *option, taut_job job, taut_error *error);

/* Fails if an option that `job` takes only beside another lacks it, and so would be ignored:
 * taut_fit has a use for a kind of split only when it tunes a penalty. */
taut_status taut_options_check_idle(const taut_options *options, taut_job job, taut_error *error);

/* Fails if the name of an output promises another format than it will have, as next.xlsx does. */
taut_status taut_option_check_path(const taut_option *option, const char *path, taut_error *error);

/* ---- Jobs ----------------------------------------------------------------------------------- */

typedef struct taut_result taut_result;
typedef struct taut_model taut_model;

/* Fits `formula`, such as "y ~ x + log(z) + group", on every usable row. The result has a model and
 * TAUT_TRAIN. */
taut_status taut_fit(taut_source *source, const char *formula, const taut_options *options,
                     taut_result **result, taut_error *error);

typedef struct {
    const taut_array *columns; /* the features, then the target; x1, x2, ... and y if unnamed */
    size_t column_count;
    size_t rows;
    const taut_array *weights; /* optional */
    bool no_intercept;
} taut_problem;

/* The same for arrays where they lie, with no source and no formula. A missing cell is an error. */
taut_status taut_fit_arrays(const taut_problem *problem, const taut_options *options,
                            taut_result **result, taut_error *error);

/* Splits the rows, fits on the training rows, and scores the others against a baseline. The result
 * has a model and the metrics of all three parts. */
taut_status taut_evaluate(taut_source *source, const char *formula, const taut_options *options,
                          taut_result **result, taut_error *error);

/* Evaluates each formula under each loss, on the same rows and split. `formulas` ends with NULL.
 * taut_result_ranked gives the evaluations. */
taut_status taut_compare(taut_source *source, const char *const *formulas,
                         const taut_options *options, taut_result **result, taut_error *error);

/* Fits all history, and predicts the rows of the option `future`; or those after each series' last
 * target; or, with `horizon`, new times. The intervals come from a backtest. See
 * taut_result_forecasts; `held_out` receives them as CSV. */
taut_status taut_forecast(taut_source *source, const char *formula, const taut_options *options,
                          taut_result **result, taut_error *error);

/* Measures a model's error on rows that have the target. The result has TAUT_TEST and
 * TAUT_BASELINE. Here and in taut_predict, the model's columns are found by name. */
taut_status taut_score(const taut_model *model, taut_source *source, const taut_options *options,
                       taut_result **result, taut_error *error);

/* Describes how a source reads, with each column's correlation to `target` unless that is NULL.
 * taut_result_write gives the description. */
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

/* The same as doubles, and faster, for a table in memory: each thread writes its own part of `out`,
 * which has room for taut_source_rows doubles, or three times as many with `interval`. */
taut_status taut_predict_into(const taut_model *model, taut_source *source,
                              const taut_options *options, double *out, taut_result **result,
                              taut_error *error);

/* ---- Results -------------------------------------------------------------------------------- */

/* A column that earlier ones determine is aliased, and all its numbers are NaN. */
typedef struct {
    const char *name;
    double estimate;
    double std_error;
    double statistic; /* t */
    double p_value;
    double low, high;    /* the confidence interval */
    double standardized; /* estimate * sd(column) / sd(target) */
    bool arbitrary; /* it is tied to an aliased column, and depends on the order of the terms */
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
    double below;               /* of a quantile fit: the share at or below their prediction */
    double bias;                /* the mean of actual less predicted */
    double wape;                /* the sum of absolute errors over the sum of absolute targets */
    double rmse_with_unscored;  /* if some are unscored: with the baseline's prediction for those */
} taut_metrics;

/* The proof that a quantile fit is exact, checked on every row. */
typedef struct {
    bool optimal;
    bool unique;              /* no other coefficients fit as well */
    double objective;         /* twice the sum of the check loss */
    int64_t above, on, below; /* rows, by their side of the fit */
} taut_certificate;

/* Wald's F test, under the model's kind of standard error. */
typedef struct {
    const char *name;           /* the term, or the hypothesis */
    double estimate, std_error; /* of a single restriction: its left side less its right */
    double f, df, df_denominator;
    double p_value;
} taut_test;

/* Something that the user should know. `code` is stable; the wording of `message` is not. */
typedef struct {
    const char *code;
    const char *message;
} taut_note;

typedef enum { TAUT_TRAIN, TAUT_TEST, TAUT_BASELINE } taut_part;

/* These return NULL, and a count of 0, for what a result lacks. The intercept is the first
 * coefficient. TAUT_JSON holds everything else in a result. */
const taut_coefficient *taut_result_coefficients(const taut_result *result, size_t *count);
const taut_metrics *taut_result_metrics(const taut_result *result, taut_part part);
const taut_certificate *taut_result_certificate(const taut_result *result);
const taut_model *taut_result_model(const taut_result *result);

/* What the options `anova` and `hypothesis` asked for. */
const taut_test *taut_result_anova(const taut_result *result, size_t *count);
const taut_test *taut_result_hypotheses(const taut_result *result, size_t *count);

/* The folds of an evaluation, if it has several and they are not single rows. */
size_t taut_result_fold_count(const taut_result *result);
const taut_metrics *taut_result_fold(const taut_result *result, size_t fold, taut_part part);

typedef struct {
    int64_t read;
    int64_t used;     /* by taut_predict: those that got a prediction */
    int64_t excluded; /* by `where`, or for a weight of 0 */
} taut_rows;

taut_rows taut_result_rows(const taut_result *result);

/* Pass these on to your user: they tell of dropped rows, and of errors that are too good to be
 * true. */
const taut_note *taut_result_notes(const taut_result *result, size_t *count);

typedef struct {
    const char *const *series; /* a label for each column of the option `series`, then NULL */
    const char *time;          /* as ISO 8601, or a number */
    double prediction, low, high;
} taut_forecast_row;

/* By series, and then by time. */
const taut_forecast_row *taut_result_forecasts(const taut_result *result, size_t *count);

/* The names of a forecast's series columns, and then of its time column; NULL past the last. */
const char *taut_result_forecast_column(const taut_result *result, size_t index);

/* A forecast's backtest, or NULL if there was too little history. It belongs to `result`. */
const taut_result *taut_result_evaluation(const taut_result *result);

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

/* The report's charts, one by one: a name fit for a file (NULL past the last), and the SVG. Those
 * that draw rows need the option `charts` when the job runs. */
const char *taut_result_chart_name(const taut_result *result, size_t index);
taut_status taut_result_chart(const taut_result *result, size_t index, taut_writer writer,
                              taut_error *error);

void taut_result_free(taut_result *result);

/* ---- Models --------------------------------------------------------------------------------- */

/* A saved model is JSON that holds no rows of data, and every later release opens it. Saving
 * replaces `path` atomically. */
taut_status taut_model_save(const taut_model *model, const char *path, taut_error *error);
taut_status taut_model_load(const char *path, taut_model **model, taut_error *error);

/* The same text, to a writer and from memory. */
taut_status taut_model_write(const taut_model *model, taut_writer writer, taut_error *error);
taut_status taut_model_read(const char *json, size_t length, taut_model **model, taut_error *error);

/* As taut_result_coefficients. */
const taut_coefficient *taut_model_coefficients(const taut_model *model, size_t *count);

/* With `each`, those are only names. The model's levels count from 0, in order, and each has as
 * many coefficients of its own, whose estimates are NaN if it could not be fitted. A level has a
 * label in each of the option's columns, which count from 0. Past the last of either, the label is
 * NULL. */
const char *taut_model_each_label(const taut_model *model, size_t level, size_t column);
void taut_model_each_coefficients(const taut_model *model, size_t level,
                                  taut_coefficient *coefficients);

/* By its name in JSON, such as "aic", "residual_sd" or "f_p_value"; NaN if the model has none. */
double taut_model_statistic(const taut_model *model, const char *name);

/* The covariance of the coefficients, row by row, into room for the square of their count. It is
 * NaN for those without a standard error. This and the next fail with TAUT_BAD_MODEL if the model
 * has no standard errors. One of over 1,000 coefficients, or a saved one of over 200, may need to
 * have been fitted with the option `covariance`. */
taut_status taut_model_covariance(const taut_model *model, double *out, taut_error *error);

/* Tests one hypothesis, such as "a = b, 2*c = 1". The test borrows it, as its name. */
taut_status taut_model_test(const taut_model *model, const char *hypothesis, taut_test *test,
                            taut_error *error);

/* One strength that tuning tried. The error is that of folds within the fitted rows. */
typedef struct {
    double lambda;
    size_t nonzero;
    double rmse, rmse_se;
} taut_penalty_step;

typedef struct {
    const char *kind; /* "ridge", "lasso" or "elastic" */
    double alpha;
    double lambda;  /* NaN if each level of `each` has its own */
    size_t nonzero; /* coefficients, apart from the intercept; with `each`, over all the levels */

    /* 0 and NULL if `lambda` was given, with `each`, and in a model that was loaded */
    size_t folds;
    size_t step_count;
    const taut_penalty_step *path; /* the strongest first */
} taut_penalty;

/* NULL if the model has none. */
const taut_penalty *taut_model_penalty(const taut_model *model);

/* For a model that was loaded or read. One from a result belongs to that result. */
void taut_model_free(taut_model *model);

/* ---- This build ----------------------------------------------------------------------------- */

/* The version of the library that is running. */
const char *taut_version(void);

/* The kernel set in use: "avx512", "avx2" or "baseline". It is the best that the CPU has, unless
 * the environment variable TAUT_KERNEL names a lesser one. */
const char *taut_kernel_name(void);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
