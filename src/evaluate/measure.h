/* The measures of error that are in the target's units. There is one for each kind of loss. */
#pragma once

#include "model/job.h"

typedef struct {
    LossKind loss;       /* that minimises it */
    const char *option;  /* "rmse" */
    const char *heading; /* "RMSE" */
    const char *meaning; /* "typical error (RMSE)" */
    size_t offset;       /* in taut_metrics */
} Measure;

const Measure *measure_of_loss(Loss loss);

/* By its `option`, or NULL. */
const Measure *measure_named(const char *option);

double measure_in(const Measure *measure, const taut_metrics *metrics);
