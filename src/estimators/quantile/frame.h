/* The coordinates in which a quantile fit works, and the reading of batches as points in them.
 *
 * The solver has doubles only, so the frame removes whatever would cost them digits. An offset far
 * above a column's spread is taken off. If the fit is nearly perfect, the target becomes its
 * residual from least squares. A column that others nearly determine gives way to a stand-in: see
 * whitening.h. Most data needs none of this, and is used where it lies. */
#pragma once

#include "design/linear.h"
#include "estimators/quantile/points.h"

/* A block's part in a point, by cell. */
typedef struct {
    size_t block;
    size_t cell_count;
    int32_t *slots;
    double *presence; /* 1 if the cell has a coordinate, otherwise 0 */
    double *scales;
    Dd *combination; /* NULL, or the coefficients of a sum of columns that gives its values */
} FrameEntry;

typedef struct {
    Subset rows;
    PointShape shape;
    bool precise; /* scans must give low words */

    LinearPredictor base; /* its layout has the centres; its coefficients are 0 unless `rebased` */
    bool rebased;
    double floor; /* the targets' absolute error */

    size_t *columns; /* for each coordinate, the layout's column that it is or stands in for */
    FrameEntry *entries;
    /* For each coordinate, NULL or its stand-in's coefficient for each column of the layout. Only
     * the dense coordinates' are transferred. */
    Dd **stand_ins;

    const double *preference; /* among equal optima, as in QuantileProblem; not transferred */

    /* A row's spread is its leverage per unit of weight, taken as if the columns were orthogonal:
     * the sum of `least_spread` and each scale * (value - mean)^2. */
    double *means, *scales; /* for each dense coordinate; the intercept's mean is 1 */
    double least_spread;
    double total_leverage; /* of all rows */
    double mean_weight;
} Frame;

/* No row's (x . move)^2 exceeds this times its spread. */
double frame_squared_length(const Frame *frame, const double *move);

void frame_transfer(Wire *wire, Frame *frame);

/* One thread's room for reading batches. */
typedef struct {
    double ones[BATCH_ROWS], spreads[BATCH_ROWS]; /* first, to start on a cache line */
    const Frame *frame;
    const Design *design;

    /* The batch's rows that are in the frame. Targets and weights are filled in; the other fields
     * are room for the caller, through frame_reader_field. */
    Points points;
    RowIndex selected[BATCH_ROWS]; /* unless all rows are */
    bool all_selected;

    Matrix room; /* a row for each column of the points */
    int32_t *slot_room;
} FrameReader;

taut_status frame_reader_new(const Frame *frame, const Design *design, Arena *arena,
                             FrameReader **reader, taut_error *error);

/* The points are valid as long as `rows`. */
void frame_read(FrameReader *reader, const Rows *rows);

/* Fills in the spreads and leverages of the points just read and, in the same loop, does what
 * points_apply does. */
void frame_measure(FrameReader *reader, const Rows *rows, const double *coefficients,
                   double *heights, double *sizes);

/* Points the field at the reader's own room, and returns that. */
double *frame_reader_field(FrameReader *reader, PointField field);

static inline size_t frame_reader_row(const FrameReader *reader, size_t point) {
    return reader->all_selected ? point : reader->selected[point];
}
