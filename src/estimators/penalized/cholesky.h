/* The Cholesky factor L of G + ridge * I, over a set of columns that changes. */
#pragma once

#include "estimators/penalized/path.h"

typedef struct {
    const TrainingSet *training;
    double ridge;
    uint32_t *members; /* the column of each row */
    size_t count, capacity;
    Matrix lower;        /* with spare rows for those that are joining */
    double *reciprocals; /* of the diagonal */
    /* The inverse of L times the members' covariances, and times their signs, are kept up to date
     * for so many members. That halves the work of minimising. */
    Matrix sides;
    size_t solved;
    Matrix scratch;
    double *cosines, *sines;
} Cholesky;

/* For at most `capacity` members. */
taut_status cholesky_init(Arena *arena, const TrainingSet *training, size_t capacity,
                          Cholesky *factor, taut_error *error);

/* Appends the columns in turn. It passes over any for which there is no room, or of whose sum of
 * squares the members leave no more than the share `least`. */
void cholesky_append(Cholesky *factor, ColumnList columns, double least);

void cholesky_remove(Cholesky *factor, size_t place);

void cholesky_clear(Cholesky *factor, double ridge);

/* The members' coefficients at the optimum, if they have these signs, which go by column. The ridge
 * may be somewhat less than the factor's. */
void cholesky_minimise(Cholesky *factor, const int8_t *signs, Strength strength,
                       double *coefficients);

/* Replaces `vector`, which has an entry for each member, by the inverse of LL' times it. */
void cholesky_solve(const Cholesky *factor, double *vector);
