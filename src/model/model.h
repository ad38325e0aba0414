/* A fit with all that is needed to report it, save it and predict from it. */
#pragma once

#include "model/fit.h"

struct taut_model {
    Arena *arena; /* its own if it was loaded, otherwise its result's */
    const Design *design;
    Fit fit;
    double level;
    taut_coefficient *coefficients; /* one for each column of the layout */

    /* Least squares only, otherwise NaN */
    double residual_sd;
    double adjusted_r2;
    double f_statistic, f_p_value;
    int64_t f_degrees;
};

/* Works out the coefficient table and the summary figures, in the job's arena. */
taut_status model_new(Job *job, const Fit *fit, taut_model **model);

/* For each column of the design's schema, whether the model is defined by it; or NULL. */
const bool *model_needed_columns(Arena *arena, const taut_model *model);

/* Gives the job a design that suits the model's plane, for applying it to the job's source. `spec`
 * says what else to read: its formulas, schema and condition are filled in. */
taut_status model_apply(Job *job, const taut_model *model, DesignSpec spec);
