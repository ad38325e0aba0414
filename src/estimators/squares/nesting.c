#include "estimators/squares/nesting.h"

/* Of one grouping. */
typedef struct {
    bool crossed;       /* some cell is in two clusters, and the rest no longer matters */
    uint64_t *clusters; /* for each cell, the hash of its cluster's label; 0 if it has no rows */
    size_t count;
} Nesting;

typedef struct {
    Nesting *groupings;
} NestingState;

static taut_status start(const PassContext *context, void *state) {
    ((NestingState *)state)->groupings =
        NEW(context->arena, Nesting, context->design->grouping_count);
    return arena_check(context->arena, context->error);
}

static void place_cell(Nesting *nesting, size_t cell, uint64_t cluster) {
    nesting->crossed |= nesting->clusters[cell] != 0 && nesting->clusters[cell] != cluster;
    nesting->clusters[cell] = cluster;
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    for (size_t g = 0; g < context->design->grouping_count; g++) {
        Nesting *nesting = &((NestingState *)state)->groupings[g];
        if (nesting->crossed)
            continue;
        if (!RESERVE(context->arena, nesting->clusters, nesting->count,
                     levels_count(context->design->groupings[g].cells)))
            return FAIL_MEMORY(context->error);
        RowIndex selected[BATCH_ROWS];
        size_t count = rows_select(rows, *(const Subset *)context->request, selected);
        for (size_t i = 0; i < count; i++)
            place_cell(nesting, (size_t)rows->cells[g][selected[i]],
                       hash_text(0, rows->clusters[selected[i]]) | 1);
    }
    return TAUT_OK;
}

static taut_status merge(const PassContext *context, void *total, const void *part) {
    for (size_t g = 0; g < context->design->grouping_count; g++) {
        Nesting *nesting = &((NestingState *)total)->groupings[g];
        const Nesting *other = &((const NestingState *)part)->groupings[g];
        nesting->crossed |= other->crossed;
        if (!RESERVE(context->arena, nesting->clusters, nesting->count, other->count))
            return FAIL_MEMORY(context->error);
        for (size_t cell = 0; !nesting->crossed && cell < other->count; cell++)
            if (other->clusters[cell] != 0)
                place_cell(nesting, cell, other->clusters[cell]);
    }
    return TAUT_OK;
}

static void transfer_request(Wire *wire, void *request) {
    WIRE(wire, *(Subset *)request);
}

static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    NestingState *state = opaque;
    if (!WIRE_NEW(wire, state->groupings, context->design->grouping_count))
        return;
    for (size_t g = 0; g < context->design->grouping_count; g++) {
        WIRE(wire, state->groupings[g].crossed);
        WIRE(wire, state->groupings[g].count);
        WIRE_ARRAY(wire, state->groupings[g].clusters, state->groupings[g].count);
    }
}

const PassKind nesting_pass = {
    .name = "nesting",
    .request_size = sizeof(Subset),
    .state_size = sizeof(NestingState),
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};

size_t columns_outside_clusters(const SquaresFit *fit, const void *state) {
    const Layout *layout = &fit->linear.layout;
    const Nesting *groupings = ((const NestingState *)state)->groupings;
    size_t nested = 0;
    for (size_t j = 0; j < layout->count; j++) {
        if (layout->origins[j].block == DENSE_BLOCK || fit->solution.aliased[j])
            continue;
        const Block *block = &fit->view.design->blocks[layout->origins[j].block];
        nested += block->value == NO_INDEX && !groupings[block->grouping].crossed;
    }
    return fit->solution.rank - nested + (nested > 0 && !layout->intercept);
}
