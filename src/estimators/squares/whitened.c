#include "estimators/squares/whitened.h"

static PassNeeds needs(const Design *design, const void *request) {
    (void)design;
    (void)request;
    return (PassNeeds){.precise = true};
}

static taut_status start(const PassContext *context, void *opaque) {
    WhitenedState *state = opaque;
    const Matrix *whitener = &((const WhitenedRequest *)context->request)->whitener;
    size_t size = whitener->columns + 1;
    state->direction = NEW(context->arena, Dd, whitener->rows);
    TRY(matrix_new_raw(context->arena, size, BATCH_ROWS, false, &state->columns, context->error));
    TRY(matrix_new_raw(context->arena, size, BATCH_ROWS, false, &state->weighted, context->error));
    TRY(matrix_new(context->arena, size, size, true, &state->products, context->error));
    return arena_check(context->arena, context->error);
}

static taut_status add(const PassContext *context, void *opaque, const Rows *rows) {
    const WhitenedRequest *request = context->request;
    WhitenedState *state = opaque;
    size_t count = request->whitener.columns;
    LinearPredictor along = {
        .layout = request->linear.layout, .coefficients = state->direction, .precise = true};
    double weights[BATCH_ROWS];
    rows_weigh(rows, request->rows, weights);
    for (size_t k = 0; k <= count; k++) {
        double *column = matrix_row(&state->columns, k).high;
        double *weighted = matrix_row(&state->weighted, k).high;
        for (size_t j = 0; k < count && j < request->whitener.rows; j++)
            state->direction[j] = matrix_get(&request->whitener, j, k);
        if (k < count)
            linear_heights(&along, context->design, rows, column);
        else
            linear_residuals(&request->linear, context->design, rows, column);
        for (size_t row = 0; row < rows->count; row++) {
            column[row] = weights[row] != 0 ? column[row] : 0;
            weighted[row] = weights[row] * column[row];
        }
    }
    Matrix a = matrix_part(&state->weighted, 0, 0, count + 1, rows->count);
    Matrix b = matrix_part(&state->columns, 0, 0, count + 1, rows->count);
    matrix_add_cross(&state->products, &a, &b, CROSS_LOWER);
    return TAUT_OK;
}

static taut_status merge(const PassContext *context, void *total, const void *part) {
    (void)context;
    matrix_add(&((WhitenedState *)total)->products, &((const WhitenedState *)part)->products);
    return TAUT_OK;
}

static void transfer_request(Wire *wire, void *opaque) {
    WhitenedRequest *request = opaque;
    linear_transfer(wire, &request->linear);
    matrix_transfer(wire, &request->whitener);
    WIRE(wire, request->rows);
}

static void transfer_state(Wire *wire, const PassContext *context, void *state) {
    (void)context;
    matrix_transfer(wire, &((WhitenedState *)state)->products);
}

const PassKind whitened_pass = {
    .name = "whitened",
    .request_size = sizeof(WhitenedRequest),
    .state_size = sizeof(WhitenedState),
    .needs = needs,
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};
