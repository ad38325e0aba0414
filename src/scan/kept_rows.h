/* Copies of rows, for a method that needs them in memory, and the pass that makes them. */
#pragma once

#include "scan/pass.h"

/* Some of a batch's rows, all usable. They have no batch, clusters or categories. */
typedef struct KeptBatch {
    Rows rows;
    struct KeptBatch *next;
} KeptBatch;

/* A zeroed one is empty. */
typedef struct {
    KeptBatch *first, *last;
    size_t count; /* of rows */
    Arena *arena; /* of a total's batches */
} KeptBatches;

typedef struct {
    const Rows *batch;
    size_t row;
} RowPlace;

typedef struct {
    RowPlace *rows;
    size_t count;
} RowList;

static inline double place_key(RowPlace at) {
    return at.batch->keys[at.row];
}

/* Copies the `count` rows that are listed, in order, in `selected`. */
taut_status kept_rows_add(const PassContext *context, KeptBatches *kept, const Rows *rows,
                          const RowIndex *selected, size_t count);

typedef struct {
    Subset rows;
    bool precise;
    size_t expected_rows; /* optional */
} KeepRequest;

/* Its state is KeptBatches. */
extern const PassKind keep_pass;
