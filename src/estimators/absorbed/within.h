/* The columns less their effects: what varies within the absorbed levels. They are never stored,
 * but made from the rows in each pass. */
#pragma once

#include "design/layout.h"
#include "estimators/absorbed/census.h"
#include "estimators/absorbed/level_totals.h"
#include "kernels/absorbed.h"
#include "numeric/matrix.h"

/* The columns are the probe (see gradients.h), the layout's, and the target, in panels of four. */
enum { FIRST_FEATURE = 1 };

typedef struct {
    Layout layout;
    Subset rows;
    Numbering numbering;
    Quad *effects; /* for each panel, a run with an entry for each level */
    bool precise;
} Demeaning;

static inline size_t target_column(const Demeaning *demeaning) {
    return FIRST_FEATURE + demeaning->layout.count;
}

static inline size_t panel_count(const Demeaning *demeaning) {
    return target_column(demeaning) / QUAD_LANES + 1;
}

static inline size_t effect_count(const Demeaning *demeaning) {
    return panel_count(demeaning) * numbering_end(demeaning->numbering);
}

static inline double effect_on(const Demeaning *demeaning, size_t column, size_t level) {
    size_t first = column / QUAD_LANES * numbering_end(demeaning->numbering);
    return demeaning->effects[first + level][column % QUAD_LANES];
}

void demeaning_transfer(Wire *wire, Demeaning *demeaning);

/* The selected rows of a batch. */
typedef struct {
    RowIndex selected[BATCH_ROWS];
    LevelRows rows;
    double *weights; /* NULL if there are none */
    Matrix columns;  /* a row for each column */
    Matrix spare;    /* of the same size, for the caller */
} Demeaned;

taut_status demeaned_new(const PassContext *context, const Demeaning *demeaning,
                         Demeaned **demeaned);

/* For the rows that `out` lists. */
taut_status demean(const Demeaning *demeaning, const Rows *rows, Demeaned *out, taut_error *error);

/* ---- The pass that sums them ---------------------------------------------------------------- */

typedef struct {
    Demeaning demeaning;
    bool with_products;
} WithinRequest;

typedef struct {
    LevelTotals totals; /* D'Wx */
    Matrix products;    /* the lower triangle of x'Wx */
    ValueRange probe;
    Demeaned *batch;
} WithinSums;

extern const PassKind within_pass;
