/* A batch with the design applied: what passes see. */
#pragma once

#include "design/machine.h"

typedef uint16_t RowIndex; /* within a batch */

/* One way to see a table's rows: through a design, with its values scaled as some fit chose. */
typedef struct {
    const Design *design;
    /* For each value, the power of two that it is multiplied by to keep its square within a
     * double's range. NULL, as nearly always, if each is 1. */
    const double *scales;
    const Learnt *learnt; /* NULL until a fit has found its means or knots, if it needs any */
} View;

bool view_equal(View a, View b);

static inline double value_scale(const double *scales, size_t value) {
    return scales ? scales[value] : 1;
}

/* The scale for a value whose largest magnitude is this. Within 2^100 of 1 there is room for
 * squares, inverses and low words. */
static inline double comfortable_scale(double largest) {
    bool comfortable = largest == 0 || (largest >= 0x1p-100 && largest < 0x1p101);
    return comfortable ? 1 : fmin(fmax(ldexp(1, -ilogb(largest)), 0x1p-1020), 0x1p1020);
}

/* Every array has an entry for each row of the batch, usable or not. An unusable row has a NaN key
 * and may hold anything else, such as NaN values and LEVEL_MISSING cells. */
typedef struct {
    const Design *design;
    const Batch *batch;
    const Machine *machine; /* that has just run on it */
    size_t count;
    bool all_usable;
    const double *keys;
    const double *second_keys;   /* NULL if the design has none */
    const Numbers *values;       /* finite, and scaled, in usable rows */
    const int32_t *const *cells; /* for each grouping */
    Numbers weights;             /* positive in usable rows; `high` is NULL if unweighted */
    const int32_t *categories;
    const int32_t *each; /* the levels of --each, or NULL */
} Rows;

static inline double row_weight(const Rows *rows, size_t row) {
    return rows->weights.high ? rows->weights.high[row] : 1;
}

static inline const int32_t *absorbed_levels(const Rows *rows, size_t factor) {
    return rows->cells[rows->design->grouping_count + factor];
}

/* The rows whose keys are in one interval, but for those whose second keys are in another. The
 * second key divides what the first selects: into folds within a fold, or into groups. */
typedef struct {
    Interval keys;
    Interval except; /* empty if it is zeroed */
} Subset;

static inline Subset subset_between(double from, double to) {
    return (Subset){.keys = {from, to, false}};
}

#define EVERY_ROW subset_between(-INFINITY, INFINITY)
#define NO_ROWS subset_between(0, 0)

static inline bool interval_is_empty(Interval interval) {
    return interval.from == interval.to && !interval.outside;
}

static inline bool interval_contains(Interval interval, double key) {
    return interval.outside ? (key < interval.from) | (key >= interval.to)
                            : (key >= interval.from) & (key < interval.to);
}

static inline bool subset_is_empty(Subset subset) {
    return interval_is_empty(subset.keys);
}

static inline bool subset_is_whole(Subset subset) {
    Interval keys = subset.keys;
    return keys.from == -INFINITY && keys.to == INFINITY && !keys.outside &&
           interval_is_empty(subset.except);
}

static inline bool subset_has_row(Subset subset, const Rows *rows, size_t row) {
    return interval_contains(subset.keys, rows->keys[row]) &&
           !(rows->second_keys && interval_contains(subset.except, rows->second_keys[row]));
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
    int64_t *missing;    /* for each request, the dropped rows that lacked it */
    int64_t *imputed;    /* for each request, the usable rows that lacked it; optional */
} Tally;

void tally_merge(Tally *total, const Tally *part, size_t request_count);

/* How much of a row to compute. With STAGE_KEYS, only the keys and the target are there, and a row
 * is usable if it passes `where` and has both. */
typedef enum { STAGE_ALL, STAGE_KEYS } Stage;

/* One thread's room for applying a design to batches. */
typedef struct RowMaker RowMaker;

typedef struct {
    View view;
    const taut_source *source;     /* for placing errors */
    const ColumnRequest *requests; /* the design's, bound to that source */
    Stage stage;
    bool precise;
} RowRecipe;

taut_status row_maker_new(const RowRecipe *recipe, Arena *arena, RowMaker **maker,
                          taut_error *error);

/* `rows` is valid until the next call. It adds to `tally`, whose `read` has the batch. */
taut_status rows_make(RowMaker *maker, const Batch *batch, Rows *rows, Tally *tally,
                      taut_error *error);
