/* What `predict` gives beside a prediction, or in its place. */
#pragma once

#include "model/model.h"

typedef enum { GIVE_PREDICTION, GIVE_RESIDUAL, GIVE_LEVERAGE, QUANTITY_COUNT } RowQuantity;

extern const char *const ROW_QUANTITY_NAMES[QUANTITY_COUNT];

taut_status row_quantity_parse(const taut_options *options, RowQuantity *quantity,
                               taut_error *error);

/* Whether the model's weights are needed. */
static inline bool row_measures_are_weighted(const taut_options *options, RowQuantity quantity) {
    return options->interval == TAUT_PREDICTION_INTERVAL || quantity == GIVE_LEVERAGE;
}

/* The model's predictor, made ready for the job's intervals, or else for leverages. */
taut_status row_measures_plan(const Job *job, const taut_model *model, Predictor *predictor);

/* Fills `out` for every row of the batch, in the user's units. */
void row_quantity_find(RowQuantity quantity, const Predictor *predictor, const Rows *rows,
                       double *out);
