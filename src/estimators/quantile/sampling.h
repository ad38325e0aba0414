/* How many rows each survey of a search draws, and which. */
#pragma once

#include "estimators/quantile/survey.h"

/* Sizes of a sample, in points: to begin with, and the most that a search in trouble may take. */
double sampling_usual_size(PointShape shape, int64_t rows);
double sampling_utmost_size(PointShape shape);

/* Points that stand for all the rows, with their residuals from the plane to be surveyed. */
typedef struct {
    const Points *points;
    const double *residuals;
    const double *multiples; /* how many rows each stands for; NULL if all are alike */
} Observed;

typedef struct {
    int64_t rows;
    double budget; /* of points */
    /* Of the error in the slope from which the plane was found, in rows; INFINITY if unknown. */
    double variance;
} SamplingAim;

void sampling_plan(SurveyRequest *request, SamplingAim aim, Observed observed);
