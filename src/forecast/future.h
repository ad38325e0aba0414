/* The rows that a forecast predicts, and the history that leads up to them. */
#pragma once

#include "forecast/lags.h"

/* It must not be moved. The lags' `ends` are the rows after each series' last target. */
typedef struct {
    Lags lags;
    Executor executor; /* of --future, or of the times made for --horizon */
    bool made_up;      /* the latter */
    double *targets;   /* for each position: the target's column, or else the left side */
    float *offsets;    /* as history_read_offsets gives them */
    bool *wanted;      /* among the ends: the others only lead up to these */
    size_t wanted_count;
    size_t horizon; /* in steps */
} Future;

/* Has the job's columns stored, and supplies any lags. */
taut_status future_load(Future *future, Job *job, const Design *design);

/* Of a series' first step after its last target, which it must have. */
static inline double future_origin(const Future *future, size_t series) {
    return future->lags.history.ticks[future->lags.ends.first[series] - 1] + 1;
}

/* Fails if a wanted row has no prediction because the future lacks something that its lags need. */
taut_status future_check_lags(const Future *future, const double *predictions);

/* In new_times.c: extends the history by each series' times for one horizon after its last row. */
taut_status future_add_new_times(Future *future);
