/* How many rows each survey of a search draws, and which. */
#pragma once

#include "model/quantile_round.h"

/* Sizes of a sample, in points: to begin with, and the most that a fit's memory allows. */
double sampling_usual_size(PointShape shape, int64_t rows);
double sampling_largest_size(PointShape shape);

/* How many samples of the usual size may be held at once. */
size_t sampling_at_once(PointShape shape, int64_t rows);

/* What a survey is planned from. */
typedef struct {
    int64_t rows;
    double budget;   /* of points */
    bool economical; /* take fewer if the plane seems nearly right */
} SamplingAim;

/* For a plane whose residuals nothing is known about. */
void sampling_plan_blindly(SurveyRequest *request, SamplingAim aim);

/* For the request's plane, from which the round's sample has been measured. It spoils the round. */
void sampling_plan_from_round(SurveyRequest *request, SamplingAim aim, Round *round);
