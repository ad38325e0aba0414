#include "estimators/absorbed/within.h"

#include "base/long_array.h"
#include "estimators/absorbed/gradients.h"
#include "kernels/kernels.h"

void demeaning_transfer(Wire *wire, Demeaning *demeaning) {
    Numbering *numbering = &demeaning->numbering;
    layout_transfer(wire, &demeaning->layout);
    WIRE(wire, demeaning->rows);
    WIRE(wire, demeaning->precise);
    WIRE(wire, numbering->factor_count);
    WIRE_ARRAY(wire, numbering->firsts, numbering->factor_count + 1);
    if (!wire->failed)
        WIRE_ARRAY(wire, demeaning->effects, effect_count(demeaning));
}

taut_status demeaned_new(Arena *arena, const Demeaning *demeaning, Demeaned **demeaned,
                         taut_error *error) {
    Demeaned *made = *demeaned = NEW(arena, Demeaned, 1);
    TRY(arena_check(arena, error));
    size_t columns = QUAD_LANES * panel_count(demeaning);
    made->levels = NEW_RAW(arena, uint32_t, BATCH_ROWS * demeaning->numbering.factor_count);
    TRY(matrix_new(arena, columns, BATCH_ROWS, demeaning->precise, &made->columns, error));
    return matrix_new(arena, columns, BATCH_ROWS, demeaning->precise, &made->spare, error);
}

static taut_status find_levels(Numbering numbering, const Rows *rows, Demeaned *out,
                               taut_error *error) {
    size_t factors = numbering.factor_count;
    for (size_t f = 0; f < factors; f++) {
        const int32_t *codes = absorbed_levels(rows, f);
        uint32_t first = (uint32_t)numbering.firsts[f];
        uint32_t greatest = 0;
        for (size_t i = 0; i < out->count; i++) {
            uint32_t code = (uint32_t)codes[out->selected[i]];
            greatest = code > greatest ? code : greatest;
            out->levels[i * factors + f] = first + code;
        }
        if (greatest >= numbering.firsts[f + 1] - first)
            return FAIL(error, TAUT_BAD_DATA,
                        "the table changed while it was being read\nrun this again");
    }
    return TAUT_OK;
}

static void load_value(const Demeaned *out, Numbers value, double centre, size_t column) {
    NumbersOut to = matrix_row(&out->columns, column);
    for (size_t i = 0; !to.low && i < out->count; i++)
        to.high[i] = value.high[out->selected[i]] - centre;
    for (size_t i = 0; to.low && i < out->count; i++)
        matrix_set(&out->columns, column, i,
                   dd_add(numbers_at(value, out->selected[i]), dd(-centre)));
}

static void load_columns(const Demeaning *demeaning, const Rows *rows, const Demeaned *out) {
    const Layout *layout = &demeaning->layout;
    size_t sparse = layout->block_count ? target_column(demeaning) : FIRST_FEATURE;
    Matrix cleared = matrix_part(&out->columns, 0, 0, sparse, out->count);
    matrix_clear(&cleared);
    for (size_t v = 0; v <= layout->dense_count; v++)
        load_value(out, rows->values[v], layout->centres[v],
                   v < layout->dense_count ? FIRST_FEATURE + (size_t)layout->dense_columns[v]
                                           : target_column(demeaning));
    for (size_t b = 0; b < layout->block_count; b++) {
        const Block *block = &rows->design->blocks[b];
        for (size_t i = 0; i < out->count; i++) {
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

static inline Quad quad_across(const double *first, size_t stride) {
    return quad_of(first[0], first[stride], first[2 * stride], first[3 * stride]);
}

static void subtract_effects(const Demeaning *demeaning, size_t panel, const Demeaned *out) {
    size_t factors = demeaning->numbering.factor_count;
    const Quad *effects = &demeaning->effects[panel * numbering_end(demeaning->numbering)];
    double *columns = matrix_row(&out->columns, QUAD_LANES * panel).high;
    size_t stride = out->columns.stride;
    for (size_t i = 0; i < out->count; i++) {
        Quad left = quad_across(&columns[i], stride);
        for (size_t f = 0; f < factors; f++)
            left = quad_subtract(left, effects[out->levels[i * factors + f]]);
        for (size_t lane = 0; lane < QUAD_LANES; lane++)
            columns[lane * stride + i] = quad_lane(left, lane);
    }
}

static void subtract_effects_precisely(const Demeaning *demeaning, const Demeaned *out) {
    size_t factors = demeaning->numbering.factor_count;
    double effects[BATCH_ROWS];
    for (size_t column = 0; column <= target_column(demeaning); column++) {
        for (size_t f = 0; f < factors; f++) {
            for (size_t i = 0; i < out->count; i++)
                effects[i] = effect_on(demeaning, column, out->levels[i * factors + f]);
            kernels()->algebra->combine(&(Summand){{effects, NULL}, 0, dd(-1)}, 1, out->count,
                                        matrix_row(&out->columns, column));
        }
    }
}

taut_status demean(const Demeaning *demeaning, const Rows *rows, Demeaned *out, taut_error *error) {
    TRY(find_levels(demeaning->numbering, rows, out, error));
    for (size_t i = 0; i < out->count; i++)
        out->weights[i] = row_weight(rows, out->selected[i]);
    load_columns(demeaning, rows, out);
    if (demeaning->precise)
        subtract_effects_precisely(demeaning, out);
    for (size_t panel = 0; !demeaning->precise && panel < panel_count(demeaning); panel++)
        subtract_effects(demeaning, panel, out);
    return TAUT_OK;
}

/* ---- The pass ------------------------------------------------------------------------------- */

static const Demeaning *demeaning_of(const PassContext *context) {
    return &((const WithinRequest *)context->request)->demeaning;
}

static PassNeeds needs(const Design *design, const void *opaque) {
    (void)design;
    const Demeaning *demeaning = &((const WithinRequest *)opaque)->demeaning;
    size_t columns = target_column(demeaning) + 1;
    return (PassNeeds){.precise = demeaning->precise,
                       .state_bytes = effect_count(demeaning) * sizeof(Quad) +
                                      columns * (columns + 2 * (size_t)BATCH_ROWS) * sizeof(Dd)};
}

static taut_status start(const PassContext *context, void *opaque) {
    WithinSums *state = opaque;
    const Demeaning *demeaning = demeaning_of(context);
    size_t columns = target_column(demeaning) + 1;
    state->probe = NO_RANGE;
    state->sums = NEW_LONG(context->arena, Quad, effect_count(demeaning));
    TRY(matrix_new(context->arena, columns, columns, true, &state->products, context->error));
    TRY(arena_check(context->arena, context->error));
    memset(state->sums, 0, effect_count(demeaning) * sizeof(Quad));
    return TAUT_OK;
}

static void add_to_levels(const Demeaning *demeaning, const Demeaned *batch, size_t panel,
                          Quad *sums) {
    size_t factors = demeaning->numbering.factor_count;
    const double *columns = matrix_row(&batch->columns, QUAD_LANES * panel).high;
    const uint32_t *levels = batch->levels;
    size_t stride = batch->columns.stride;
    sums += panel * numbering_end(demeaning->numbering);
    for (size_t i = 0, count = batch->count; i < count; i++) {
        Quad row = quad_scale(batch->weights[i], quad_across(&columns[i], stride));
        for (size_t f = 0; f < factors; f++, levels++)
            sums[*levels] = quad_add(sums[*levels], row);
    }
}

static void add_products(const Demeaned *batch, bool weighted, const Matrix *products) {
    Matrix columns = matrix_part(&batch->columns, 0, 0, products->rows, batch->count);
    Matrix weighed = matrix_part(&batch->spare, 0, 0, products->rows, batch->count);
    for (size_t j = 0; weighted && j < columns.rows; j++)
        kernels()->algebra->arithmetic(MULTIPLY, numbers_of(matrix_row(&columns, j)),
                                       (Numbers){batch->weights, NULL}, batch->count,
                                       matrix_row(&weighed, j));
    matrix_add_cross(products, &columns, weighted ? &weighed : &columns, CROSS_LOWER);
}

static taut_status add(const PassContext *context, void *opaque, const Rows *rows) {
    WithinSums *state = opaque;
    const Demeaning *demeaning = demeaning_of(context);
    if (!state->batch)
        TRY(demeaned_new(context->arena, demeaning, &state->batch, context->error));
    Demeaned *batch = state->batch;
    batch->count = rows_select(rows, demeaning->rows, batch->selected);
    if (batch->count == 0)
        return TAUT_OK;
    TRY(demean(demeaning, rows, batch, context->error));
    for (size_t panel = 0; panel < panel_count(demeaning); panel++)
        add_to_levels(demeaning, batch, panel, state->sums);
    if (!((const WithinRequest *)context->request)->with_products)
        return TAUT_OK;
    add_products(batch, rows->weights.high != NULL, &state->products);
    kernels()->algebra->widen_range(matrix_row(&batch->columns, PROBE).high, batch->count,
                                    &state->probe, 0, NULL);
    return TAUT_OK;
}

static taut_status merge(const PassContext *context, void *opaque, const void *other) {
    WithinSums *total = opaque;
    const WithinSums *part = other;
    for (size_t i = 0, count = effect_count(demeaning_of(context)); i < count; i++)
        total->sums[i] = quad_add(total->sums[i], part->sums[i]);
    matrix_add(&total->products, &part->products);
    total->probe = (ValueRange){fmin(total->probe.least, part->probe.least),
                                fmax(total->probe.greatest, part->probe.greatest)};
    return TAUT_OK;
}

static void transfer_request(Wire *wire, void *opaque) {
    WithinRequest *request = opaque;
    demeaning_transfer(wire, &request->demeaning);
    WIRE(wire, request->with_products);
}

static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    WithinSums *state = opaque;
    WIRE_ARRAY(wire, state->sums, effect_count(demeaning_of(context)));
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
