/* A result as JSON. What is undefined is null, and what does not apply is absent. */
#include "report/json.h"

#include "model/each_model.h"
#include "model/format.h"
#include "model/saved_penalty.h"
#include "report/escape.h"
#include "report/render.h"

void put_text(JsonWriter *json, const char *key, const char *text) {
    if (!text)
        return;
    Buffer valid = {.arena = json->pending.arena};
    add_escaped(&valid, text, FOR_JSON);
    write_text(json, key, text_of(buffer_string(&valid)));
}

static void put_numbers(JsonWriter *json, const char *key, const double *values, size_t count) {
    write_open(json, key, '[', LINE_BY_LINE);
    for (size_t i = 0; i < count; i++)
        write_number(json, NULL, values[i]);
    write_close(json, ']');
}

void put_key(JsonWriter *json, const char *key, double value, bool dated) {
    if (dated && isfinite(value))
        put_text(json, key, figure_key(value, true).text);
    else
        write_number(json, key, value);
}

/* ---- The model ------------------------------------------------------------------------------ */

void put_coefficient(JsonWriter *json, const taut_coefficient *coefficient) {
    put_text(json, "name", coefficient->name);
    for (size_t f = 0; f < COUNT_OF(COEFFICIENT_FIELDS); f++) {
        NumberField field = COEFFICIENT_FIELDS[f];
        write_number(json, field.name, *(const double *)((const char *)coefficient + field.offset));
    }
    if (coefficient->arbitrary)
        write_flag(json, "arbitrary", true);
}

static void put_certificate(JsonWriter *json, const taut_certificate *certificate) {
    write_flag(json, "optimal", certificate->optimal);
    write_flag(json, "unique", certificate->unique);
    write_number(json, "objective", certificate->objective);
    write_count(json, "above", certificate->above);
    write_count(json, "on", certificate->on);
    write_count(json, "below", certificate->below);
}

static void put_model(JsonWriter *json, const taut_model *model) {
    const Estimator *estimator = model->loss.estimator;
    put_text(json, "se", model->inference.kind->name);
    if (model->inference.kind->takes_column)
        put_text(json, "cluster", model->design->spec.cluster);
    if (model->inference.kind->goes_by_time && model->inference.variances)
        write_count(json, "hac_lags", model->inference.lags);
    JSON_OBJECTS (json, "coefficients", i, model_each(model) ? 0 : model_layout(model)->count)
        put_coefficient(json, &model->coefficients[i]);
    const Effects *effects = &model->predictor.linear.effects;
    if (effects->factor_count > 0)
        JSON_OBJECTS (json, "absorbed", f, effects->factor_count) {
            put_text(json, "name", design_absorbed(model->design, f)->label);
            write_count(json, "levels", (int64_t)effects_level_count(effects, f));
        }
    penalty_write(json, model, true);
    if (!estimator->penalty)
        write_count(json, "df_residual", model->predictor.df_residual);
    for (size_t i = 0; i < estimator_statistic_count(estimator); i++)
        write_number(json, estimator->statistics[i], model->statistics[i]);
    if (model->certificate.optimal) {
        JSON_OBJECT (json, "certificate")
            put_certificate(json, &model->certificate);
    }
    if (model->loss_history_count > 0)
        put_numbers(json, "loss_history", model->loss_history, model->loss_history_count);
}

static void put_diagnostics(JsonWriter *json, const Diagnostics *checks, const taut_model *model) {
    put_numbers(json, "vif", checks->inflation, checks->inflation ? model_layout(model)->count : 0);
    write_number(json, "breusch_pagan", checks->breusch_pagan);
    write_number(json, "breusch_pagan_p_value", checks->breusch_pagan_p_value);
    write_number(json, "durbin_watson", checks->durbin_watson);
    put_text(json, "durbin_watson_by", checks->time);
    write_number(json, "skew", checks->skew);
    write_number(json, "excess_kurtosis", checks->excess_kurtosis);
    JSON_OBJECTS (json, "influential", i, checks->influential_count) {
        put_text(json, "file", checks->influential[i].file);
        write_count(json, "line", checks->influential[i].line);
        write_number(json, "cooks_distance", checks->influential[i].cooks_distance);
        write_number(json, "leverage", checks->influential[i].leverage);
        write_number(json, "residual", checks->influential[i].residual);
    }
}

/* ---- Errors --------------------------------------------------------------------------------- */

static void put_errors(JsonWriter *json, const taut_result *result, const taut_metrics *metrics) {
    write_number(json, "mse", metrics->mse);
    write_number(json, "rmse", metrics->rmse);
    if (result->kind != RESULT_FIT || !isnan(metrics->mae))
        write_number(json, "mae", metrics->mae);
    if (!isnan(result->loss.quantile))
        write_number(json, "check", metrics->check);
    write_number(json, "r2", metrics->r2);
}

void put_train(JsonWriter *json, const taut_result *result, const taut_metrics *train) {
    write_count(json, "rows", train->rows);
    put_errors(json, result, train);
}

void put_test(JsonWriter *json, const taut_result *result, const taut_metrics *test) {
    write_count(json, "rows", test->rows);
    write_count(json, "unscored", test->unscored);
    put_errors(json, result, test);
    if (test->unscored > 0)
        write_number(json, "rmse_with_unscored", test->rmse_with_unscored);
    write_number(json, "bias", test->bias);
    write_number(json, "wape", test->wape);
    if (!isnan(result->loss.quantile))
        write_number(json, "below", test->below);
}

void put_coverage(JsonWriter *json, const taut_result *result, const taut_metrics *test) {
    if (result->loss.estimator->has_leverages)
        write_number(json, "coverage", test->coverage);
}

/* An integer keeps the digits that a double would lose. */
static void put_split_key(JsonWriter *json, const char *name, const SplitSummary *split,
                          double key) {
    Dd whole = dd_add(split->origin, dd(key));
    if (split->origin.high != 0 && fabs(whole.high) < 0x1p63)
        write_count(json, name, (int64_t)whole.high + (int64_t)whole.low);
    else
        put_key(json, name, whole.high, split->dated);
}

static void put_key_range(JsonWriter *json, const taut_result *result, KeyRange keys) {
    if (result->kind != RESULT_EVALUATION || result->split.kind != SPLIT_TIME)
        return;
    put_split_key(json, "first", &result->split, keys.first);
    put_split_key(json, "last", &result->split, keys.last);
}

static void put_scores(JsonWriter *json, const taut_result *result, const Scores *scores) {
    if (result->kind != RESULT_SCORE)
        JSON_OBJECT (json, "train") {
            put_train(json, result, &scores->train);
            put_key_range(json, result, scores->train_keys);
        }
    if (result->kind == RESULT_FIT)
        return;
    JSON_OBJECT (json, "test") {
        put_test(json, result, &scores->test);
        write_number(json, "skill", scores->test.skill);
        write_number(json, "rmse_low", scores->test.rmse_low);
        write_number(json, "rmse_high", scores->test.rmse_high);
        put_coverage(json, result, &scores->test);
        put_key_range(json, result, scores->test_keys);
    }
    JSON_OBJECT (json, "baseline") {
        write_number(json, "prediction", scores->baseline_prediction);
        put_errors(json, result, &scores->baseline);
    }
}

static void put_split(JsonWriter *json, const SplitSummary *split) {
    static const char *const kinds[] = {[SPLIT_TIME] = "time",
                                        [SPLIT_RANDOM] = "random",
                                        [SPLIT_GROUP] = "group",
                                        [SPLIT_LAST] = "last",
                                        [SPLIT_FILE] = "file"};
    put_text(json, "kind", kinds[split->kind]);
    put_text(json, "column", split->column);
    put_text(json, "file", split->test_file);
    write_flag(json, "by_default", split->by_default);
    if (split->kind == SPLIT_TIME)
        put_split_key(json, "test_from", split, split->test_from);
    if (split->gap > 0) {
        write_number(json, "gap", split->gap);
        write_count(json, "gap_rows", split->gap_rows);
    }
    if (split->leave_one_out)
        write_flag(json, "leave_one_out", true);
}

static void put_breakdowns(JsonWriter *json, const taut_result *result) {
    if (result->fold_count)
        JSON_OBJECTS (json, "folds", i, result->fold_count)
            put_scores(json, result, &result->folds[i]);
    if (result->curve_count)
        JSON_OBJECTS (json, "curve", i, result->curve_count) {
            JSON_OBJECT (json, "train")
                put_train(json, result, &result->curve[i].train);
            JSON_OBJECT (json, "test")
                put_test(json, result, &result->curve[i].test);
        }
    if (!result->by)
        return;
    JSON_OBJECT (json, "by") {
        put_text(json, "column", result->by);
        JSON_OBJECTS (json, "levels", i, result->by_level_count) {
            put_text(json, "level", result->by_levels[i].level);
            JSON_OBJECT (json, "test") {
                put_test(json, result, &result->by_levels[i].test);
                put_coverage(json, result, &result->by_levels[i].test);
            }
            write_number(json, "bias", result->by_levels[i].test.bias);
        }
    }
}

/* ---- Whole results -------------------------------------------------------------------------- */

static void put_rows(JsonWriter *json, RowCounts rows) {
    JSON_OBJECT (json, "rows") {
        write_count(json, "read", rows.read);
        write_count(json, "used", rows.used);
        write_count(json, "dropped", rows.dropped);
        if (rows.excluded > 0)
            write_count(json, "excluded", rows.excluded);
    }
}

static void put_notes(JsonWriter *json, const Notes *notes) {
    JSON_OBJECTS (json, "notes", i, notes->count) {
        put_text(json, "code", notes->items[i].code);
        put_text(json, "message", notes->items[i].message);
    }
}

/* A fit, an evaluation, a score, or a forecast's model. */
static void put_assessment(JsonWriter *json, const taut_result *result) {
    put_text(json, "formula", result->formula);
    put_text(json, "loss", result->loss.estimator->name);
    if (loss_has_chosen_quantile(result->loss))
        write_number(json, "quantile", result->loss.quantile);
    put_text(json, "weights", result->weights);
    if (result->original)
        write_flag(json, "original", true);
    write_number(json, "level", result->level);
    put_rows(json, result->rows);
    if (result->model)
        put_model(json, result->model);
    put_tests(json, result);
    if (result->kind == RESULT_EVALUATION) {
        write_flag(json, "refitted", result->refitted);
        JSON_OBJECT (json, "split")
            put_split(json, &result->split);
    }
    if (result->kind != RESULT_FORECAST)
        put_scores(json, result, &result->scores);
    if (result->backtest)
        put_backtest(json, result, result->backtest);
    put_text(json, "likely_series", result->likely_series);
    put_breakdowns(json, result);
    put_each(json, result);
    if (result->diagnostics && result->model)
        JSON_OBJECT (json, "diagnostics")
            put_diagnostics(json, result->diagnostics, result->model);
}

static void put_ranked(JsonWriter *json, const taut_result *result) {
    JSON_OBJECT (json, "standing") {
        put_text(json, "metric", result->standing.measure->option);
        write_number(json, "value", result->standing.value);
        write_number(json, "difference", result->standing.difference);
        write_number(json, "low", result->standing.low);
        write_number(json, "high", result->standing.high);
    }
    put_assessment(json, result);
    put_notes(json, &result->notes);
}

static void put_forecast(JsonWriter *json, const taut_result *result) {
    const taut_result *evaluation = result->forecast->evaluation;
    put_assessment(json, result);
    put_forecasts(json, result->forecast);
    if (!evaluation) {
        write_null(json, "evaluation");
        return;
    }
    JSON_OBJECT (json, "evaluation") {
        put_assessment(json, evaluation);
        put_notes(json, &evaluation->notes);
    }
}

static void put_result(JsonWriter *json, const taut_result *result) {
    if (result->kind == RESULT_COMPARISON) {
        JSON_OBJECTS (json, "models", i, result->ranked_count)
            put_ranked(json, &result->ranked[i]);
    } else if (result->kind == RESULT_INSPECTION) {
        put_rows(json, result->rows);
        put_inspection(json, result);
    } else if (result->kind == RESULT_PREDICTION) {
        put_rows(json, result->rows);
    } else if (result->kind == RESULT_FORECAST) {
        put_forecast(json, result);
    } else {
        put_assessment(json, result);
    }
    put_notes(json, &result->notes);
}

taut_status render_json(const taut_result *result, taut_writer writer, taut_error *error) {
    Arena arena = {0};
    JsonWriter json = {.pending.arena = &arena, .writer = writer, .error = error};
    JSON_OBJECT (&json, NULL)
        put_result(&json, result);
    taut_status status = write_finish(&json);
    arena_free(&arena);
    return status;
}
