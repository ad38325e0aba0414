/* taut_evaluate: one model, judged in full. */
#include "jobs/assess.h"

static taut_status run_evaluation(Job *job, const char *formula, taut_result *result) {
    Loss loss;
    TRY(job_single_loss(job, &loss));
    if (job->options.metric)
        return FAIL(job->error, TAUT_BAD_USAGE,
                    "--metric ranks the models of compare\nevaluate shows every metric");
    Assessment assessment = {0};
    Study *study = &assessment.study;
    TRY(study_plan(study, job, (DesignSpec){.formulas = {&formula, 1}, .by = job->options.by}));
    TRY(assess(&assessment, result, result));
    return assess_draw(&assessment, 0, result);
}

taut_status taut_evaluate(taut_source *source, const char *formula, const taut_options *options,
                          taut_result **result, taut_error *error) {
    TRY(result_new(RESULT_EVALUATION, result, error));
    Job job;
    taut_status status = job_init(&job, source, options, &(*result)->notes, error);
    if (status == TAUT_OK)
        status = run_evaluation(&job, formula, *result);
    return result_deliver(status, result, error);
}
