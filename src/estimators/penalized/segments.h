/* All that a penalized fit needs of its rows: each segment's means, and its deviations from them.
 *
 * Any training set is a union of segments, and its sums of products are theirs plus those of their
 * means (Chan, Golub and LeVeque, 1979). Nothing is subtracted, so no offset or outlier in one
 * segment costs another its digits. */
#pragma once

#include "estimators/penalized/folds.h"
#include "numeric/gram.h"

/* Its columns are the layout's, in the working basis, and then the target. */
typedef struct {
    double weight; /* 0 if it has no rows */
    double *means;
    double *squares; /* the weighted sum of squared deviations */
    /* The weighted sums of the deviations' products or, in a wide table, a row for each column's
     * deviations times the square roots of the weights. */
    Matrix deviations;
} Segment;

typedef struct {
    View view;
    TuningFolds folds;
    Team *team;  /* optional */
    Arena *home; /* of the layout */

    /* The outcome */
    Layout layout;
    int64_t rows;
    int64_t **cell_rows; /* as in FeatureSummary, in `home` */
    size_t *cell_counts;
    bool wide; /* it has more columns than rows */
    Segment items[MOST_SEGMENTS];
} Segments;

static inline size_t segments_count(const Segments *segments) {
    return segments->folds.cut_count + 1;
}

static inline size_t segments_width(const Segments *segments) {
    return segments->layout.count + 1;
}

/* Each fills in the outcome, from one Gram state for each segment or from at least one row. */
taut_status segments_of_sums(Arena *arena, const Gram *grams, Segments *segments,
                             taut_error *error);
taut_status segments_of_rows(Arena *arena, RowList rows, Segments *segments, taut_error *error);

/* The same in the layout that `segments` has already, whose centres it sets. */
taut_status segments_in_layout(Arena *arena, RowList rows, Segments *segments, taut_error *error);

/* ---- For the two files that make them ------------------------------------------------------- */

/* Makes `cell_rows`, with no rows. */
taut_status segments_list_cells(Segments *segments, taut_error *error);

/* Once they are counted: the layout, with empty ranges. */
taut_status segments_lay_out(Segments *segments, taut_error *error);

/* Gives each segment room for its means and squares, and unless it is wide for its products. */
taut_status segments_allocate(Arena *arena, Segments *segments, taut_error *error);
