/* What a job found: plain data, which src/report/ renders. Numbers are in the user's units. A NULL
 * pointer or a count of 0 marks what does not apply, and NaN what is undefined. */
#pragma once

#include "evaluate/findings.h"
#include "model/metrics.h"
#include "model/model.h"

typedef enum {
    RESULT_FIT,
    RESULT_EVALUATION,
    RESULT_COMPARISON,
    RESULT_SCORE,
    RESULT_PREDICTION,
    RESULT_INSPECTION,
    RESULT_FORECAST,
} ResultKind;

typedef struct {
    int64_t read, used;
    int64_t dropped;  /* for missing cells */
    int64_t excluded; /* by --where, or for a weight of 0 */
} RowCounts;

typedef enum { SPLIT_TIME, SPLIT_RANDOM, SPLIT_GROUP, SPLIT_LAST, SPLIT_FILE } SplitKind;

/* Keys are seconds if `dated`, row numbers from 0 for SPLIT_LAST, or else a column's own values. */
typedef struct {
    SplitKind kind;
    bool by_default; /* no option asked for it */
    const char *column;
    const char *test_file;
    bool dated;
    Dd origin;        /* that was taken off the keys */
    double test_from; /* time splits */
    double gap;
    int64_t gap_rows;
    uint64_t seed;
    bool leave_one_out;
} SplitSummary;

static inline bool split_is_ordered(const SplitSummary *split) {
    return split->kind == SPLIT_TIME || split->kind == SPLIT_LAST;
}

typedef struct {
    double first, last;
} KeyRange;

/* One model's errors, or with folds all of theirs pooled. */
typedef struct {
    taut_metrics train, test;
    taut_metrics baseline;      /* on the test rows */
    taut_metrics with_unscored; /* see metrics_with_unscored */
    double baseline_prediction; /* NaN when pooled */
    KeyRange train_keys, test_keys;
} Scores;

Scores scores_undefined(void);

/* `errors` has an entry for each role. */
Scores scores_of(Loss loss, const Predictor *predictor, const Errors *errors);

typedef struct {
    const char *level; /* empty for rows that lack one */
    size_t index;      /* among the sums that it was made from */
    taut_metrics test;
} LevelScore;

typedef struct {
    taut_metrics train, test;
} CurvePoint;

/* A model's place in a comparison. */
typedef struct {
    const Measure *measure;
    double value;
    double difference, low, high; /* paired, from the best model; NaN bounds for the best itself */
} Standing;

typedef struct {
    const char *file; /* if the table has several */
    int64_t line;
    double cooks_distance, leverage, residual;
} InfluentialRow;

typedef struct {
    double *inflation; /* the variance inflation factor of each coefficient */
    double breusch_pagan, breusch_pagan_p_value;
    double durbin_watson;
    const char *time; /* the column that it goes by; NULL for the order of the rows */
    double skew, excess_kurtosis;
    InfluentialRow *influential; /* most influential first */
    size_t influential_count;
    bool in_file; /* otherwise their "lines" are the rows of a table, from 1 */
} Diagnostics;

struct taut_result {
    Arena arena; /* holds the result itself and all that it points to */
    ResultKind kind;
    Notes notes;
    RowCounts rows;
    const char *file; /* the data's name; NULL for a table in memory */
    bool all_levels;  /* the option */

    const char *formula;
    const char *target; /* of errors and predictions: the left side's label, or its column */
    bool original;      /* it is the column, since the left side was undone */
    const char *weights;
    Loss loss;
    double level;

    /* The model that was scored or, if `refitted`, the same formula fitted on all rows. A score has
     * none. */
    const taut_model *model;
    bool refitted;

    Scores scores; /* a fit has `train` alone, and a score has `test` and `baseline` */
    SplitSummary split;
    Scores *folds;
    size_t fold_count;

    const char *by;
    LevelScore *by_levels; /* worst first */
    size_t by_level_count;
    struct EachTests *each; /* the test errors of each level of --each */
    CurvePoint *curve;      /* smallest training set first */
    size_t curve_count;
    Diagnostics *diagnostics;
    taut_test *anova, *hypotheses; /* of the model; each is NULL unless it was asked for */
    size_t anova_count, hypothesis_count;
    double *covariance; /* likewise, as taut_model_covariance gives it */

    /* A comparison's evaluations, best first. They live in its arena, and have a standing. */
    struct taut_result *ranked;
    size_t ranked_count;
    Standing standing;

    Backtest *backtest;
    /* If times repeat and no series was named: a column that would tell the series apart. */
    const char *likely_series;
    Forecast *forecast; /* with the model that was fitted on all history */

    struct Inspection *inspection;
    struct Sketch *sketch; /* the rows and bins that charts draw */
};

/* A result in an arena of its own, with every metric undefined. */
taut_status result_new(ResultKind kind, taut_result **result, taut_error *error);

/* The same in place, for a result that lives in another's arena. */
void result_init(taut_result *result, ResultKind kind, Arena *arena);

/* Ends a public call: hands the result over if all went well, and otherwise frees it. */
taut_status result_deliver(taut_status status, taut_result **result, taut_error *error);

/* Says what was fitted or applied. */
void result_describe(taut_result *result, const Job *job, const Design *design, Loss loss);

/* After result_describe: names the target in the units that the predictor reports. */
void result_take_units(taut_result *result, const Design *design, const Predictor *predictor);

/* Adds to the row counts, with the note on dropped rows. That names the source if `one_of_two`. */
void result_count_rows(taut_result *result, const taut_source *source, const Design *design,
                       const Tally *tally, bool one_of_two);

/* Adds the notes on how a source was read. */
void result_note_reading(taut_result *result, const taut_source *source);
