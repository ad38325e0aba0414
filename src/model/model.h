/* A finished fit: its predictor, and what is reported about it. It holds none of the working state,
 * and never changes. */
#pragma once

#include "model/job.h"
#include "numeric/matrix.h"

/* How well the coefficients are known. A loaded model has no remark, variances or meat. */
typedef struct {
    const StdErrorKind *kind;
    const char *remark; /* in place of the kind's own */
    /* In the working basis's units, once multiplied by `variance`: */
    double *variances; /* of each coefficient as users see it; NULL if there are none */
    Matrix covariance; /* of the working coefficients; optional: see covariance.h */
    Matrix meat; /* in its place, M of the sandwich C M C whose C is the predictor's inverse */
    double variance;
    double degrees; /* of the t distribution */
    int64_t lags;   /* of a kind that goes by time */
    bool saved_however_wide;
} Inference;

enum { MOST_TRACES = 60 };

/* Some columns' effects per standard deviation along a penalty's path, the weightiest first. */
typedef struct {
    size_t count;
    uint32_t *columns;
    double *values; /* for each of them, at each step */
} PenaltyTraces;

struct taut_model {
    Arena *arena; /* its own if it was loaded, otherwise its result's */
    const Design *design;
    const ColumnInfo *columns; /* the design's, with how each was written */
    bool knows_conventions;    /* and the ranges; a model of format 1 or 2 does not */
    TimeSpan step;             /* that its lags count in, if it has any */
    Loss loss;
    Predictor predictor;
    bool given; /* the coefficients are the user's own */
    int64_t row_count;
    double level;
    taut_coefficient *coefficients; /* one for each column of the layout; with --each, only names */

    /* From the estimator */
    Inference inference;
    double *statistics; /* for each of its names; NaN if it is undefined */
    taut_certificate certificate;
    taut_penalty penalty;
    PenaltyTraces traces;
    double *loss_history; /* of an iterative solver: before its first step, and after each */
    size_t loss_history_count;
};

/* Makes the model of one of a group's fits, in the result's arena, and adds the notes on it. */
taut_status model_new(Job *job, const FitGroup *group, const Fit *fit, const taut_model **model);

static inline const Layout *model_layout(const taut_model *model) {
    return &model->predictor.linear.layout;
}

/* Adds what follows from a standard error. `reach` is the interval's half-width in those. */
void coefficient_set_std_error(taut_coefficient *out, double std_error, double reach,
                               double degrees);

size_t estimator_statistic_count(const Estimator *estimator);

/* For each column of the design's schema, whether the model is defined by it; or NULL. */
const bool *model_needed_columns(Arena *arena, const taut_model *model);

/* A design that suits the model's predictor, for applying it to the job's source. `spec` says what
 * else to read: its formula, schema and condition are filled in. */
taut_status model_apply(Job *job, const taut_model *model, DesignSpec spec, const Design **design);
