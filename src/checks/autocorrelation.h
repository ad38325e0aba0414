/* Whether the residuals of neighbouring times are alike.
 *
 * A time's residual is the sum of its rows', each times the root of its weight, over the root of
 * their count. Times are neighbours if none lies between them, as they are for --se hac. */
#pragma once

#include "design/linear.h"
#include "model/model.h"

typedef struct {
    LinearPredictor linear;
    double scale; /* what residuals are multiplied by, to keep their squares in range */
    ColumnRequest time;
} TimeResidualsRequest;

/* Its state is a KeyedSums, by time. A row without a time is left out. */
extern const PassKind time_residuals_pass;

/* The column that orders a design's rows. It has no name if there is none. */
ColumnRequest time_request(const Design *design);

void time_request_transfer(Wire *wire, ColumnRequest *request);

/* From the pass's state. NaN if there is only one time. */
taut_status durbin_watson_by_time(Arena *arena, const void *state, double *statistic,
                                  taut_error *error);

/* Points to --se hac if the model's standard errors plainly need it. So that a fit stays one read,
 * it judges by the first rows alone. */
taut_status check_autocorrelation(Job *job, const taut_model *model);
