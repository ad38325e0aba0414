/* A cursor never reports bad data on its own account. If it meets any while it records or replays a
 * unit, it goes back to read the unit plainly, and the scan meets just what it would have anyway.
 */
#include "table/store_parts.h"

typedef enum {
    PLAIN,     /* the inner source gives the scan's own columns */
    RECORDING, /* the inner source gives the kept columns */
    REPLAYING,
} Mode;

enum { UNTRANSLATED = INT32_MIN };

/* Makes one of the scan's columns from a kept one. */
typedef struct {
    const ColumnRequest *request, *kept;
    NumbersOut numbers;
    int32_t *codes;
    Text *texts;

    /* For each of the store's codes, from LEVEL_MISSING up, the scan's code. A scan that asks
     * for labels keeps the store's codes. */
    int32_t *known_codes;
    Text *known_labels;
    size_t known_capacity;
} Supplier;

typedef struct {
    Cursor head;
    Store *store;
    Arena *arena;
    const ColumnRequests *requests;
    ColumnRequests kept;   /* as precise as the scan */
    Cursor *plain, *whole; /* of the inner source, for those two; opened when first needed */
    bool all_kept;         /* are the scan's columns */
    Supplier *suppliers;
    Column *columns;
    int64_t lines[BATCH_ROWS];
    Slab slab;

    /* The unit being read */
    Mode mode;
    size_t unit;
    Position start;
    bool guessed;
    size_t batches_given;
    const PackedBatch *first, **link; /* of the recording; `link` is NULL if room ran out */
    const PackedBatch *upcoming;      /* of the replay */
} StoreCursor;

taut_status store_open_cursor(const taut_source *source, const ColumnRequests *requests,
                              Arena *arena, Cursor **opened, taut_error *error) {
    StoreCursor *self = NEW(arena, StoreCursor, 1);
    Supplier *suppliers = NEW(arena, Supplier, requests->count);
    Column *columns = NEW(arena, Column, requests->count);
    TRY(arena_check(arena, error));
    Store *store = (Store *)source;
    *self = (StoreCursor){
        .store = store,
        .arena = arena,
        .requests = requests,
        .kept = {store->kept.items, store->kept.count, requests->precise},
        .all_kept = true,
        .suppliers = suppliers,
        .columns = columns,
    };
    for (size_t i = 0; i < requests->count && self->all_kept; i++) {
        const ColumnRequest *request = &requests->items[i];
        Supplier *supplier = &suppliers[i];
        *supplier = (Supplier){.request = request, .kept = store_find(store, request)};
        self->all_kept = supplier->kept != NULL;
        /* The spare line keeps columns from all falling in the same sets of the cache. */
        const size_t room = BATCH_ROWS + CACHE_LINE / sizeof(double);
        if (request->form == FORM_NUMBERS)
            supplier->numbers =
                (NumbersOut){NEW_RAW(arena, double, room),
                             requests->precise ? NEW_RAW(arena, double, room) : NULL};
        else
            supplier->codes = NEW_RAW(arena, int32_t, BATCH_ROWS);
        if (request->form == FORM_LABELS)
            supplier->texts = NEW_RAW(arena, Text, BATCH_ROWS);
    }
    *opened = &self->head;
    return arena_check(arena, error);
}

/* ---- Levels --------------------------------------------------------------------------------- */

static bool grow_known(Supplier *supplier, size_t needed, Arena *arena) {
    size_t before = supplier->known_capacity;
    size_t label_capacity = before;
    if ((supplier->texts && !RESERVE(arena, supplier->known_labels, label_capacity, needed)) ||
        !RESERVE(arena, supplier->known_codes, supplier->known_capacity, needed))
        return false;
    for (size_t i = before; i < supplier->known_capacity; i++)
        supplier->known_codes[i] = UNTRANSLATED;
    return true;
}

static taut_status learn_level(Supplier *supplier, int32_t own, Arena *arena, taut_error *error) {
    size_t index = (size_t)(own - LEVEL_MISSING);
    if (!grow_known(supplier, index + 1, arena))
        return FAIL_MEMORY(error);
    Text label = own == LEVEL_MISSING ? text_of("") : levels_label(supplier->kept->levels, own);
    int32_t code = own;
    if (supplier->texts)
        supplier->known_labels[index] = label;
    else if (own != LEVEL_MISSING)
        TRY(levels_intern(supplier->request->levels, label, &code, error));
    supplier->known_codes[index] = code;
    return TAUT_OK;
}

/* Stops at the first code that is new to the supplier, and returns its row. */
static size_t translate(const Supplier *supplier, const int32_t *own, size_t row, size_t rows) {
    for (; row < rows; row++) {
        size_t index = (uint32_t)(own[row] - LEVEL_MISSING);
        if (index >= supplier->known_capacity || supplier->known_codes[index] == UNTRANSLATED)
            break;
        supplier->codes[row] = supplier->known_codes[index];
    }
    return row;
}

/* `own` may be the supplier's codes, which it then overwrites. */
static taut_status supply_levels(Supplier *supplier, const int32_t *own, size_t rows, Arena *arena,
                                 Column *column, taut_error *error) {
    if (supplier->request->levels == supplier->kept->levels) {
        *column = (Column){.codes = own};
        return TAUT_OK;
    }
    for (size_t row = 0; (row = translate(supplier, own, row, rows)) < rows;)
        TRY(learn_level(supplier, own[row], arena, error));
    for (size_t row = 0; supplier->texts && row < rows; row++)
        supplier->texts[row] = supplier->known_labels[supplier->codes[row] - LEVEL_MISSING];
    *column =
        supplier->texts ? (Column){.texts = supplier->texts} : (Column){.codes = supplier->codes};
    return TAUT_OK;
}

/* ---- The three ways to read ----------------------------------------------------------------- */

static size_t kept_index(const StoreCursor *self, const Supplier *supplier) {
    return (size_t)(supplier->kept - self->kept.items);
}

static taut_status read_plainly(StoreCursor *self, Batch *batch, taut_error *error) {
    TRY(self->store->inner->kind->next(self->plain, batch, error));
    self->head.position = self->plain->position;
    return TAUT_OK;
}

static void keep_batch(StoreCursor *self, const Batch *batch) {
    Position start = self->start;
    if (batch->rows == 0) {
        Position end = self->head.position;
        self->store->units[self->unit] = (StoredUnit){
            .complete = true,
            .precise = self->kept.precise,
            .start = start.offset,
            .end = {end.offset, end.row - start.row, end.line - start.line},
            .first = self->first,
        };
        return;
    }
    PackedBatch *stored = store_pack(self->store, &self->slab, batch, start.line);
    *self->link = stored;
    self->link = stored ? &stored->next : NULL;
}

static taut_status record(StoreCursor *self, Batch *batch, taut_error *error) {
    TRY(self->store->inner->kind->next(self->whole, batch, error));
    self->head.position = self->whole->position;
    if (self->link)
        keep_batch(self, batch);
    for (size_t i = 0; i < self->requests->count && batch->rows > 0; i++) {
        Supplier *supplier = &self->suppliers[i];
        Column *column = &self->columns[i];
        *column = batch->columns[kept_index(self, supplier)];
        if (supplier->codes)
            TRY(supply_levels(supplier, column->codes, batch->rows, self->arena, column, error));
    }
    batch->columns = self->columns;
    return TAUT_OK;
}

static taut_status replay(StoreCursor *self, Batch *batch, taut_error *error) {
    const PackedBatch *stored = self->upcoming;
    *batch = (Batch){.columns = self->columns, .first_row = self->head.position.row};
    if (!stored) {
        self->head.position = position_advanced(self->store->units[self->unit].end, self->start);
        return TAUT_OK;
    }
    batch->rows = stored->rows;
    batch->first_line = stored->first_line + self->start.line;
    batch->lines = stored->lines ? self->lines : NULL;
    for (size_t row = 0; stored->lines && row < stored->rows; row++)
        self->lines[row] = stored->lines[row] + self->start.line;

    for (size_t i = 0; i < self->requests->count; i++) {
        Supplier *supplier = &self->suppliers[i];
        const PackedColumn *packed = &stored->columns[kept_index(self, supplier)];
        Column *column = &self->columns[i];
        if (supplier->codes) {
            unpack_codes(packed, stored->rows, supplier->codes);
            TRY(supply_levels(supplier, supplier->codes, stored->rows, self->arena, column, error));
        } else {
            column->numbers = unpack_numbers(packed, stored->rows, supplier->numbers);
        }
    }
    self->upcoming = stored->next;
    self->head.position.row += (int64_t)stored->rows;
    return TAUT_OK;
}

/* ---- Choosing one --------------------------------------------------------------------------- */

static taut_status seek_inner(StoreCursor *self, Mode mode, const Position *start,
                              taut_error *error) {
    const taut_source *inner = self->store->inner;
    Cursor **cursor = mode == PLAIN ? &self->plain : &self->whole;
    if (!*cursor) {
        Cursor *opened = NULL;
        TRY(inner->kind->open_cursor(inner, mode == PLAIN ? self->requests : &self->kept,
                                     self->arena, &opened, error));
        *cursor = opened;
    }
    TRY(inner->kind->seek(*cursor, self->unit, start, error));
    self->mode = mode;
    self->head.position = self->start = (*cursor)->position;
    self->first = NULL;
    self->link = &self->first;
    return TAUT_OK;
}

static bool start_replay(StoreCursor *self, Position start) {
    const StoredUnit *unit = &self->store->units[self->unit];
    if (!self->all_kept || !unit->complete || unit->start != start.offset ||
        (self->requests->precise && !unit->precise))
        return false;
    self->mode = REPLAYING;
    self->head.position = self->start = start;
    self->upcoming = unit->first;
    return true;
}

/* Unless a guess may be to blame, a later recording would only fail again. */
static taut_status seek_again_plainly(StoreCursor *self, const Position *start, taut_error *error) {
    if (!self->guessed)
        store_close(self->store);
    return seek_inner(self, PLAIN, start, error);
}

taut_status store_seek(Cursor *head, size_t unit, const Position *start, taut_error *error) {
    StoreCursor *self = (StoreCursor *)head;
    self->unit = unit;
    self->guessed = !start && unit > 0;
    self->batches_given = 0;
    if (start && start_replay(self, *start))
        return TAUT_OK;
    bool recording = self->all_kept && store_is_open(self->store);
    taut_status status = seek_inner(self, recording ? RECORDING : PLAIN, start, error);
    if (recording && status == TAUT_BAD_DATA)
        return seek_again_plainly(self, start, error);
    if (status == TAUT_OK)
        start_replay(self, self->start);
    return status;
}

static taut_status fall_back(StoreCursor *self, Batch *batch, taut_error *error) {
    Position start = self->start;
    TRY(seek_again_plainly(self, self->guessed ? NULL : &start, error));
    for (size_t i = 0; i <= self->batches_given; i++)
        TRY(read_plainly(self, batch, error));
    return TAUT_OK;
}

taut_status store_next(Cursor *head, Batch *batch, taut_error *error) {
    StoreCursor *self = (StoreCursor *)head;
    if (self->mode == PLAIN)
        return read_plainly(self, batch, error);
    taut_error fault;
    taut_status status =
        self->mode == REPLAYING ? replay(self, batch, &fault) : record(self, batch, &fault);
    if (status == TAUT_BAD_DATA)
        return fall_back(self, batch, error);
    if (status != TAUT_OK)
        *error = fault;
    self->batches_given++;
    return status;
}
