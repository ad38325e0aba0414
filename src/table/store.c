#include "table/store_parts.h"

#include <stdlib.h>

enum { SMALL_SLAB = 64 << 10 };

/* ---- Columns -------------------------------------------------------------------------------- */

static uint64_t sorting_key(const ColumnRequest *request) {
    return (uint64_t)request->column << 16 | (uint64_t)request->type << 2 |
           (uint64_t)(request->form == FORM_NUMBERS) << 1 | request->local;
}

static int compare_requests(const void *left, const void *right) {
    uint64_t a = sorting_key(left);
    uint64_t b = sorting_key(right);
    if (a == b) {
        a = (uintptr_t)((const ColumnRequest *)left)->trained;
        b = (uintptr_t)((const ColumnRequest *)right)->trained;
    }
    return (a > b) - (a < b);
}

const ColumnRequest *store_find(const Store *store, const ColumnRequest *request) {
    if (request->form == FORM_CELLS)
        return NULL;
    return bsearch(request, store->kept.items, store->kept.count, sizeof *request,
                   compare_requests);
}

/* Labels are asked for where there may be one for every row. Collecting those would take longer
 * than reading them again, so the store gives up early. */
static size_t most_levels(const ColumnRequest *request) {
    return request->form == FORM_LABELS ? 1 << 16 : SIZE_MAX;
}

static bool is_shared(const Levels *levels) {
    return levels && levels_are_unlimited(levels);
}

static taut_status choose_columns(Store *store, const ColumnRequests *kept, taut_error *error) {
    Arena *arena = &store->head.arena;
    ColumnRequest *items = NEW_COPY(arena, ColumnRequest, kept->items, kept->count);
    store->levels_paid = NEW(arena, size_t, kept->count);
    TRY(arena_check(arena, error));
    qsort(items, kept->count, sizeof *items, compare_requests);
    size_t count = 0;
    for (size_t i = 0; i < kept->count; i++) {
        ColumnRequest request = items[i];
        if (request.form == FORM_CELLS ||
            (count > 0 && compare_requests(&request, &items[count - 1]) == 0))
            continue;
        request.name = store->inner->schema.columns[request.column].name;
        if (!is_shared(request.levels))
            request.levels = NULL;
        if (request.form != FORM_NUMBERS && !request.levels) {
            request.levels = levels_new(arena, request.name, most_levels(&request));
            request.form = FORM_CODES;
        }
        items[count++] = request;
    }
    store->kept = (ColumnRequests){.items = items, .count = count};
    return arena_check(arena, error);
}

/* ---- Memory --------------------------------------------------------------------------------- */

static void pay_for_new_levels(Store *store) {
    enum { LEVEL_BYTES = 256 }; /* at worst, in a dictionary's tables, besides the label */
    for (size_t i = 0; i < store->kept.count; i++) {
        Levels *levels = store->kept.items[i].levels;
        size_t *paid = &store->levels_paid[i];
        for (size_t count = levels && !is_shared(levels) ? levels_count(levels) : 0; *paid < count;
             ++*paid)
            store->spent += LEVEL_BYTES + levels_label(levels, (int32_t)*paid).length;
    }
}

/* With small pages, the faults would take longer than all the packing. */
static char *allocate_slab(size_t bytes) {
    char *slab = aligned_alloc(bytes == HUGE_PAGE ? HUGE_PAGE : CACHE_LINE, bytes);
    if (slab && bytes == HUGE_PAGE)
        prefer_huge_pages(slab, bytes);
    return slab;
}

bool store_replace_slab(Store *store, Slab *slab, size_t least_bytes) {
    size_t bytes = size_max(store->slab_bytes, least_bytes);
    monitor_enter(&store->monitor);
    pay_for_new_levels(store);
    char *memory = store->spent + bytes <= store->budget ? allocate_slab(bytes) : NULL;
    bool given = memory && arena_defer(&store->head.arena, free, memory);
    if (given) {
        *slab = (Slab){memory, bytes};
        store->spent += bytes;
    }
    store->closed |= !given;
    monitor_leave(&store->monitor);
    return given;
}

bool store_is_open(Store *store) {
    monitor_enter(&store->monitor);
    bool open = !store->closed;
    monitor_leave(&store->monitor);
    return open;
}

void store_close(Store *store) {
    monitor_enter(&store->monitor);
    store->closed = true;
    monitor_leave(&store->monitor);
}

/* ---- The source ----------------------------------------------------------------------------- */

static taut_status prepare(taut_source *source, const ColumnRequests *requests, taut_error *error) {
    Store *store = (Store *)source;
    taut_source *inner = store->inner;
    source->cursor_columns = store_is_open(store) ? store->kept.count : 0;
    if (!inner->kind->prepare)
        return TAUT_OK;
    /* A fault in a kept column waits for the scan that asks for it. */
    taut_error unasked;
    if (store_is_open(store) && inner->kind->prepare(inner, &store->kept, &unasked) != TAUT_OK)
        store_close(store);
    return inner->kind->prepare(inner, requests, error);
}

static taut_status conclude(taut_source *source, const ColumnRequests *requests,
                            taut_error *error) {
    taut_source *inner = ((Store *)source)->inner;
    if (inner->kind->conclude)
        TRY(inner->kind->conclude(inner, requests, error));
    source->facts = inner->facts;
    source->fact_count = inner->fact_count;
    return TAUT_OK;
}

static void add_notes(const taut_source *source, Notes *notes) {
    const taut_source *inner = ((const Store *)source)->inner;
    if (inner->kind->add_notes)
        inner->kind->add_notes(inner, notes);
}

static Place place(const taut_source *source, int64_t line) {
    return source_place(((const Store *)source)->inner, line);
}

static const SourceKind store_kind = {
    .prepare = prepare,
    .open_cursor = store_open_cursor,
    .seek = store_seek,
    .next = store_next,
    .conclude = conclude,
    .add_notes = add_notes,
    .place = place,
};

static void destroy_monitor(void *monitor) {
    monitor_destroy(monitor);
}

static taut_status set_up(Store *store, const ColumnRequests *kept, taut_error *error) {
    enum { FEW_CELLS = 500000, FEWEST_SLABS = 16 };
    Arena *arena = &store->head.arena;
    size_t units = store->head.unit_count;
    double cells = (double)store->head.row_estimate * (double)kept->count;
    size_t share = store->budget / FEWEST_SLABS / CACHE_LINE * CACHE_LINE;
    store->slab_bytes = size_min(cells > FEW_CELLS ? HUGE_PAGE : SMALL_SLAB, share);
    store->units = NEW(arena, StoredUnit, units);
    store->spent = units * sizeof(StoredUnit);
    monitor_init(&store->monitor);
    arena_defer(arena, destroy_monitor, &store->monitor);
    return choose_columns(store, kept, error);
}

taut_status store_new(taut_source *inner, const ColumnRequests *kept, size_t budget,
                      taut_source **store, taut_error *error) {
    *store = NULL;
    if (inner->unit_rows || inner->kind->run_scan || inner->kind == &store_kind)
        return TAUT_OK;
    Store *self = (Store *)source_new(&store_kind, sizeof *self);
    if (!self)
        return FAIL_MEMORY(error);
    Arena arena = self->head.arena;
    *self = (Store){.head = *inner, .inner = inner, .budget = budget};
    self->head.kind = &store_kind;
    self->head.arena = arena;
    taut_status status = set_up(self, kept, error);
    if (status == TAUT_OK)
        *store = &self->head;
    else
        taut_source_free(&self->head);
    return status;
}
