/* Predicting the future's rows, and setting them out for the user. */
#pragma once

#include "forecast/bands.h"
#include "forecast/future.h"

typedef struct {
    double *left_sides, *predictions; /* among the future's ends */
    const char *causes;               /* of those that are missing */
} Outlook;

taut_status outlook_predict(Future *future, const FitGroup *group, Outlook *outlook);

/* `bands` is NULL if there was no backtest. */
taut_status outlook_report(const Future *future, const Outlook *outlook, const Bands *bands,
                           Forecast *forecast);

/* In write.c: as CSV, to the job's `held_out`. */
taut_status forecast_write(const Job *job, const Forecast *forecast);
