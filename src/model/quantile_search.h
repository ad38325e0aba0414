/* The search for a certified quantile plane, in passes over rows that need not fit in memory. */
#pragma once

#include "model/job.h"
#include "pass/quantile_bracket.h"
#include "pass/quantile_survey.h"

typedef enum {
    SEARCH_RUNNING,
    SEARCH_PROVED,
    SEARCH_OUTGROWN, /* its sample would need more than its share of memory */
    SEARCH_FAILED,   /* with every row in memory, rounding error still stood in the way */
} SearchState;

typedef struct {
    /* Set these, and leave the rest zeroed. */
    SurveyRequest request; /* all but `sampling`; its plane is the start, and moves to the answer */
    int64_t rows;
    bool frugal;          /* stop rather than outgrow the memory */
    bool asks_uniqueness; /* if not, the certificate may understate it */

    SearchState state;
    taut_certificate certificate; /* in the frame's units */
    size_t rounds, complete_rounds;
    double budget; /* of points in a sample */
    bool doubted;  /* its uniqueness, once already */
} Search;

/* Runs searches in one frame until none is running. They share their scans, with `rider` too unless
 * that is NULL. */
taut_status searches_run(Job *job, Search *searches, size_t count, Bracket *rider);

/* Where a fit's search ended. */
typedef struct QuantileOptimum {
    Frame frame;
    TiltedPlane plane;
} QuantileOptimum;
