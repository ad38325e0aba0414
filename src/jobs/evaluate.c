/* taut_evaluate: one model, judged in full. */
#include "jobs/assess.h"
#include "jobs/call.h"

static taut_status run_evaluation(Job *job, const void *formula, taut_result *result) {
    Loss loss;
    TRY(settings_single_loss(&job->settings, &loss, job->error));
    Assessment assessment = {0};
    DesignSpec spec = {.formula = formula, .by = job->options.by};
    TRY(study_plan(&assessment.study, job, &spec, 1));
    TRY(assess(&assessment, result, result));
    return assess_draw(&assessment, 0, result);
}

taut_status taut_evaluate(taut_source *source, const char *formula, const taut_options *options,
                          taut_result **result, taut_error *error) {
    Call call = {TAUT_JOB_EVALUATE, RESULT_EVALUATION, source, options, run_evaluation, formula};
    return call_job(call, result, error);
}
