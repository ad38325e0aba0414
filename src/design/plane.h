/* A linear function of rows: a fit's coefficients, ready to be applied to batches. */
#pragma once

#include "design/layout.h"

typedef struct {
    Layout layout;
    Dd *coefficients; /* in the working basis; 0 for an aliased column */
    /* Doubles would lose digits to cancellation: scan with low words, and sum in double-double. */
    bool precise;
} Plane;

/* Each fills `out` for every row of the batch, with NaN where a level is unseen, and with anything
 * for an unusable row. Residuals are in the target's scaled units, predictions in the user's. */
void plane_residuals(const Plane *plane, const Design *design, const Rows *rows, double *out);
void plane_predictions(const Plane *plane, const Design *design, const Rows *rows, double *out);

/* The same for the plane's own height in the working basis. */
void plane_heights(const Plane *plane, const Design *design, const Rows *rows, double *out);

/* A level that a fit never saw, as an example for a note. */
typedef struct {
    int32_t grouping, cell;
} UnseenCell;

/* Why a usable row has no prediction. */
UnseenCell plane_unseen(const Plane *plane, const Design *design, const Rows *rows, size_t row);

/* The target less `level`, which is in its scaled units. */
void target_deviations(const Design *design, const Rows *rows, Dd level, double *out);

/* Between the working basis and the user's units. `coefficients` has one entry for each column. */
void plane_to_user(const Plane *plane, const Design *design, Dd *coefficients);
void plane_from_user(Plane *plane, const Design *design, const Dd *coefficients);

/* The same change of units for anything measured like a coefficient, such as its standard error. */
Dd plane_in_user_units(const Plane *plane, const Design *design, size_t column, Dd value);

void plane_transfer(Wire *wire, Plane *plane);
