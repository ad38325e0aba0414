/* What the steps of one call to the library share. */
#pragma once

#include "base/team.h"
#include "scan/executor.h"

typedef enum { LOSS_SQUARED, LOSS_ABSOLUTE, LOSS_QUANTILE } LossKind;

typedef struct {
    LossKind kind;
    double quantile; /* 0.5 for the absolute loss */
} Loss;

typedef enum {
    SE_NONE,
    SE_CLASSICAL,
    SE_HC1,
    SE_HC3,
    SE_CLUSTER,
    SE_NID,
    SE_BOOTSTRAP,
} StdErrorKind;

/* As the options and the JSON spell them. */
const char *loss_name(Loss loss);
const char *std_error_name(StdErrorKind kind);

bool loss_from_name(Text name, LossKind *kind);
bool std_error_from_name(Text name, StdErrorKind *kind);

/* The options that concern a fit, checked and parsed. */
typedef struct {
    Loss losses[2];
    size_t loss_count;
    const char *cluster;
    double level;
    bool gradient_descent;
    Dd *given; /* coefficients to judge, or NULL */
    size_t given_count;
    bool std_errors_chosen;
    StdErrorKind std_errors;
} Settings;

/* The kind that was asked for, or else the loss's default. */
StdErrorKind settings_std_errors(const Settings *settings, Loss loss);

typedef struct {
    Arena *arena; /* of the result */
    taut_options options;
    Settings settings;
    Executor executor;
    Design *design;
    Notes *notes;
    taut_error *error;
} Job;

/* `options` may be NULL. The job must not be moved afterwards. */
taut_status job_init(Job *job, taut_source *source, const taut_options *options, Notes *notes,
                     taut_error *error);

/* For long arithmetic between the job's scans. */
static inline Team job_team(const Job *job) {
    return (Team){.options = &job->options, .pass = job->executor.scans_run};
}

/* The job's loss. Only a comparison may have two. */
taut_status job_single_loss(const Job *job, Loss *loss);

/* Builds the job's design. `spec` gains the source's schema and the columns that options name. */
taut_status job_build_design(Job *job, DesignSpec spec);
