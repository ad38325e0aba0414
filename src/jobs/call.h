/* What every public job does before and after its own work. */
#pragma once

#include "evaluate/result.h"

typedef struct {
    taut_job job;
    ResultKind kind;
    taut_source *source;
    const taut_options *options; /* may be NULL */
    taut_status (*run)(Job *job, const void *arguments, taut_result *result);
    const void *arguments;
} Call;

/* Checks the options, runs the job, and frees its scratch memory, and the result too on failure. */
taut_status call_job(Call call, taut_result **result, taut_error *error);
