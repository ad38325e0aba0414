/* What the steps of one call to the library share. */
#pragma once

#include "formula/span.h"
#include "model/settings.h"
#include "scan/executor.h"

struct Job {
    Arena *arena;   /* of the result */
    Arena *scratch; /* ends with the call */
    taut_options options;
    Settings settings;
    Executor executor;
    ColumnRequests also_stored; /* by job_store_columns */
    TimeSpan step; /* of the series' times; zeroed until a history or a model has shown it */
    Notes *notes;
    taut_error *error;
};

/* Set `arena`, `scratch`, `notes` and `error` first. `options` may be NULL. The job must not be
 * moved afterwards. */
taut_status job_init(Job *job, taut_source *source, const taut_options *options);

static inline Team job_team(const Job *job) {
    return executor_team(&job->executor);
}

/* In the result's arena. `spec` gains the source's schema and the columns that options name.
 * `sibling` is as in DesignSite. */
taut_status job_build_design(Job *job, DesignSpec spec, const Design *sibling,
                             const Design **design);

/* For a job of several scans: has the columns of `design` and its siblings, and the dates in
 * column `dates` unless that is NULL, converted only once. */
taut_status job_store_columns(Job *job, const Design *design, const char *dates);

/* Replaces a cluster's source with one whose rows are read here, or else refuses `what` needs them.
 * Leaves any other source as it is. */
taut_status job_fetch_rows(const Job *job, taut_source **source, const char *what);

/* Has a source freed with the job's scratch memory. */
taut_status job_adopt_source(const Job *job, taut_source *source);
