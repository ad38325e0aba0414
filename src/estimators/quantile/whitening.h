/* A column that the others nearly determine would cost the solver digits, so it is replaced by a
 * stand-in: its residual from them, scaled to unit length. Each near dependency takes one stand-in,
 * and every other column stays as it is, so that factors stay sparse. */
#pragma once

#include "estimators/squares/normal.h"

typedef struct {
    size_t count;
    size_t *replaced; /* for each stand-in, its column */
    /* For each, its coefficients in the working basis of least squares. They are 0 for the columns
     * that earlier ones replaced. */
    NumbersOut *combinations;
    /* Where a level's own columns nearly determine its slope, as in poly(year, 2):g, the stand-in
     * combines only those. It is then 0 outside that level, and stays as sparse as the slope. */
    bool *local;
} StandIns;

/* With `thorough`, even mildly correlated dense columns are replaced. The intercept never is. */
taut_status stand_ins_find(const Job *job, const SquaresFit *fit, bool thorough, Arena *arena,
                           StandIns *found);
