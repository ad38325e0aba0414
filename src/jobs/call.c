#include "jobs/call.h"

#include "jobs/options.h"

static taut_status run(Call call, Job *job, taut_result *result) {
    TRY(options_check(call.job, call.options, job->error));
    TRY(job_init(job, call.source, call.options));
    result->all_levels = job->options.all_levels;
    result->file = arena_string(job->arena, call.source->name);
    TRY(call.run(job, call.arguments, result));
    return arena_check(job->scratch, job->error);
}

taut_status call_job(Call call, taut_result **result, taut_error *error) {
    TRY(result_new(call.kind, result, error));
    Arena scratch = {0};
    Job job = {&(*result)->arena, &scratch, .notes = &(*result)->notes, .error = error};
    taut_status status = run(call, &job, *result);
    arena_free(&scratch);
    return result_deliver(status, result, error);
}
