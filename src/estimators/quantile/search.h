/* The search for a certified quantile plane, in passes over rows that need not fit in memory. */
#pragma once

#include "estimators/quantile/bracket.h"
#include "estimators/quantile/pilot.h"
#include "estimators/quantile/survey.h"
#include "model/job.h"

typedef enum {
    SEARCH_RUNNING,
    SEARCH_PROVED,
    SEARCH_FAILED, /* even with the largest sample that it may take */
} SearchState;

typedef struct {
    /* Set these, leave the rest zeroed, and call search_begin. */
    SurveyRequest request; /* all but `sampling`; its plane is the start, and moves to the answer */
    View view;
    int64_t rows;
    bool asks_uniqueness; /* if not, the certificate may understate it */
    Bracket *baseline;    /* to share its first scan; may be NULL */

    SearchState state;
    taut_certificate certificate; /* in the frame's units */
    size_t rounds, pivots;
    double first_variance; /* as given to search_begin */
    double least_loss;     /* of the planes surveyed */
    double budget;         /* of points in a sample */
    bool struggling;       /* a round has gone badly, so each sample takes the whole budget */
    size_t last_resorts;   /* bad rounds whose sample could grow no more */
    bool rechecked; /* a second sample has been drawn, to see whether the optimum is unique */
} Search;

/* Plans the first survey, from a preview of the starting plane. For `variance`, see SamplingAim. */
void search_begin(Search *search, const Preview *preview, double variance);

/* The same for a search that starts where `other`, which has begun, does. */
void search_begin_like(Search *search, const Search *other);

/* Runs searches until none is running. They share their scans, and are solved side by side. */
taut_status searches_run(Job *job, Search *searches, size_t count);

/* Where a fit's search ended: its `work`. */
typedef struct {
    const Search *search;
    const Search *neighbours; /* see std_errors.h; NULL unless it is to have nid errors */
    taut_certificate certificate;
    Pilot *pilot;
    size_t tied_folds; /* how many of the other fits of its group have no unique optimum */
} QuantileOptimum;
