#include "estimators/squares/nesting.h"

#include "design/clusters.h"

/* Of one grouping, in one column's clusters. */
typedef struct Nesting {
    uint64_t *clusters; /* for each cell, an odd hash of its cluster's key, or one of these: */
    size_t count;
} Nesting;

enum { EMPTY = 0, CROSSED = 2 };

static size_t count_nestings(const Design *design) {
    return design->cluster_count * design_all_groupings(design);
}

static taut_status start(const PassContext *context, void *state) {
    ((NestingState *)state)->nestings =
        NEW(context->arena, Nesting, count_nestings(context->design));
    return arena_check(context->arena, context->error);
}

static void place_cell(uint64_t *known, uint64_t cluster) {
    *known = *known == EMPTY || *known == cluster ? cluster : CROSSED;
}

taut_status nesting_add(const PassContext *context, NestingState *state, const Rows *rows,
                        const RowIndex *selected, size_t count) {
    const Design *design = context->design;
    uint64_t keys[BATCH_ROWS];
    for (size_t n = 0; n < count_nestings(design); n++) {
        Nesting *nesting = &state->nestings[n];
        size_t g = n % design_all_groupings(design);
        if (g == 0)
            cluster_keys(rows, n / design_all_groupings(design), selected, count, keys);
        if (!RESERVE(context->arena, nesting->clusters, nesting->count,
                     levels_count(design->groupings[g].cells)))
            return FAIL_MEMORY(context->error);
        for (size_t i = 0; i < count; i++) {
            uint64_t *known = &nesting->clusters[rows->cells[g][selected[i]]];
            if (*known != CROSSED)
                place_cell(known, hash_mix(keys[i]) | 1);
        }
    }
    return TAUT_OK;
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    RowIndex selected[BATCH_ROWS];
    size_t count = rows_select(rows, *(const Subset *)context->request, selected);
    return nesting_add(context, state, rows, selected, count);
}

static taut_status merge(const PassContext *context, void *total, const void *part) {
    for (size_t n = 0; n < count_nestings(context->design); n++) {
        Nesting *nesting = &((NestingState *)total)->nestings[n];
        const Nesting *other = &((const NestingState *)part)->nestings[n];
        if (!RESERVE(context->arena, nesting->clusters, nesting->count, other->count))
            return FAIL_MEMORY(context->error);
        for (size_t cell = 0; cell < other->count; cell++)
            if (other->clusters[cell] != EMPTY)
                place_cell(&nesting->clusters[cell], other->clusters[cell]);
    }
    return TAUT_OK;
}

static void transfer_request(Wire *wire, void *request) {
    WIRE(wire, *(Subset *)request);
}

static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    NestingState *state = opaque;
    if (!WIRE_NEW(wire, state->nestings, count_nestings(context->design)))
        return;
    for (size_t n = 0; n < count_nestings(context->design); n++) {
        WIRE(wire, state->nestings[n].count);
        WIRE_ARRAY(wire, state->nestings[n].clusters, state->nestings[n].count);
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

bool cell_is_nested(const NestingState *state, const Design *design, size_t grouping, size_t cell) {
    for (size_t n = grouping; n < count_nestings(design); n += design_all_groupings(design))
        if (state->nestings[n].clusters[cell] != CROSSED)
            return true;
    return false;
}

bool grouping_is_nested(const NestingState *state, const Design *design, size_t grouping) {
    for (size_t n = grouping; n < count_nestings(design); n += design_all_groupings(design)) {
        size_t cell = 0;
        while (cell < state->nestings[n].count && state->nestings[n].clusters[cell] != CROSSED)
            cell++;
        if (cell == state->nestings[n].count)
            return true;
    }
    return false;
}

/* The nested factors span at least their own estimates, and at least the levels of each: an earlier
 * term that is the same throughout each level takes over some of those estimates. */
size_t columns_outside_clusters(const SquaresFit *fit, const NestingState *state) {
    const Layout *layout = &fit->linear.layout;
    size_t estimates = layout->intercept;
    size_t most_levels = 0;
    for (size_t b = 0; b < layout->block_count; b++) {
        const Block *block = &fit->view.design->blocks[b];
        if (block->value != NO_INDEX ||
            !grouping_is_nested(state, fit->view.design, block->grouping))
            continue;
        size_t levels = 0;
        for (size_t cell = 0; cell < layout->blocks[b].cell_count; cell++) {
            int32_t column = layout->blocks[b].columns[cell];
            estimates += column >= 0 && !fit->solution.aliased[column];
            levels += column != CELL_UNSEEN;
        }
        most_levels = size_max(most_levels, levels);
    }
    return fit->solution.rank + 1 - size_max(size_max(estimates, most_levels), 1);
}
