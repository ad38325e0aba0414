/* taut_score and taut_predict: the jobs of a model that is already fitted. */
#include "evaluate/metrics.h"
#include "model/explain.h"
#include "model/predict.h"

/* A weighted model is scored as it was fitted, if the rows have its weights. */
static const char *weights_for_scoring(const Job *job, const taut_model *model) {
    const char *fitted = model->design->spec.weights;
    size_t column = 0;
    taut_error absent;
    if (job->options.weights || !fitted)
        return job->options.weights;
    return schema_find(&job->executor.source->schema, fitted, &column, &absent) ? NULL : fitted;
}

static taut_status run_score(Job *job, const taut_model *model, taut_result *result) {
    const Fit *fit = &model->fit;
    TRY(model_apply(job, model, (DesignSpec){.weights = weights_for_scoring(job, model)}));
    Trial trial = {fit->plane, fit->baseline, {NO_ROWS, EVERY_ROW}};
    Errors errors[ROLE_COUNT];
    Tally tally;
    TRY(errors_measure(&job->executor, job->design, &trial, errors, &tally));
    result_describe(result, job, fit);
    result_count_rows(result, job, &tally);
    if (result->rows.used == 0)
        return explain_no_rows(job, &tally);
    result->scores = scores_of(job->design, fit, errors);
    return metrics_check_unscored(job, &errors[ROLE_TEST]);
}

taut_status taut_score(const taut_model *model, taut_source *source, const taut_options *options,
                       taut_result **result, taut_error *error) {
    TRY(result_new(RESULT_SCORE, result, error));
    Job job;
    taut_status status = job_init(&job, source, options, &(*result)->notes, error);
    if (status == TAUT_OK)
        status = run_score(&job, model, *result);
    return result_deliver(status, result, error);
}

static taut_status run_predict(Job *job, const taut_model *model, taut_destination destination,
                               taut_result *result) {
    Predicted predicted;
    TRY(predict_rows(job, model, destination, &predicted));
    result_describe(result, job, &model->fit);
    result_count_rows(result, job, &predicted.tally);
    result->rows.used -= predicted.unscored;
    if (predicted.unscored)
        notes_add(
            job->notes, NOTE_UNSEEN_LEVEL,
            "%s of %s rows got no prediction, for a level that the fit never saw, such as %s.",
            grouped(predicted.unscored).text, grouped(predicted.tally.read).text,
            explain_unseen(job, predicted.unseen));
    return TAUT_OK;
}

taut_status taut_predict(const taut_model *model, taut_source *source, const taut_options *options,
                         taut_destination destination, taut_result **result, taut_error *error) {
    TRY(result_new(RESULT_PREDICTION, result, error));
    Job job;
    taut_status status = job_init(&job, source, options, &(*result)->notes, error);
    if (status == TAUT_OK)
        status = run_predict(&job, model, destination, *result);
    return result_deliver(status, result, error);
}
