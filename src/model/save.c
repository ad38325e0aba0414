/* Writing a model. Jansson passes NULL up through its constructors, so one check at the end finds
 * any failure to allocate. */
#include "model/format.h"

#include <stdlib.h>

static json_t *number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *two_words(Dd value) {
    return json_pack("[oo]", number(value.high), number(value.low));
}

/* These take `item` over, and free `container` if anything has failed. */
static json_t *append(json_t *container, json_t *item) {
    if (json_array_append_new(container, item) == 0)
        return container;
    json_decref(container);
    return NULL;
}

static json_t *with(json_t *container, const char *key, json_t *item) {
    if (json_object_set_new(container, key, item) == 0)
        return container;
    json_decref(container);
    return NULL;
}

static json_t *with_fields(json_t *object, const void *from, const NumberField *fields,
                           size_t count) {
    for (size_t i = 0; i < count; i++) {
        double value = 0;
        memcpy(&value, (const char *)from + fields[i].offset, sizeof value);
        object = with(object, fields[i].name, number(value));
    }
    return object;
}

static json_t *columns_of(const taut_model *model) {
    const Schema *schema = &model->design->spec.schema;
    json_t *columns = json_array();
    for (size_t c = 0; c < schema->count; c++)
        if (model_needs_column(model, c))
            columns = append(columns, json_pack("{ss ss}", "name", schema->columns[c].name, "type",
                                                column_type_name(schema->columns[c].type)));
    return columns;
}

static json_t *strings_of(Names names) {
    json_t *list = json_array();
    for (size_t i = 0; i < names.count; i++)
        list = append(list, json_string(names.items[i]));
    return list;
}

static int compare_texts(const void *a, const void *b) {
    return text_compare(*(const Text *)a, *(const Text *)b);
}

/* Sorted, since codes differ from run to run. */
static json_t *cells_of(const Grouping *grouping, const BlockColumns *block, Arena *scratch) {
    Text *labels = NEW(scratch, Text, block->cell_count);
    if (!labels)
        return NULL;
    size_t count = 0;
    for (size_t cell = 0; cell < block->cell_count; cell++)
        if (block->columns[cell] != CELL_UNSEEN)
            labels[count++] = levels_label(grouping->cells, (int32_t)cell);
    qsort(labels, count, sizeof *labels, compare_texts);
    json_t *cells = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *levels = json_array();
        for (Text level; text_split(&labels[i], *CELL_SEPARATOR, &level);)
            levels = append(levels, json_stringn(level.bytes, level.length));
        cells = append(cells, levels);
    }
    return cells;
}

json_t *grouping_factors(const Design *design, const Grouping *grouping) {
    json_t *labels = json_array();
    for (size_t i = 0; i < grouping->factor_count; i++)
        labels = append(labels, json_string(design->factors[grouping->factors[i]].label));
    return labels;
}

static json_t *levels_of(const taut_model *model, Arena *scratch) {
    const Design *design = model->design;
    const BlockColumns *blocks = model->fit.plane.layout.blocks;
    json_t *levels = json_array();
    for (size_t g = 0; g < design->grouping_count; g++) {
        const Grouping *grouping = &design->groupings[g];
        size_t b = 0;
        while (b < design->block_count && !(design->blocks[b].grouping == g && blocks[b].columns))
            b++;
        if (b < design->block_count)
            levels = append(levels,
                            with(with(json_object(), "factors", grouping_factors(design, grouping)),
                                 "cells", cells_of(grouping, &blocks[b], scratch)));
    }
    return levels;
}

static json_t *coefficients_of(const taut_model *model) {
    const Plane *plane = &model->fit.plane;
    const Layout *layout = &plane->layout;
    json_t *coefficients = json_array();
    for (size_t j = 0; j < layout->count; j++) {
        json_t *item = json_pack("{ss}", "name", layout->names[j]);
        item = with_fields(item, &model->coefficients[j], COEFFICIENT_FIELDS,
                           COUNT_OF(COEFFICIENT_FIELDS));
        item = with(item, "scale", number(layout_scale(layout, model->design, j)));
        item = with(item, "centre", number(layout_centre(layout, j)));
        coefficients =
            append(coefficients, with(item, "working", two_words(plane->coefficients[j])));
    }
    return coefficients;
}

static json_t *target_of(const taut_model *model) {
    const Layout *layout = &model->fit.plane.layout;
    const Value *target = design_target(model->design);
    return json_pack("{ss so so so}", "name", target->label, "scale", number(target->scale),
                     "centre", number(layout->centres[layout->dense_count]), "baseline",
                     two_words(model->fit.baseline));
}

static json_t *lower_triangle(const Matrix *matrix, const double *words) {
    json_t *rows = json_array();
    for (size_t i = 0; i < matrix->rows; i++) {
        json_t *row = json_array();
        for (size_t j = 0; j <= i; j++)
            row = append(row, number(words[i * matrix->stride + j]));
        rows = append(rows, row);
    }
    return rows;
}

static json_t *intervals_of(const Fit *fit, Arena *scratch) {
    Matrix whole;
    if (inverse_to_matrix(scratch, &fit->squares.inverse, &whole, &(taut_error){0}))
        return NULL;
    const Matrix *inverse = &whole;
    json_t *intervals = json_pack("{so so}", "residual_sum", number(fit->squares.residual_sum.high),
                                  "inverse", lower_triangle(inverse, inverse->high));
    if (fit->plane.precise && inverse->low)
        intervals = with(intervals, "inverse_low", lower_triangle(inverse, inverse->low));
    return intervals;
}

static json_t *document_of(const taut_model *model, Arena *scratch) {
    const Fit *fit = &model->fit;
    const DesignSpec *spec = &model->design->spec;
    json_t *document = json_pack(
        "{si ss ss ss ss* sI sI sI sb sb}", "format", MODEL_FORMAT, "formula",
        spec->formulas.items[fit->formula], "loss", loss_name(fit->loss), "se",
        std_error_name(fit->std_errors), "weights", spec->weights, "rows",
        (json_int_t)fit->row_count, "df_residual", (json_int_t)fit->df_residual, "f_degrees",
        (json_int_t)model->f_degrees, "given", fit->given, "precise", fit->plane.precise);
    document = with_fields(document, model, MODEL_FIELDS, COUNT_OF(MODEL_FIELDS));
    document = with(document, "columns", columns_of(model));
    document = with(document, "dot", strings_of(spec->dot));
    document = with(document, "levels", levels_of(model, scratch));
    document = with(document, "target", target_of(model));
    document = with(document, "coefficients", coefficients_of(model));
    return saves_intervals(fit) ? with(document, "intervals", intervals_of(fit, scratch))
                                : document;
}

/* Jansson hands over a token at a time, and writers want large pieces. */
typedef struct {
    Buffer pending;
    taut_writer writer;
    taut_status status;
    taut_error *error;
} Output;

static void flush(Output *output) {
    output->status = arena_check(output->pending.arena, output->error);
    if (output->status == TAUT_OK)
        output->status = writer_write(output->writer, output->pending.bytes, output->pending.length,
                                      output->error);
    output->pending.length = 0;
}

static int gather(const char *bytes, size_t length, void *opaque) {
    enum { PIECE = 64 << 10 };
    Output *output = opaque;
    buffer_append(&output->pending, bytes, length);
    if (output->pending.length >= PIECE && output->status == TAUT_OK)
        flush(output);
    return output->status ? -1 : 0;
}

taut_status taut_model_write(const taut_model *model, taut_writer writer, taut_error *error) {
    Arena scratch = {0};
    Output output = {{.arena = &scratch}, writer, TAUT_OK, error};
    json_t *document = document_of(model, &scratch);
    if (document && json_dump_callback(document, gather, &output, JSON_INDENT(1)) == 0 &&
        output.status == TAUT_OK) {
        buffer_add(&output.pending, "\n");
        flush(&output);
    } else if (output.status == TAUT_OK) {
        output.status = FAIL_MEMORY(error);
    }
    json_decref(document);
    arena_free(&scratch);
    return output.status;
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
