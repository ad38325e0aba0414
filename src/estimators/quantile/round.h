/* What a search can do with one survey: prove its plane optimal, or find a better one. */
#pragma once

#include "estimators/quantile/proof.h"
#include "estimators/quantile/survey.h"

typedef struct {
    const SurveyRequest *request;
    Survey *survey;
    Arena *arena;
    taut_error *error;

    Points *sample;
    QuantileProblem whole; /* the sample as it was drawn */
    double *multiples;     /* for each point, the rows that it stands for: 1 / its chance */
    double *weights;       /* its weight times that */

    /* The sample against the plane that it was last measured from */
    double *residuals;
    Placing placing;
    double *scratch;

    size_t pivots;
    bool damped; /* round_solve had to shorten its step */
} Round;

/* Whether the sample holds every row. */
static inline bool round_is_complete(const Round *round) {
    return (int64_t)round->sample->count == round->survey->rows;
}

/* Set the fields down to `error` first. */
taut_status round_begin(Round *round, Team *team);

/* Judges `plane`, from which the survey was made or to which it has been moved. */
taut_status round_prove(Round *round, TiltedPlane *plane, Proof *proof);

/* Sets `next` to the optimum of the survey's model of the loss, if the outcome says that there is
 * one. */
taut_status round_solve(Round *round, TiltedPlane *next, QuantileSolution *solution);

/* The variance of the error in the model's slope at the plane last measured from, in rows. */
double round_variance(const Round *round);

/* Measures the sample from `next`. If it is certain that no other row changes sides, it also turns
 * the survey into one made from `next`, which spares a scan, and sets `moved`. */
taut_status round_move(Round *round, const TiltedPlane *next, bool *moved);
