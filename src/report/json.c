/* A result as JSON. What is undefined is null, and what does not apply is absent. */
#include "jobs/inspect.h"
#include "model/format.h"
#include "report/json_tree.h"
#include "report/render.h"

static void put_key(Node parent, const char *key, double value, bool dated) {
    if (dated && isfinite(value))
        put_text(parent, key, figure_key(value, true).text);
    else
        put_number(parent, key, value);
}

/* ---- The model ------------------------------------------------------------------------------ */

static void put_coefficients(Node list, const taut_model *model) {
    for (size_t i = 0; i < model->fit.linear.layout.count; i++) {
        const taut_coefficient *coefficient = &model->coefficients[i];
        Node node = put_object(list, NULL);
        put_text(node, "name", coefficient->name);
        for (size_t f = 0; f < COUNT_OF(COEFFICIENT_FIELDS); f++) {
            NumberField field = COEFFICIENT_FIELDS[f];
            put_number(node, field.name,
                       *(const double *)((const char *)coefficient + field.offset));
        }
    }
}

static void put_certificate(Node node, const taut_certificate *certificate) {
    put_flag(node, "optimal", certificate->optimal);
    put_flag(node, "unique", certificate->unique);
    put_number(node, "objective", certificate->objective);
    put_count(node, "above", certificate->above);
    put_count(node, "on", certificate->on);
    put_count(node, "below", certificate->below);
}

static void put_model(Node node, const taut_model *model) {
    const Fit *fit = &model->fit;
    put_text(node, "se", std_error_name(fit->std_errors));
    if (fit->std_errors == SE_CLUSTER)
        put_text(node, "cluster", model->design->spec.cluster);
    put_coefficients(put_array(node, "coefficients"), model);
    put_count(node, "df_residual", fit->df_residual);
    if (fit->loss.kind == LOSS_SQUARED) {
        put_number(node, "residual_sd", model->residual_sd);
        put_number(node, "adjusted_r2", model->adjusted_r2);
        put_number(node, "f_statistic", model->f_statistic);
        put_number(node, "f_p_value", model->f_p_value);
    } else if (!fit->given) {
        put_certificate(put_object(node, "certificate"), &fit->certificate);
    }
    if (fit->descent_steps > 0) {
        Node losses = put_array(node, "loss_history");
        for (size_t i = 0; i < fit->descent_steps; i++)
            put_number(losses, NULL, fit->descent_losses[i]);
    }
}

static void put_diagnostics(Node node, const Diagnostics *checks, const taut_model *model) {
    Node inflation = put_array(node, "vif");
    for (size_t i = 0; checks->inflation && i < model->fit.linear.layout.count; i++)
        put_number(inflation, NULL, checks->inflation[i]);
    put_number(node, "breusch_pagan", checks->breusch_pagan);
    put_number(node, "breusch_pagan_p_value", checks->breusch_pagan_p_value);
    put_number(node, "durbin_watson", checks->durbin_watson);
    put_number(node, "skew", checks->skew);
    put_number(node, "excess_kurtosis", checks->excess_kurtosis);
    Node list = put_array(node, "influential");
    for (size_t i = 0; i < checks->influential_count; i++) {
        Node row = put_object(list, NULL);
        put_count(row, "line", checks->influential[i].line);
        put_number(row, "cooks_distance", checks->influential[i].cooks_distance);
        put_number(row, "leverage", checks->influential[i].leverage);
        put_number(row, "residual", checks->influential[i].residual);
    }
}

/* ---- Errors --------------------------------------------------------------------------------- */

static void put_errors(Node node, const taut_result *result, const taut_metrics *metrics) {
    put_number(node, "mse", metrics->mse);
    put_number(node, "rmse", metrics->rmse);
    if (result->kind != RESULT_FIT || !isnan(metrics->mae))
        put_number(node, "mae", metrics->mae);
    if (result->loss.kind != LOSS_SQUARED)
        put_number(node, "check", metrics->check);
    put_number(node, "r2", metrics->r2);
}

static Node put_train(Node parent, const taut_result *result, const taut_metrics *train) {
    Node node = put_object(parent, "train");
    put_count(node, "rows", train->rows);
    put_errors(node, result, train);
    return node;
}

static Node put_test(Node parent, const taut_result *result, const taut_metrics *test) {
    Node node = put_object(parent, "test");
    put_count(node, "rows", test->rows);
    put_count(node, "unscored", test->unscored);
    put_errors(node, result, test);
    return node;
}

static void put_key_range(Node node, const taut_result *result, KeyRange keys) {
    if (result->kind != RESULT_EVALUATION || result->split.kind != SPLIT_TIME)
        return;
    put_key(node, "first", keys.first, result->split.dated);
    put_key(node, "last", keys.last, result->split.dated);
}

static void put_scores(Node node, const taut_result *result, const Scores *scores) {
    if (result->kind != RESULT_SCORE)
        put_key_range(put_train(node, result, &scores->train), result, scores->train_keys);
    if (result->kind == RESULT_FIT)
        return;
    Node test = put_test(node, result, &scores->test);
    put_number(test, "skill", scores->test.skill);
    put_number(test, "rmse_low", scores->test.rmse_low);
    put_number(test, "rmse_high", scores->test.rmse_high);
    if (result->loss.kind == LOSS_SQUARED)
        put_number(test, "coverage", scores->test.coverage);
    put_key_range(test, result, scores->test_keys);
    Node baseline = put_object(node, "baseline");
    put_number(baseline, "prediction", scores->baseline_prediction);
    put_errors(baseline, result, &scores->baseline);
}

static void put_split(Node node, const SplitSummary *split) {
    static const char *const kinds[] = {[SPLIT_TIME] = "time",
                                        [SPLIT_RANDOM] = "random",
                                        [SPLIT_GROUP] = "group",
                                        [SPLIT_LAST] = "last",
                                        [SPLIT_FILE] = "file"};
    put_text(node, "kind", kinds[split->kind]);
    put_text(node, "column", split->column);
    put_text(node, "file", split->test_file);
    put_flag(node, "by_default", split->by_default);
    if (split->kind == SPLIT_TIME)
        put_key(node, "test_from", split->test_from, split->dated);
    if (split->gap > 0) {
        put_number(node, "gap", split->gap);
        put_count(node, "gap_rows", split->gap_rows);
    }
    if (split->leave_one_out)
        put_flag(node, "leave_one_out", true);
}

static void put_breakdowns(Node node, const taut_result *result) {
    Node folds = result->fold_count ? put_array(node, "folds") : node;
    for (size_t i = 0; i < result->fold_count; i++)
        put_scores(put_object(folds, NULL), result, &result->folds[i]);

    Node curve = result->curve_count ? put_array(node, "curve") : node;
    for (size_t i = 0; i < result->curve_count; i++) {
        Node point = put_object(curve, NULL);
        put_train(point, result, &result->curve[i].train);
        put_test(point, result, &result->curve[i].test);
    }
    if (!result->by)
        return;
    Node by = put_object(node, "by");
    put_text(by, "column", result->by);
    Node levels = put_array(by, "levels");
    for (size_t i = 0; i < result->by_level_count; i++) {
        Node level = put_object(levels, NULL);
        put_text(level, "level", result->by_levels[i].level);
        put_test(level, result, &result->by_levels[i].test);
        put_number(level, "bias", result->by_levels[i].bias);
    }
}

/* ---- Inspection ----------------------------------------------------------------------------- */

static void put_levels(Node node, const ColumnSummary *column) {
    put_flag(node, "identifies_rows", column->info.identifies_rows);
    if (column->too_many_levels)
        put_null(node, "level_count");
    else
        put_count(node, "level_count", (int64_t)column->level_count);
    Node levels = put_array(node, "levels");
    for (size_t i = 0; i < column->commonest_count; i++) {
        Node level = put_object(levels, NULL);
        put_text(level, "level", column->commonest[i].label);
        put_count(level, "rows", column->commonest[i].rows);
    }
}

static void put_column(Node node, const ColumnSummary *column, bool has_target) {
    ColumnType type = column->info.type;
    put_text(node, "name", column->info.name);
    put_text(node, "type", column_type_name(type));
    put_text(node, "notation", column->info.notation);
    put_count(node, "missing", column->missing);
    put_text(node, "problem", column->problem);
    put_text(node, "hint", column->remedy);
    if (type == COLUMN_TEXT)
        put_levels(node, column);
    if (type != COLUMN_NUMBER && type != COLUMN_DATE)
        return;
    put_key(node, "min", column->least, type == COLUMN_DATE);
    put_key(node, "max", column->greatest, type == COLUMN_DATE);
    if (type == COLUMN_NUMBER) {
        put_number(node, "mean", column->mean);
        put_number(node, "sd", column->sd);
    }
    if (has_target)
        put_number(node, "correlation", column->correlation);
}

static void put_inspection(Node node, const taut_result *result) {
    const Inspection *inspection = result->inspection;
    Node dialect = put_object(node, "dialect");
    for (size_t i = 0; i < inspection->fact_count; i++)
        put_text(dialect, inspection->facts[i].name, inspection->facts[i].value);
    put_text(node, "target", result->target);
    Node columns = put_array(node, "columns");
    for (size_t i = 0; i < inspection->column_count; i++)
        put_column(put_object(columns, NULL), &inspection->columns[i], result->target != NULL);
}

/* ---- Whole results -------------------------------------------------------------------------- */

static void put_rows(Node parent, RowCounts rows) {
    Node node = put_object(parent, "rows");
    put_count(node, "read", rows.read);
    put_count(node, "used", rows.used);
    put_count(node, "dropped", rows.dropped);
    if (rows.excluded > 0)
        put_count(node, "excluded", rows.excluded);
}

static void put_notes(Node parent, const Notes *notes) {
    Node list = put_array(parent, "notes");
    for (size_t i = 0; i < notes->count; i++) {
        Node note = put_object(list, NULL);
        put_text(note, "code", notes->items[i].code);
        put_text(note, "message", notes->items[i].message);
    }
}

/* A fit, an evaluation or a score. */
static void put_assessment(Node node, const taut_result *result) {
    put_text(node, "formula", result->formula);
    put_text(node, "loss", loss_name(result->loss));
    if (result->loss.kind == LOSS_QUANTILE)
        put_number(node, "quantile", result->loss.quantile);
    put_text(node, "weights", result->weights);
    put_number(node, "level", result->level);
    put_rows(node, result->rows);
    if (result->model)
        put_model(node, result->model);
    if (result->kind == RESULT_EVALUATION) {
        put_flag(node, "refitted", result->refitted);
        put_split(put_object(node, "split"), &result->split);
    }
    put_scores(node, result, &result->scores);
    put_breakdowns(node, result);
    if (result->diagnostics && result->model)
        put_diagnostics(put_object(node, "diagnostics"), result->diagnostics, result->model);
}

static void put_ranked(Node node, const taut_result *result) {
    Node standing = put_object(node, "standing");
    put_text(standing, "metric", result->standing.measure->option);
    put_number(standing, "value", result->standing.value);
    put_number(standing, "difference", result->standing.difference);
    put_number(standing, "low", result->standing.low);
    put_number(standing, "high", result->standing.high);
    put_assessment(node, result);
    put_notes(node, &result->notes);
}

static void put_result(Node node, const taut_result *result) {
    if (result->kind == RESULT_COMPARISON) {
        Node models = put_array(node, "models");
        for (size_t i = 0; i < result->ranked_count; i++)
            put_ranked(put_object(models, NULL), &result->ranked[i]);
    } else if (result->kind == RESULT_INSPECTION) {
        put_rows(node, result->rows);
        put_inspection(node, result);
    } else if (result->kind == RESULT_PREDICTION) {
        put_rows(node, result->rows);
    } else {
        put_assessment(node, result);
    }
    put_notes(node, &result->notes);
}

void render_json(const taut_result *result, Buffer *out) {
    Node root = tree_new(out->arena);
    put_result(root, result);
    tree_finish(root, out);
}
