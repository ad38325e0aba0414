/* taut_score and taut_predict: the jobs of a model that is already fitted. */
#include "checks/checks.h"
#include "jobs/assess.h"
#include "jobs/call.h"
#include "model/explain.h"
#include "model/extrapolation.h"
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

static bool is_ignored(const taut_model *model, size_t column) {
    const Layout *layout = model_layout(model);
    return !model->predictor.linear.each && isnan(model->coefficients[column].estimate) &&
           layout->origins[column].index != NO_CELL &&
           !(layout->dependency && layout->dependency[column].high != 0);
}

/* A column that was constant in the fitted rows need not be so in these. */
static void note_aliased(const Job *job, const taut_model *model) {
    const char *example = NULL;
    size_t count = 0;
    for (size_t j = 0; j < model_layout(model)->count; j++)
        if (is_ignored(model, j) && count++ == 0)
            example = model->coefficients[j].name;
    if (count == 1)
        notes_add(job->notes, NOTE_ALIASED, "%s had no estimate, so predictions ignore it.",
                  example);
    else if (count > 1)
        notes_add(job->notes, NOTE_ALIASED,
                  "%s and %zu more had no estimate, so predictions ignore them.", example,
                  count - 1);
}

static taut_status apply_with_lags(Job *job, const taut_model *model, DesignSpec spec,
                                   const Design **design) {
    TRY(model_apply(job, model, spec, design));
    return design_looks_back(*design) ? lags_supply(job, *design) : TAUT_OK;
}

static taut_status run_score(Job *job, const void *arguments, taut_result *result) {
    const taut_model *model = arguments;
    const Design *design = NULL;
    const char *weights = weights_for_scoring(job, model);
    TRY(apply_with_lags(job, model, (DesignSpec){.weights = weights, .by = job->options.by},
                        &design));
    if (job->options.level == 0)
        job->settings.level = model->level;
    /* An interval's width depends on a weight of the kind that the fit had. Without
     * that, the model is scored as one with no spare rows, which has no intervals. */
    Predictor predictor = model->predictor;
    const char *fitted_weights = model->design->spec.weights;
    if (strcmp(weights ? weights : "", fitted_weights ? fitted_weights : "") != 0)
        predictor.df_residual = 0;

    Assessment assessment = {0};
    Study *study = &assessment.study;
    TRY(study_adopt(study, job, design, model->loss, predictor));
    TRY(assess_plan_charts(&assessment));
    RangeCheck ranges;
    TRY(range_check_plan(&ranges, model_layout(model),
                         study_view(study, 0, study->groups->fits, ROLE_TEST),
                         study_scan(study, ROLE_TEST), job->scratch, job->error));
    TRY(study_score(study));
    range_check_report(&ranges, job->scratch, job->notes);
    result_describe(result, job, design, model->loss);
    result_note_reading(result, job->executor.source);
    result_count_rows(result, job->executor.source, design, &study->models->tallies[ROLE_TEST],
                      false);
    note_aliased(job, model);
    TRY(study_report(study, 0, result));
    checks_run_on_scores(study, result);
    return assess_draw(&assessment, 0, result);
}

taut_status taut_score(const taut_model *model, taut_source *source, const taut_options *options,
                       taut_result **result, taut_error *error) {
    return call_job((Call){TAUT_JOB_SCORE, RESULT_SCORE, source, options, run_score, model}, result,
                    error);
}

typedef struct {
    const taut_model *model;
    Destination destination;
} Prediction;

static taut_status run_predict(Job *job, const void *arguments, taut_result *result) {
    const Prediction *prediction = arguments;
    const taut_model *model = prediction->model;
    Predicted predicted = {0};
    TRY(row_quantity_parse(&job->options, &predicted.quantity, job->error));
    DesignSpec spec = {.predicting = predicted.quantity != GIVE_RESIDUAL};
    if (row_measures_are_weighted(&job->options, predicted.quantity))
        spec.weights = model->design->spec.weights;
    TRY(apply_with_lags(job, model, spec, &predicted.design));
    TRY(predict_rows(job, model, prediction->destination, &predicted));
    result_describe(result, job, predicted.design, model->loss);
    result_note_reading(result, job->executor.source);
    result_count_rows(result, job->executor.source, predicted.design, &predicted.tally, false);
    note_aliased(job, model);
    result->rows.used -= predicted.unscored;
    if (predicted.unscored)
        notes_add(job->notes, NOTE_UNSEEN_LEVEL, "%s of %s rows got no prediction, for %s.%s",
                  grouped(predicted.unscored).text, grouped(predicted.tally.read).text,
                  explain_unseen(job->scratch, predicted.design, predicted.unseen),
                  explain_cure(predicted.design, predicted.unseen));
    return TAUT_OK;
}

static taut_status predict(const taut_model *model, taut_source *source,
                           const taut_options *options, Destination destination,
                           taut_result **result, taut_error *error) {
    Prediction prediction = {model, destination};
    Call call = {TAUT_JOB_PREDICT, RESULT_PREDICTION, source, options, run_predict, &prediction};
    return call_job(call, result, error);
}

taut_status taut_predict(const taut_model *model, taut_source *source, const taut_options *options,
                         taut_destination destination, taut_result **result, taut_error *error) {
    return predict(model, source, options, (Destination){.stream = destination}, result, error);
}

taut_status taut_predict_into(const taut_model *model, taut_source *source,
                              const taut_options *options, double *out, taut_result **result,
                              taut_error *error) {
    *result = NULL;
    if (!out || taut_source_rows(source) < 0)
        return FAIL(error, TAUT_BAD_USAGE,
                    "taut_predict_into needs an array, and a table in memory\n"
                    "taut_predict writes any number of rows");
    return predict(model, source, options, (Destination){{.encoding = TAUT_AS_DOUBLES}, out},
                   result, error);
}
