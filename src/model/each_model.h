/* What is reported of a model with a fit for each level. A million levels' tables of coefficients
 * would be far larger than their fits, so each is made when it is asked for. */
#pragma once

#include "design/each.h"
#include "model/model.h"
#include "numeric/moments.h"

/* NULL without --each. */
static inline const EachFits *model_each(const taut_model *model) {
    return model->predictor.linear.each;
}

/* Of the levels that were fitted. */
typedef struct {
    int64_t levels, rows, rank;
    Moments target;
    ErrorSums errors;
    bool precise;
} EachTotals;

EachTotals each_totals(const EachFits *fits);

/* Each fills an entry for each column of the layout, with NaN for what the level lacks. */
void level_estimates(const taut_model *model, int32_t code, double *estimates);
void level_coefficients(const taut_model *model, int32_t code, TQuantiles *quantiles,
                        taut_coefficient *coefficients);

/* `scale` is the target's. Least squares has no MAE. */
taut_metrics each_training_errors(EachTotals totals, Loss loss, double scale);

/* Of a level without a fit, only the count of rows. */
taut_metrics level_training_errors(const taut_model *model, int32_t code);

/* Adds the notes on levels that were not fitted, or not in full. */
void each_explain(const Job *job, const taut_model *model);

/* Fails, saying why no level could be fitted. */
taut_status each_explain_none(const Job *job, Loss loss, const Design *design, const Layout *layout,
                              const EachFits *fits);
