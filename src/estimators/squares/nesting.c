#include "estimators/squares/nesting.h"

#include "design/clusters.h"

typedef struct {
    int32_t cell;
    uint64_t cluster;
} Placing;

/* Of one grouping, in one column's clusters. */
typedef struct Nesting {
    uint64_t *clusters; /* for each cell, an odd hash of its cluster's key, or one of these: */
    size_t count;

    /* An absorbed factor may have millions of cells, and only the whole is asked about. A task
     * lists its rows, and they are placed when it is merged. */
    bool crossed; /* some cell is */
    Placing *listed;
    size_t listed_count, listed_capacity;
} Nesting;

enum { EMPTY = 0, CROSSED = 2 };

static size_t count_nestings(const Design *design) {
    return design->cluster_count * design_all_groupings(design);
}

static size_t departure_at(const Design *design, size_t way, size_t value, int usual) {
    return 2 * (way * design->dense_count + value) + (size_t)usual;
}

static size_t count_departures(const Design *design) {
    return departure_at(design, design->cluster_count, 0, 0);
}

static taut_status start(const PassContext *context, void *opaque) {
    NestingState *state = opaque;
    state->nestings = NEW(context->arena, Nesting, count_nestings(context->design));
    state->departures = NEW(context->arena, uint64_t, count_departures(context->design));
    return arena_check(context->arena, context->error);
}

static void place_cell(uint64_t *known, uint64_t cluster) {
    *known = *known == EMPTY || *known == cluster ? cluster : CROSSED;
}

static taut_status reserve_cells(const PassContext *context, Nesting *nesting, size_t grouping) {
    size_t cells = levels_count(context->design->groupings[grouping].cells);
    return RESERVE(context->arena, nesting->clusters, nesting->count, cells)
               ? TAUT_OK
               : FAIL_MEMORY(context->error);
}

/* Some of a batch's rows. */
typedef struct {
    const int32_t *cells;
    const RowIndex *selected;
    const uint64_t *keys; /* of those selected */
    size_t count;
} Placings;

static taut_status place_rows(const PassContext *context, Nesting *nesting, size_t grouping,
                              Placings rows) {
    TRY(reserve_cells(context, nesting, grouping));
    for (size_t i = 0; i < rows.count; i++) {
        uint64_t *known = &nesting->clusters[rows.cells[rows.selected[i]]];
        if (*known != CROSSED)
            place_cell(known, hash_mix(rows.keys[i]) | 1);
    }
    return TAUT_OK;
}

/* A first look at a batch usually finds a cell in two clusters, if there is any. */
static taut_status list_rows(const PassContext *context, Nesting *nesting, Placings rows) {
    Placing recent[BATCH_ROWS] = {{0}};
    if (!RESERVE(context->arena, nesting->listed, nesting->listed_capacity,
                 nesting->listed_count + rows.count))
        return FAIL_MEMORY(context->error);
    for (size_t i = 0; i < rows.count && !nesting->crossed; i++) {
        Placing placing = {rows.cells[rows.selected[i]], hash_mix(rows.keys[i]) | 1};
        Placing *known = &recent[(size_t)placing.cell % BATCH_ROWS];
        if (known->cluster != EMPTY && known->cell == placing.cell)
            nesting->crossed = known->cluster != placing.cluster;
        else
            nesting->listed[nesting->listed_count++] = *known = placing;
    }
    return TAUT_OK;
}

static void place_departures(uint64_t *known, const double *values, int usual, Placings rows) {
    for (size_t i = 0; i < rows.count && *known != CROSSED; i++)
        if (values[rows.selected[i]] != usual)
            place_cell(known, hash_mix(rows.keys[i]) | 1);
}

taut_status nesting_add(const PassContext *context, NestingState *state, const Rows *rows,
                        const RowIndex *selected, size_t count) {
    const Design *design = context->design;
    uint64_t keys[BATCH_ROWS];
    for (size_t way = 0; way < design->cluster_count; way++) {
        const Levels *own = design->program.requests[design->clusters[way]].levels;
        cluster_keys(rows, way, selected, count, keys);
        for (size_t v = 0; v < design->dense_count; v++)
            for (int usual = 0; usual <= 1; usual++)
                place_departures(&state->departures[departure_at(design, way, v, usual)],
                                 rows->values[v].high, usual,
                                 (Placings){NULL, selected, keys, count});
        for (size_t g = 0; g < design_all_groupings(design); g++) {
            Nesting *nesting = &state->nestings[way * design_all_groupings(design) + g];
            Placings placings = {rows->cells[g], selected, keys, count};
            if (g < design->grouping_count)
                TRY(place_rows(context, nesting, g, placings));
            else if (!nesting->crossed && design->groupings[g].cells != own)
                TRY(list_rows(context, nesting, placings));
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
    const uint64_t *departures = ((const NestingState *)part)->departures;
    for (size_t d = 0; d < count_departures(context->design); d++)
        if (departures[d] != EMPTY)
            place_cell(&((NestingState *)total)->departures[d], departures[d]);
    for (size_t n = 0; n < count_nestings(context->design); n++) {
        Nesting *nesting = &((NestingState *)total)->nestings[n];
        const Nesting *other = &((const NestingState *)part)->nestings[n];
        if ((nesting->crossed |= other->crossed) || other->count + other->listed_count == 0)
            continue;
        if (!RESERVE(context->arena, nesting->clusters, nesting->count, other->count))
            return FAIL_MEMORY(context->error);
        TRY(reserve_cells(context, nesting, n % design_all_groupings(context->design)));
        for (size_t i = 0; i < other->listed_count && !nesting->crossed; i++) {
            uint64_t *known = &nesting->clusters[other->listed[i].cell];
            place_cell(known, other->listed[i].cluster);
            nesting->crossed = *known == CROSSED;
        }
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
    WIRE_ARRAY(wire, state->departures, count_departures(context->design));
    if (!WIRE_NEW(wire, state->nestings, count_nestings(context->design)))
        return;
    for (size_t n = 0; n < count_nestings(context->design); n++) {
        WIRE(wire, state->nestings[n].crossed);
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

bool departs_in_one_cluster(const NestingState *state, const Design *design, size_t value,
                            int usual) {
    for (size_t way = 0; way < design->cluster_count; way++) {
        uint64_t known = state->departures[departure_at(design, way, value, usual)];
        if (known != EMPTY && known != CROSSED)
            return true;
    }
    return false;
}

bool grouping_is_nested(const NestingState *state, const Design *design, size_t grouping) {
    for (size_t n = grouping; n < count_nestings(design); n += design_all_groupings(design)) {
        size_t cell = 0;
        while (cell < state->nestings[n].count && state->nestings[n].clusters[cell] != CROSSED)
            cell++;
        if (cell == state->nestings[n].count && !state->nestings[n].crossed)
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
