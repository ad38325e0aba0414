/* Writing a model. */
#include "model/absorbing.h"
#include "model/format.h"
#include "model/saved_covariance.h"
#include "model/saved_each.h"
#include "model/saved_intervals.h"
#include "model/saved_learnt.h"
#include "model/saved_penalty.h"
#include "model/saved_units.h"

#include <stdlib.h>

static void write_two_words(JsonWriter *json, const char *key, Dd value) {
    write_open(json, key, '[', ON_ONE_LINE);
    write_number(json, NULL, value.high);
    write_number(json, NULL, value.low);
    write_close(json, ']');
}

static void write_fields(JsonWriter *json, const void *from, const NumberField *fields,
                         size_t count) {
    for (size_t i = 0; i < count; i++) {
        double value = 0;
        memcpy(&value, (const char *)from + fields[i].offset, sizeof value);
        write_number(json, fields[i].name, value);
    }
}

static void write_summary(JsonWriter *json, const taut_model *model) {
    const DesignSpec *spec = &model->design->spec;
    const Estimator *estimator = model->loss.estimator;
    write_text(json, "formula", text_of(spec->formula));
    write_text(json, "loss", text_of(estimator->name));
    if (loss_has_chosen_quantile(model->loss))
        write_number(json, "quantile", model->loss.quantile);
    penalty_write(json, model, false);
    write_text(json, "se", text_of(model->inference.kind->name));
    if (spec->weights)
        write_text(json, "weights", text_of(spec->weights));
    if (design_own_time(model->design)) {
        write_text(json, "time", text_of(spec->time));
        write_number(json, "step", model->step.length);
        write_text(json, "step_unit", text_of(STEP_UNITS[model->step.unit]));
    }
    if (design_own_series(model->design))
        write_text(json, "series", text_of(spec->series));
    if (spec->impute)
        write_flag(json, "impute", true);
    write_count(json, "rows", model->row_count);
    write_count(json, "df_residual", model->predictor.df_residual);
    write_flag(json, "given", model->given);
    write_flag(json, "precise", model->predictor.linear.precise);
    if (spec->formula_in_utc)
        write_flag(json, "in_utc", true);
    write_number(json, "level", model->level);
    for (size_t i = 0; i < estimator_statistic_count(estimator); i++)
        write_number(json, estimator->statistics[i], model->statistics[i]);
}

/* Nothing if there are none. */
static void write_strings(JsonWriter *json, const char *key, Names strings) {
    if (strings.count == 0 || !strings.items)
        return;
    write_open(json, key, '[', ON_ONE_LINE);
    for (size_t i = 0; i < strings.count; i++)
        write_text(json, NULL, text_of(strings.items[i]));
    write_close(json, ']');
}

static void write_column(JsonWriter *json, const ColumnInfo *column) {
    Names written = {0};
    written.items = convention_write(json->pending.arena, &column->convention, &written.count);
    write_open(json, NULL, '{', ON_ONE_LINE);
    write_text(json, "name", text_of(column->name));
    write_text(json, "type", text_of(column_type_name(column->type)));
    write_strings(json, "written", written);
    write_strings(json, "categories", (Names){column->categories, column->category_count});
    write_close(json, '}');
}

static void write_columns(JsonWriter *json, const taut_model *model) {
    const DesignSpec *spec = &model->design->spec;
    const bool *needed = model_needed_columns(json->pending.arena, model);
    write_open(json, "columns", '[', LINE_BY_LINE);
    for (size_t c = 0; needed && c < spec->schema.count; c++)
        if (needed[c])
            write_column(json, &model->columns[c]);
    write_close(json, ']');
    write_strings(json, "dot", spec->dot);
    write_strings(json, "indicators", spec->indicators);
}

static int compare_texts(const void *a, const void *b) {
    return text_compare(*(const Text *)a, *(const Text *)b);
}

/* Sorted, since codes differ from run to run. */
static void write_cells(JsonWriter *json, const Grouping *grouping, const BlockColumns *block,
                        const CellShares *shares) {
    Text *labels = NEW(json->pending.arena, Text, block->cell_count);
    if (!labels)
        return;
    size_t count = 0;
    for (size_t cell = 0; cell < block->cell_count; cell++)
        if (block->columns[cell] != CELL_UNSEEN)
            labels[count++] = levels_label(grouping->cells, (int32_t)cell);
    qsort(labels, count, sizeof *labels, compare_texts);
    if (shares) {
        write_open(json, "shares", '[', ON_ONE_LINE);
        for (size_t i = 0; i < count; i++)
            write_number(json, NULL, shares->shares[levels_find(grouping->cells, labels[i])]);
        write_close(json, ']');
    }
    write_open(json, "cells", '[', LINE_BY_LINE);
    for (size_t i = 0; i < count; i++) {
        write_open(json, NULL, '[', ON_ONE_LINE);
        for (Text level; text_split(&labels[i], *CELL_SEPARATOR, &level);)
            write_text(json, NULL, level);
        write_close(json, ']');
    }
    write_close(json, ']');
}

static void write_levels(JsonWriter *json, const taut_model *model) {
    const Design *design = model->design;
    const BlockColumns *blocks = model->predictor.linear.layout.blocks;
    write_open(json, "levels", '[', LINE_BY_LINE);
    for (size_t g = 0; g < design->grouping_count; g++) {
        const Grouping *grouping = &design->groupings[g];
        size_t b = 0;
        while (design->blocks[b].grouping != g)
            b++;
        write_open(json, NULL, '{', LINE_BY_LINE);
        write_open(json, "factors", '[', ON_ONE_LINE);
        for (size_t i = 0; i < grouping->factor_count; i++)
            write_text(json, NULL, text_of(design->factors[grouping->factors[i]].label));
        write_close(json, ']');
        write_cells(json, grouping, &blocks[b],
                    design->spec.impute ? &model_layout(model)->learnt->groupings[g] : NULL);
        write_close(json, '}');
    }
    write_close(json, ']');
}

static void write_linear(JsonWriter *json, const taut_model *model) {
    const LinearPredictor *linear = &model->predictor.linear;
    const Layout *layout = &linear->layout;
    const Value *target = design_target(model->design);
    write_open(json, "target", '{', ON_ONE_LINE);
    write_text(json, "name", text_of(target->label));
    write_number(json, "scale", layout_target_scale(layout));
    write_number(json, "centre", layout->centres[layout->dense_count]);
    write_two_words(json, "baseline", model->predictor.baseline);
    units_save(json, &linear->units);
    write_close(json, '}');
    write_open(json, "coefficients", '[', LINE_BY_LINE);
    for (size_t j = 0; j < layout->count; j++) {
        write_open(json, NULL, '{', ON_ONE_LINE);
        write_text(json, "name", text_of(model->coefficients[j].name));
        write_fields(json, &model->coefficients[j], COEFFICIENT_FIELDS,
                     COUNT_OF(COEFFICIENT_FIELDS));
        write_number(json, "scale", layout_scale(layout, model->design, j));
        write_number(json, "centre", layout_centre(layout, j));
        write_two_words(json, "working", linear->coefficients[j]);
        if (layout->dependency && layout->dependency[j].high != 0)
            write_two_words(json, "dependency", layout->dependency[j]);
        write_close(json, '}');
    }
    write_close(json, ']');
}

static void write_ranges(JsonWriter *json, const taut_model *model) {
    const Layout *layout = model_layout(model);
    write_open(json, "ranges", '[', LINE_BY_LINE);
    for (size_t v = 0; v < layout->value_count; v++) {
        write_open(json, NULL, '{', ON_ONE_LINE);
        write_text(json, "name", text_of(model->design->values[v].label));
        write_number(json, "least", layout->ranges[v].least / value_scale(layout->scales, v));
        write_number(json, "greatest", layout->ranges[v].greatest / value_scale(layout->scales, v));
        write_close(json, '}');
    }
    write_close(json, ']');
}

static taut_status write_model(JsonWriter *json, const taut_model *model) {
    write_open(json, NULL, '{', LINE_BY_LINE);
    write_count(json, "format", NEWEST_MODEL_FORMAT);
    write_summary(json, model);
    write_columns(json, model);
    write_levels(json, model);
    learnt_write(json, model);
    write_linear(json, model);
    if (model->knows_conventions)
        write_ranges(json, model);
    TRY(effects_write(json, model));
    TRY(each_write(json, model));
    if (!model->predictor.linear.each && intervals_can_be_saved(&model->predictor))
        TRY(intervals_write(json, &model->predictor));
    TRY(covariance_write(json, model));
    write_close(json, '}');
    return write_finish(json);
}

taut_status taut_model_write(const taut_model *model, taut_writer writer, taut_error *error) {
    Arena scratch = {0};
    taut_status status = write_model(
        &(JsonWriter){.pending.arena = &scratch, .writer = writer, .error = error}, model);
    arena_free(&scratch);
    return status;
}

static taut_status write_file(const taut_model *model, taut_file *file, taut_error *error) {
    taut_status status = taut_model_write(model, taut_file_writer(file), error);
    /* After a failed write the commit fails too, and its message names the file. */
    return status == TAUT_OK || status == TAUT_IO_ERROR ? taut_file_commit(file, error) : status;
}

taut_status taut_model_save(const taut_model *model, const char *path, taut_error *error) {
    taut_file *file = NULL;
    TRY(taut_file_begin(path, &file, error));
    taut_status status = write_file(model, file, error);
    taut_file_free(file);
    return status;
}
