/* What one fit has learnt from its rows: the levels that it saw, and the scale, centre and range of
 * each value. From those come the columns of its model matrix, named and in R's order. Choosing
 * contrasts is choosing which of a block's cells get a column.
 *
 * Fits work in a basis in which they are well behaved: values are scaled and, when
 * there is an intercept, the dense values and the target have a centre taken off. Only reported
 * coefficients and predictions are in the user's units. */
#pragma once

#include "design/rows.h"

enum { DENSE_BLOCK = -1, INTERCEPT = -1, NO_CELL = -1 };

typedef struct {
    int32_t block; /* or DENSE_BLOCK */
    /* A dense value or INTERCEPT; or the block's cell, NO_CELL if no row was in it. */
    int32_t index;
} ColumnOrigin;

enum { CELL_IS_REFERENCE = -1, CELL_UNSEEN = -2 };

typedef struct {
    int32_t *columns;  /* for each cell, its column or one of the above */
    size_t cell_count; /* later cells are unseen */
} BlockColumns;

/* The levels of a factor that a fit has seen, the reference first. */
typedef struct {
    Text *labels;
    size_t count;
    int32_t *ranks; /* for each code that was seen, its place in `labels` */
} LevelOrder;

typedef struct {
    size_t count;
    bool intercept; /* if so, it is column 0 */
    ColumnOrigin *origins;
    const char **names; /* not transferred */
    LevelOrder *orders; /* for each of the formula's variables that is a factor; not transferred */
    BlockColumns *blocks;
    size_t block_count;
    double *centres;        /* for each dense value, then the target */
    int32_t *dense_columns; /* for each dense value, its column */
    size_t dense_count;
    const double *scales; /* as in View */
    const Learnt *learnt;
    ValueRange *ranges; /* of each value, scaled; NULL in a model of format 1 or 2 */
    size_t value_count;
    /* Some columns may have determined others in the fitted rows. If so, this is a combination of
     * the uncentred columns that is 0 only in rows where they still do. Any other row has no
     * prediction, since that would depend on which of the columns were left without estimates. */
    Dd *dependency;
} Layout;

/* How far from 0 a dependency may be in a row that keeps it. */
static const double DEPENDENCY_TOLERANCE = 1e-6;

/* A residual below this share of the target is only the low words' rounding, and is given as 0. */
static const double PERFECT_FIT = 0x1p-86;

/* Which cells of a grouping the fitted rows were in. */
typedef struct {
    const bool *seen;
    size_t count;
} CellsSeen;

/* From the rows in each of `counts[g]` cells of each grouping. A failure stays with the arena. */
const CellsSeen *cells_seen(Arena *arena, int64_t *const *rows, const size_t *counts,
                            size_t groupings);

/* Whether a factor has a reference level, which gets no column where other terms span it. */
typedef enum { AGAINST_REFERENCE, EVERY_LEVEL } Coding;

/* `seen` has an entry for each grouping. The centres are left at 0. */
taut_status layout_build(Arena *arena, View view, const CellsSeen *seen, Coding coding,
                         Layout *layout, taut_error *error);

static inline int32_t layout_column_of(const BlockColumns *block, int32_t cell) {
    return (size_t)cell < block->cell_count ? block->columns[cell] : CELL_UNSEEN;
}

/* How a design's rows must be seen for the layout to apply. */
static inline View layout_view(const Layout *layout, const Design *design) {
    return (View){design, layout->scales, layout->learnt};
}

static inline double layout_target_scale(const Layout *layout) {
    return value_scale(layout->scales, layout->dense_count);
}

/* The design's value that a column holds, or a negative number if its entries are 1. */
int layout_value(const Layout *layout, const Design *design, size_t column);

/* What is taken off a column's scaled values. */
double layout_centre(const Layout *layout, size_t column);

/* What a column's values were multiplied by. */
double layout_scale(const Layout *layout, const Design *design, size_t column);

typedef struct {
    size_t column;
    Dd value;
} Entry;

static inline size_t layout_most_entries(const Layout *layout) {
    return 1 + layout->dense_count + layout->block_count;
}

/* A usable row of the model matrix in the working basis, as the entries that can be other than 0.
 * Returns false if the row has a level that the fit never saw. */
bool layout_row(const Layout *layout, const Design *design, const Rows *rows, size_t row,
                Entry *entries, size_t *count);

void layout_transfer(Wire *wire, Layout *layout);
