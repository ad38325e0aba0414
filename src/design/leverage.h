/* How far rows lie from the fitted ones: x' C x, with C the inverse of X'WX. Times a fitted row's
 * weight, it is that row's entry on the hat matrix's diagonal. */
#pragma once

#include "design/linear.h"
#include "numeric/inverse.h"

/* Fills `out` for every row of the batch, with NaN where a level is unseen, and with anything for
 * an unusable row. */
void leverage_of_rows(const LinearPredictor *linear, const Inverse *inverse, const Design *design,
                      const Rows *rows, double *out);

/* Where one thread multiplies many dense columns as matrices, which is several times faster. */
typedef struct {
    Matrix triangle;      /* C among the dense values: the upper triangle, with half the diagonal */
    Matrix columns, rows; /* some of a batch's centred values, and their transpose */
    Matrix lines;         /* the triangle times those */
} LeverageRoom;

/* Readies a zeroed room, unless that is done or would not pay. */
taut_status leverage_room_prepare(Arena *arena, const LinearPredictor *linear,
                                  const Inverse *inverse, LeverageRoom *room, taut_error *error);

/* As leverage_of_rows. */
void leverage_in_room(const LeverageRoom *room, const LinearPredictor *linear,
                      const Inverse *inverse, const Design *design, const Rows *rows, double *out);

/* The same for one row, as layout_row gives it, in doubles. */
double leverage_of_entries(const Inverse *inverse, const Entry *entries, size_t count);

/* Whether a hat value is 1 but for rounding: the fit passes through that row whatever its target,
 * so nothing that divides by 1 - hat is defined. */
static inline bool leverage_is_total(double hat) {
    return hat > 1 - 1e-10;
}
