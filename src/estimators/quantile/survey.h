/* The pass of a quantile fit. It measures every row against a plane, sums their pulls, and draws a
 * sample in which a row's chance falls with its distance from the plane:
 *
 *     priority = (leverage * reach / residual)^2 + leverage * floor
 *     chance = min(1, priority * thinning)
 *
 * So the nearest rows are all kept, as a band, and rare levels and high-leverage rows with them. A
 * row on the plane goes by its offset (see estimators/quantile/solver.h) and a reach of its own. */
#pragma once

#include "estimators/quantile/frame.h"
#include "estimators/quantile/solver.h"
#include "scan/pass.h"

typedef struct {
    bool everything;
    double reach, tie_reach;
    double floor_above, floor_below;
    size_t size; /* as planned; a sample that turns out much larger is thinned */
    uint64_t seed;
} Sampling;

enum { RESAMPLING_FACTORS = 1024 };

/* The bootstrap multiplies each row's weight by one of the factors, chosen at random. */
typedef struct {
    double *factors; /* NULL to leave the weights alone */
    uint64_t seed;
} Resampling;

typedef struct {
    Frame frame;
    double quantile;
    TiltedPlane plane;
    Sampling sampling;
    Resampling resampling;
} SurveyRequest;

typedef struct {
    int64_t rows, above, on;
    Dd loss;
    Dd *gradient; /* the sum of pull * x */
    Points sample;
    double thinning; /* points whose lot is above this are out of the sample */
    /* No row outside the sample, and off the plane, has a lesser residual^2 / spread. */
    double clearance;
    struct SurveyStage *stage;
} Survey;

/* Needs a numbered scan. */
extern const PassKind quantile_survey_pass;

/* Removes the points that are out of the sample, which merging leaves for later. */
taut_status survey_thin(Survey *survey, Arena *arena, taut_error *error);
