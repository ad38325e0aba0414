/* What the files of the column store share.
 *
 *   store.c          the source, its columns and its memory
 *   store_batch.c    packs and unpacks batches
 *   store_cursor.c   chooses, unit by unit, between replaying, recording and reading plainly
 *
 * The store has dictionaries of its own, and cursors translate its codes. So what it holds serves
 * any design, and is unharmed when a design's dictionary is truncated. An unlimited dictionary
 * never is, and is too large to have twice, so the store shares it. */
#pragma once

#include "base/system.h"
#include "kernels/packing.h"
#include "table/store.h"

typedef struct {
    const char *bytes;
    unsigned bits;  /* of each word */
    int16_t places; /* or NOT_DECIMALS for plain doubles, which their low words follow */
    bool has_low;
} PackedColumn;

/* Its lines are counted from the start of its unit. */
typedef struct PackedBatch {
    const struct PackedBatch *next;
    size_t rows;
    int64_t first_line;
    const int64_t *lines;
    PackedColumn columns[];
} PackedBatch;

/* A unit that was read from a wrong guess is harmless: no scan that counts asks for that start. */
typedef struct {
    bool complete, precise;
    uint64_t start; /* offset */
    Position end;   /* with rows and lines counted from the start */
    const PackedBatch *first;
} StoredUnit;

typedef struct {
    taut_source head;
    taut_source *inner;
    ColumnRequests kept; /* numbers and codes, sorted */
    StoredUnit *units;   /* a scan has one thread on a unit at a time */
    size_t slab_bytes;

    Monitor monitor; /* guards the rest, and the head's arena */
    size_t budget, spent;
    size_t *levels_paid; /* for each kept column, how many of its levels `spent` includes */
    bool closed;         /* it records no more units */
} Store;

/* What is left of the memory that one cursor fills. */
typedef struct {
    char *next;
    size_t room;
} Slab;

/* Which kept column can answer `request`, or NULL. */
const ColumnRequest *store_find(const Store *store, const ColumnRequest *request);

/* These three are safe on any thread. A store closes when it has no more memory to give. */
bool store_replace_slab(Store *store, Slab *slab, size_t least_bytes);
bool store_is_open(Store *store);
void store_close(Store *store);

/* Packs a batch of the kept columns, whose unit starts on `line`. NULL if there is no room. */
PackedBatch *store_pack(Store *store, Slab *slab, const Batch *batch, int64_t line);

/* `out` has room for BATCH_ROWS. The result has low words if both it and the column do. */
Numbers unpack_numbers(const PackedColumn *column, size_t rows, NumbersOut out);
void unpack_codes(const PackedColumn *column, size_t rows, int32_t *codes);

taut_status store_open_cursor(const taut_source *source, const ColumnRequests *requests,
                              Arena *arena, Cursor **opened, taut_error *error);
taut_status store_seek(Cursor *head, size_t unit, const Position *start, taut_error *error);
taut_status store_next(Cursor *head, Batch *batch, taut_error *error);
