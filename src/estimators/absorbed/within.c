#include "estimators/absorbed/within.h"

#include "estimators/absorbed/gradients.h"
#include "kernels/kernels.h"

void demeaning_transfer(Wire *wire, Demeaning *demeaning) {
    Numbering *numbering = &demeaning->numbering;
    layout_transfer(wire, &demeaning->layout);
    WIRE(wire, demeaning->rows);
    WIRE(wire, demeaning->precise);
    WIRE(wire, numbering->factor_count);
    WIRE(wire, numbering->seen);
    WIRE_ARRAY(wire, numbering->firsts, numbering->factor_count + 1);
    if (!wire->failed)
        WIRE_ARRAY(wire, demeaning->effects, effect_count(demeaning));
}

taut_status demeaned_new(const PassContext *context, const Demeaning *demeaning,
                         Demeaned **demeaned) {
    Arena *arena = context->arena;
    Demeaned *made = *demeaned = NEW(arena, Demeaned, 1);
    TRY(arena_check(arena, context->error));
    size_t columns = QUAD_LANES * panel_count(demeaning);
    size_t factors = demeaning->numbering.factor_count;
    made->rows = (LevelRows){NEW(arena, uint32_t, factors * BATCH_ROWS), factors, BATCH_ROWS, 0};
    if (context->design->weights != NO_INDEX)
        made->weights = NEW_RAW(arena, double, BATCH_ROWS);
    TRY(arena_check(arena, context->error));
    TRY(matrix_new(arena, columns, BATCH_ROWS, demeaning->precise, &made->columns, context->error));
    return matrix_new(arena, columns, BATCH_ROWS, demeaning->precise, &made->spare, context->error);
}

static taut_status find_levels(Numbering numbering, const Rows *rows, const Demeaned *out,
                               taut_error *error) {
    size_t count = out->rows.count;
    for (size_t f = 0; f < numbering.factor_count; f++) {
        const int32_t *codes = absorbed_levels(rows, f);
        int32_t *levels = (int32_t *)&out->rows.levels[f * BATCH_ROWS];
        for (size_t i = 0; count < rows->count && i < count; i++)
            levels[i] = codes[out->selected[i]];
        codes = count < rows->count ? levels : codes;
        int32_t first = (int32_t)numbering.firsts[f];
        int32_t last = (int32_t)numbering.firsts[f + 1] - first - 1;
        int32_t signs = 0;
        for (size_t i = 0; i < count; i++) {
            signs |= last - codes[i];
            levels[i] = first + codes[i];
        }
        if (signs < 0)
            return FAIL(error, TAUT_BAD_DATA,
                        "the table changed while it was being read\nrun this again");
    }
    return TAUT_OK;
}

static void load_value(const Rows *rows, size_t index, double centre, const Demeaned *out,
                       NumbersOut to) {
    Numbers value = rows->values[index];
    size_t count = out->rows.count;
    if (count < rows->count) {
        for (size_t i = 0; i < count; i++)
            to.high[i] = value.high[out->selected[i]];
        for (size_t i = 0; to.low && i < count; i++)
            to.low[i] = numbers_at(value, out->selected[i]).low;
        value = numbers_of(to);
    }
    kernels()->algebra->shift(value, centre, count, to);
}

static void load_columns(const Demeaning *demeaning, const Rows *rows, const Demeaned *out) {
    const Layout *layout = &demeaning->layout;
    size_t sparse = layout->block_count ? target_column(demeaning) : FIRST_FEATURE;
    Matrix cleared = matrix_part(&out->columns, 0, 0, sparse, out->rows.count);
    matrix_clear(&cleared);
    for (size_t v = 0; v <= layout->dense_count; v++) {
        size_t column = v < layout->dense_count ? (size_t)layout->dense_columns[v] : layout->count;
        load_value(rows, v, layout->centres[v], out,
                   matrix_row(&out->columns, FIRST_FEATURE + column));
    }
    for (size_t b = 0; b < layout->block_count; b++) {
        const Block *block = &rows->design->blocks[b];
        for (size_t i = 0; i < out->rows.count; i++) {
            size_t row = out->selected[i];
            int32_t column =
                layout_column_of(&layout->blocks[b], rows->cells[block->grouping][row]);
            if (column >= 0)
                matrix_set(&out->columns, FIRST_FEATURE + (size_t)column, i,
                           block->value == NO_INDEX ? dd(1)
                                                    : numbers_at(rows->values[block->value], row));
        }
    }
}

static void subtract_effects_precisely(const Demeaning *demeaning, const Demeaned *out) {
    size_t factors = demeaning->numbering.factor_count;
    double effects[BATCH_ROWS];
    for (size_t column = 0; column <= target_column(demeaning); column++) {
        for (size_t f = 0; f < factors; f++) {
            for (size_t i = 0; i < out->rows.count; i++)
                effects[i] = effect_on(demeaning, column, out->rows.levels[f * BATCH_ROWS + i]);
            kernels()->algebra->combine(&(Summand){{effects, NULL}, 0, dd(-1)}, 1, out->rows.count,
                                        matrix_row(&out->columns, column));
        }
    }
}

taut_status demean(const Demeaning *demeaning, const Rows *rows, Demeaned *out, taut_error *error) {
    TRY(find_levels(demeaning->numbering, rows, out, error));
    for (size_t i = 0; out->weights && i < out->rows.count; i++)
        out->weights[i] = rows->weights.high[out->selected[i]];
    load_columns(demeaning, rows, out);
    if (demeaning->precise)
        subtract_effects_precisely(demeaning, out);
    for (size_t panel = 0; !demeaning->precise && panel < panel_count(demeaning); panel++)
        kernels()->absorbed->subtract_effects(
            &out->rows, &demeaning->effects[panel * numbering_end(demeaning->numbering)],
            matrix_row(&out->columns, QUAD_LANES * panel).high, out->columns.stride);
    return TAUT_OK;
}

/* ---- The pass ------------------------------------------------------------------------------- */

static const Demeaning *demeaning_of(const PassContext *context) {
    return &((const WithinRequest *)context->request)->demeaning;
}

static PassNeeds needs(const Design *design, const void *opaque) {
    (void)design;
    const Demeaning *demeaning = &((const WithinRequest *)opaque)->demeaning;
    return (PassNeeds){.precise = demeaning->precise, .state_grows = true};
}

static taut_status start(const PassContext *context, void *opaque) {
    WithinSums *state = opaque;
    const Demeaning *demeaning = demeaning_of(context);
    size_t columns = target_column(demeaning) + 1;
    state->probe = NO_RANGE;
    state->totals = level_totals_new(context->arena, demeaning->numbering, columns);
    return matrix_new(context->arena, columns, columns, true, &state->products, context->error);
}

static void add_products(const Demeaned *batch, const Matrix *products) {
    Matrix columns = matrix_part(&batch->columns, 0, 0, products->rows, batch->rows.count);
    Matrix weighed = matrix_part(&batch->spare, 0, 0, products->rows, batch->rows.count);
    for (size_t j = 0; batch->weights && j < columns.rows; j++)
        kernels()->algebra->arithmetic(MULTIPLY, numbers_of(matrix_row(&columns, j)),
                                       (Numbers){batch->weights, NULL}, batch->rows.count,
                                       matrix_row(&weighed, j));
    matrix_add_cross(products, &columns, batch->weights ? &weighed : &columns, CROSS_LOWER);
}

static taut_status add(const PassContext *context, void *opaque, const Rows *rows) {
    WithinSums *state = opaque;
    const Demeaning *demeaning = demeaning_of(context);
    if (!state->batch)
        TRY(demeaned_new(context, demeaning, &state->batch));
    Demeaned *batch = state->batch;
    batch->rows.count = rows_select(rows, demeaning->rows, batch->selected);
    if (batch->rows.count == 0)
        return TAUT_OK;
    TRY(demean(demeaning, rows, batch, context->error));
    TRY(level_totals_add(&state->totals, batch->rows, &batch->columns, batch->weights,
                         context->error));
    if (!((const WithinRequest *)context->request)->with_products)
        return TAUT_OK;
    add_products(batch, &state->products);
    kernels()->algebra->widen_range(matrix_row(&batch->columns, PROBE).high, batch->rows.count,
                                    &state->probe, 0, NULL);
    return TAUT_OK;
}

static taut_status merge(const PassContext *context, void *opaque, const void *other) {
    WithinSums *total = opaque;
    const WithinSums *part = other;
    matrix_add(&total->products, &part->products);
    total->probe = (ValueRange){fmin(total->probe.least, part->probe.least),
                                fmax(total->probe.greatest, part->probe.greatest)};
    return level_totals_merge(&total->totals, &part->totals, context->error);
}

static void transfer_request(Wire *wire, void *opaque) {
    WithinRequest *request = opaque;
    demeaning_transfer(wire, &request->demeaning);
    WIRE(wire, request->with_products);
}

static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    WithinSums *state = opaque;
    (void)context;
    level_totals_transfer(wire, &state->totals);
    matrix_transfer(wire, &state->products);
    WIRE(wire, state->probe);
}

const PassKind within_pass = {
    .name = "within levels",
    .request_size = sizeof(WithinRequest),
    .state_size = sizeof(WithinSums),
    .needs = needs,
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};
