#include "evaluate/result.h"

#include "model/explain.h"

Scores scores_undefined(void) {
    return (Scores){METRICS_UNDEFINED, METRICS_UNDEFINED, METRICS_UNDEFINED, METRICS_UNDEFINED, NAN,
                    {NAN, NAN},        {NAN, NAN}};
}

static KeyRange keys_of(const Errors *errors) {
    return errors_are_empty(errors) ? (KeyRange){NAN, NAN}
                                    : (KeyRange){errors->first_key, errors->last_key};
}

Scores scores_of(Loss loss, const Predictor *predictor, const Errors *errors) {
    double scale = predictor_scale(predictor);
    const Errors *train = &errors[ROLE_TRAIN];
    const Errors *test = &errors[ROLE_TEST];
    Scores scores = {
        .train = metrics_of(train, train->model, loss.quantile, scale),
        .test = metrics_of_held_out(test, loss.quantile, scale),
        .with_unscored = metrics_with_unscored(test, loss.quantile, scale),
        .baseline = metrics_of(test, test->baseline, loss.quantile, scale),
        .baseline_prediction = predictor->baseline.high / scale,
        .train_keys = keys_of(train),
        .test_keys = keys_of(test),
    };
    double baseline_loss = total_loss(loss_of_rows(loss), test->baseline);
    if (baseline_loss > 0)
        scores.test.skill = 1 - total_loss(loss_of_rows(loss), test->model) / baseline_loss;
    return scores;
}

void result_init(taut_result *result, ResultKind kind, Arena *arena) {
    *result = (taut_result){
        .kind = kind, .notes.arena = arena, .scores = scores_undefined(), .split.test_from = NAN};
}

taut_status result_new(ResultKind kind, taut_result **result, taut_error *error) {
    Arena arena = {0};
    *result = NEW(&arena, taut_result, 1);
    if (!*result)
        return FAIL_MEMORY(error);
    result_init(*result, kind, &(*result)->arena);
    (*result)->arena = arena;
    return TAUT_OK;
}

taut_status result_deliver(taut_status status, taut_result **result, taut_error *error) {
    if (status == TAUT_OK)
        status = arena_check(&(*result)->arena, error);
    if (status != TAUT_OK) {
        taut_result_free(*result);
        *result = NULL;
    }
    return status;
}

void result_describe(taut_result *result, const Job *job, const Design *design, Loss loss) {
    result->formula = design->spec.formula;
    result->target = design_target(design)->label;
    result->weights = design->spec.weights;
    result->loss = loss;
    result->level = job->settings.level;
}

void result_take_units(taut_result *result, const Design *design, const Predictor *predictor) {
    result->original = predictor->linear.units.undone != TRANSFORM_NONE;
    if (result->original)
        result->target = design_left_side(design).column;
}

/* A row may lack several cells, so this can be too many. */
static int64_t count_missing_cells(const Design *design, const Tally *tally) {
    int64_t count = 0;
    for (size_t r = 0; r < design->program.request_count; r++)
        count += tally->missing[r];
    return count;
}

static bool lacks_only_lags(const Design *design, const Tally *tally) {
    for (size_t r = 0; r < design->program.request_count; r++)
        if (tally->missing[r] > 0 && !design->program.requests[r].looks_back)
            return false;
    return true;
}

static void note_dropped(taut_result *result, const char *file, const Design *design,
                         const Tally *tally) {
    Arena *arena = result->notes.arena;
    bool predicting = result->kind == RESULT_PREDICTION;
    Buffer text = {.arena = arena};
    buffer_print(&text, "%s of %s rows", grouped(tally->dropped).text, grouped(tally->read).text);
    if (file)
        buffer_print(&text, " in %s", file);
    if (predicting)
        buffer_add(&text, " got no prediction: ");
    else
        buffer_print(&text, " %s left out: ", plural(tally->dropped, "was", "were"));

    const char *undefined =
        predicting ? "a term is infinite or undefined" : "the condition is undefined";
    int64_t missing = count_missing_cells(design, tally);
    if (missing > 0)
        buffer_print(&text, "%s %s",
                     lacks_only_lags(design, tally) ? "there is no earlier value for"
                                                    : "cells are missing in",
                     explain_missing(arena, design, tally));
    else
        buffer_print(&text, "%s there", undefined);
    if (missing > 0 && missing < tally->dropped)
        buffer_print(&text, ", and elsewhere %s", undefined);
    if (!lacks_only_lags(design, tally) && impute_would_help(design, tally))
        buffer_add(&text, design->spec.applied ? ". A model fitted with --impute fills them in"
                                               : ". --impute fills them in");
    notes_add(&result->notes, NOTE_DROPPED_ROWS, "%s.", buffer_string(&text));
}

static void note_imputed(taut_result *result, const char *file, const Design *design,
                         const Tally *tally) {
    const char *columns = explain_imputed(result->notes.arena, design, tally);
    if (*columns)
        notes_add(&result->notes, NOTE_IMPUTED, "Missing cells%s%s were filled in: %s.",
                  file ? " in " : "", file ? file : "", columns);
}

void result_count_rows(taut_result *result, const taut_source *source, const Design *design,
                       const Tally *tally, bool one_of_two) {
    RowCounts *rows = &result->rows;
    rows->read += tally->read;
    rows->dropped += tally->dropped;
    rows->excluded += tally->excluded + tally->zero_weight;
    rows->used = rows->read - rows->dropped - rows->excluded;
    if (tally->dropped)
        note_dropped(result, one_of_two ? source->name : NULL, design, tally);
    note_imputed(result, one_of_two ? source->name : NULL, design, tally);
}

void result_note_reading(taut_result *result, const taut_source *source) {
    if (source->kind->add_notes)
        source->kind->add_notes(source, &result->notes);
}

taut_rows taut_result_rows(const taut_result *result) {
    return (taut_rows){result->rows.read, result->rows.used, result->rows.excluded};
}

const taut_coefficient *taut_result_coefficients(const taut_result *result, size_t *count) {
    *count = 0;
    return result->model ? taut_model_coefficients(result->model, count) : NULL;
}

static const taut_metrics *metrics_of_part(const Scores *scores, taut_part part) {
    const taut_metrics *metrics = part == TAUT_TRAIN  ? &scores->train
                                  : part == TAUT_TEST ? &scores->test
                                                      : &scores->baseline;
    return metrics->rows > 0 ? metrics : NULL;
}

const taut_metrics *taut_result_metrics(const taut_result *result, taut_part part) {
    return metrics_of_part(&result->scores, part);
}

const taut_metrics *taut_result_fold(const taut_result *result, size_t fold, taut_part part) {
    return fold < result->fold_count ? metrics_of_part(&result->folds[fold], part) : NULL;
}

size_t taut_result_fold_count(const taut_result *result) {
    return result->fold_count;
}

const taut_certificate *taut_result_certificate(const taut_result *result) {
    const taut_model *model = result->model;
    return model && model->certificate.optimal ? &model->certificate : NULL;
}

const taut_note *taut_result_notes(const taut_result *result, size_t *count) {
    *count = result->notes.count;
    return result->notes.items;
}

const taut_model *taut_result_model(const taut_result *result) {
    return result->model;
}

const taut_forecast_row *taut_result_forecasts(const taut_result *result, size_t *count) {
    *count = result->forecast ? result->forecast->row_count : 0;
    return result->forecast ? result->forecast->rows : NULL;
}

const char *taut_result_forecast_column(const taut_result *result, size_t index) {
    const Forecast *forecast = result->forecast;
    if (!forecast || index > forecast->series_column_count)
        return NULL;
    return index < forecast->series_column_count ? forecast->series_columns[index]
                                                 : forecast->time_column;
}

const taut_result *taut_result_evaluation(const taut_result *result) {
    return result->forecast ? result->forecast->evaluation : NULL;
}

const taut_result *taut_result_ranked(const taut_result *result, size_t rank) {
    return rank < result->ranked_count ? &result->ranked[rank] : NULL;
}

void taut_result_free(taut_result *result) {
    if (result)
        arena_free(&result->arena);
}
