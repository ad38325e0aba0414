/* What charts draw of the rows: all of a small table, or a sample of a large one and its extremes.
 * Numbers are in the user's units. */
#pragma once

#include "evaluate/result.h"
#include "scan/errors.h"

typedef struct {
    double feature; /* of a model that has just one */
    double key;
    double actual, predicted;
    /* Of a model that has splines */
    const double *spline_arguments; /* NaN where one was filled in */
    double left_residual;           /* in the units of the left side as it is written */
    Role role;
    bool extreme; /* kept for that reason, and so no part of the sample */
} Dot;

typedef struct Sketch {
    Dot *dots;
    size_t count, capacity;
    bool sampled; /* some rows have no dot */

    const char *feature;  /* the label of the model's one feature, or NULL */
    bool feature_is_date; /* and so counts days */
} Sketch;

/* A pass to share a scan of `source`. `pilot`, which may be NULL, is any fit of the design: the
 * rows farthest from it are among the extremes. */
taut_status sketch_plan(Job *job, const taut_source *source, View view,
                        const LinearPredictor *pilot, Pass *pass);

/* Adds the finished pass's rows to the result's sketch. A row is predicted by the trial that holds
 * it out or, failing that, by the first that trains on it. The trials have the same scales. */
taut_status sketch_take(Job *job, const Pass *pass, const Trial *trials, size_t trial_count,
                        taut_result *result);

/* A model of one feature, at one value of it. The ends are NaN where there is no interval. */
typedef struct {
    double height;
    double line_low, line_high; /* the confidence interval */
    double row_low, row_high;   /* the prediction interval */
} LinePoint;

LinePoint sketch_line_at(const taut_model *model, double feature);
