/* A batch with the design applied: what passes see. */
#pragma once

#include "design/design.h"
#include "kernels/algebra.h"

typedef uint16_t RowIndex; /* within a batch */

/* Every array has an entry for each row of the batch, usable or not. An unusable row has a NaN key
 * and may hold anything else, such as NaN values and LEVEL_MISSING cells. */
typedef struct {
    const Batch *batch;
    size_t count;
    bool all_usable;
    const double *keys;
    const Numbers *values;       /* finite, and scaled, in usable rows */
    const int32_t *const *cells; /* for each grouping */
    Numbers weights;             /* positive in usable rows; `high` is NULL if unweighted */
    const Text *clusters;
    const int32_t *categories;
} Rows;

static inline double row_weight(const Rows *rows, size_t row) {
    return rows->weights.high ? rows->weights.high[row] : 1;
}

/* The rows whose keys lie in an interval, or outside it. */
typedef Interval Subset;

#define EVERY_ROW ((Subset){-INFINITY, INFINITY, false})

static inline bool subset_contains(Subset subset, double key) {
    return subset.outside ? (key < subset.from) | (key >= subset.to)
                          : (key >= subset.from) & (key < subset.to);
}

/* Lists the usable rows that are in `subset`, and returns how many there are. */
size_t rows_select(const Rows *rows, Subset subset, RowIndex selected[BATCH_ROWS]);

/* Each row's weight if it is usable and in `subset`, and otherwise 0. */
void rows_weigh(const Rows *rows, Subset subset, double weights[BATCH_ROWS]);

/* The keys of KEY_ROW or KEY_RANDOM, which depend on no cell. */
void keys_of_row_numbers(KeySpec key, int64_t first_row, size_t count, double *keys);

/* What became of the rows that were read. */
typedef struct {
    int64_t read;
    int64_t excluded;    /* by `where` */
    int64_t dropped;     /* for a missing cell or, when predicting, a term that is not finite */
    int64_t zero_weight; /* as in R, such rows count for nothing */
    int64_t *missing;    /* for each want, the dropped rows that lacked it */
} Tally;

void tally_merge(Tally *total, const Tally *part, size_t request_count);

/* How much of a row to compute. With STAGE_KEYS, only the keys and the target are there, and a row
 * is usable if it passes `where` and has both. */
typedef enum { STAGE_ALL, STAGE_KEYS } Stage;

/* One thread's room for applying a design to batches. */
typedef struct RowMaker RowMaker;

typedef struct {
    const Design *design;
    const taut_source *source;     /* for placing errors */
    const ColumnRequest *requests; /* the design's, bound to that source */
    Stage stage;
    bool precise;
} RowRecipe;

taut_status row_maker_new(const RowRecipe *recipe, Arena *arena, RowMaker **maker,
                          taut_error *error);

/* `rows` is valid until the next call. It adds to `tally`, apart from `read`. */
taut_status rows_make(RowMaker *maker, const Batch *batch, Rows *rows, Tally *tally,
                      taut_error *error);
