/* Applying a model to rows. */
#pragma once

#include "model/row_measures.h"

typedef struct {
    const Design *design;
    RowQuantity quantity;
    Tally tally;
    int64_t unscored; /* usable rows with a level that the fit never saw */
    Obstacle unseen;
} Predicted;

typedef struct {
    taut_destination stream;
    double *array; /* if set, doubles go here and the stream's writer is not used */
} Destination;

/* Writes a prediction for each row of the job's source. Set its design and quantity first. */
taut_status predict_rows(Job *job, const taut_model *model, Destination destination,
                         Predicted *predicted);
